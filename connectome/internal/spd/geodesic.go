package spd

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// Move follows a geodesic from the matrix that w whitens, in a direction given
// in w's frame. It returns w·exp(−step·direction/2), which whitens the end.
func Move(w, direction kernel.Matrix, step float64) kernel.Matrix {
	// Taylor's series is exact to float32 for a norm this small, and squaring undoes each halving.
	const degree, smallNorm = 6, 0.25
	factor, halvings := -step/2, 0
	for size := norm(direction.Data) * step / 2; size > smallNorm; size /= 2 {
		factor, halvings = factor/2, halvings+1
	}
	// The exponential is held less its I, to keep the digits of a short move.
	change, spare := kernel.NewMatrix(w.Rows, w.Rows, nil), kernel.NewMatrix(w.Rows, w.Rows, nil)
	for k := float64(degree); k > 0; k-- {
		addIdentity(change, 1)
		kernel.MulSymmetric(spare, direction, change, float32(factor/k), 0)
		change, spare = spare, change
	}
	for range halvings {
		copy(spare.Data, change.Data)
		kernel.MulSymmetric(spare, change, change, 1, 2)
		change, spare = spare, change
	}
	copy(spare.Data, w.Data)
	kernel.MulAdd(spare, w, change, 1, 1)
	return spare
}

// InverseSqrt returns a^-½, as the end of the geodesic from the identity to a.
func InverseSqrt(a kernel.Matrix) (kernel.Matrix, error) {
	identity, direction := kernel.NewMatrix(a.Rows, a.Rows, nil), kernel.NewMatrix(a.Rows, a.Rows, nil)
	addIdentity(identity, 1)
	var l Logarithm
	l.Whiten(identity)
	logarithm, err := l.Of(a)
	if err != nil {
		return kernel.Matrix{}, err
	}
	kernel.Transpose(direction, logarithm) // which drops the padding
	return Move(identity, direction, 1), nil
}

// MakeTriangular replaces w by the lower triangular whitener of the same matrix.
func MakeTriangular(w kernel.Matrix) {
	upper := kernel.NewMatrix(w.Rows, w.Rows, nil)
	Shorten(upper, w)
	kernel.Transpose(w, upper)
}

// SymmetricWhitener returns G^-½ for the G that w whitens, which is (w·wᵀ)^½.
func SymmetricWhitener(w kernel.Matrix) (kernel.Matrix, error) {
	var inverse mat.SymDense
	inverse.SymOuterK(1, widen(w))
	dst := kernel.NewMatrix(w.Rows, w.Rows, nil)
	return dst, applyTo(dst, &inverse, math.Sqrt)
}

func addIdentity(a kernel.Matrix, times float64) {
	for i := range a.Rows {
		a.Row(i)[i] += float32(times)
	}
}
