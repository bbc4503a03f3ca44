package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A GramLogarithm takes the logarithm of an ill-conditioned Bᵀ·B from B.
//
// It never forms the product, so float32 meets only the square root of the
// condition number. Reflections reduce B to a bidiagonal D, which makes Bᵀ·B
// equal to Qᵀ·(Dᵀ·D)·Q, and the tridiagonal's logarithm needs no eigenvectors.
// The zero value is ready, and allocates only for a new size.
type GramLogarithm struct {
	tridiagonal    tridiagonal
	q              kernel.Matrix
	column, shadow []float32
}

// Of sets dst to log(bᵀ·b), and overwrites b.
func (g *GramLogarithm) Of(dst, b kernel.Matrix) error {
	if n := b.Rows; g.q.Rows != n {
		*g = GramLogarithm{newTridiagonal(n), kernel.NewMatrix(n, n, nil), make([]float32, n), make([]float32, n)}
	}
	g.reduce(b)
	g.gatherReflections(b)
	if !g.tridiagonal.logarithm(dst) {
		return errIndefinite
	}
	kernel.Mul(b, dst, g.q)
	kernel.MulSymmetric(dst, g.q.T(), b, 1, 0)
	return nil
}

// reduce is Golub and Kahan's bidiagonalisation. It leaves the reflections from
// the right in b's upper triangle; those from the left cancel in bᵀ·b.
func (g *GramLogarithm) reduce(b kernel.Matrix) {
	n, t := b.Rows, &g.tridiagonal
	var above float64
	for k := range n {
		column, shadow := g.column[k:], g.shadow[k+1:]
		width, corner := len(shadow), k*n+k
		for i := range column {
			column[i] = b.Data[corner+i*n]
		}
		diagonal := makeReflection(column)
		t.diagonal[k] = diagonal*diagonal + above*above
		if width == 0 {
			break
		}
		clear(shadow)
		for i, u := range column {
			kernel.Axpy(shadow, u, b.Data[corner+i*n+1:][:width])
		}
		right := b.Data[corner+1:][:width]
		kernel.Axpy(right, -column[0], shadow)
		above = makeReflection(right)
		t.adjacent[k+1] = diagonal * above

		// Both reflections reach a row in one visit.
		across := kernel.Dot(shadow, right)
		for i := 1; i < len(column); i++ {
			row := b.Data[corner+i*n+1:][:width]
			along := kernel.Dot(row, right) - column[i]*across
			kernel.Axpy(row, -column[i], shadow)
			kernel.Axpy(row, -along, right)
		}
	}
}

// gatherReflections multiplies out what reduce left in b.
func (g *GramLogarithm) gatherReflections(b kernel.Matrix) {
	n := b.Rows
	clear(g.q.Data)
	addIdentity(g.q, 1)
	for k := n - 1; k > 0; k-- {
		right, along := b.Row(k - 1)[k:], g.column[k:]
		for i := range along {
			along[i] = kernel.Dot(g.q.Data[(k+i)*n+k:][:len(right)], right)
		}
		for i, v := range along {
			kernel.Axpy(g.q.Data[(k+i)*n+k:][:len(right)], -v, right)
		}
	}
}

// makeReflection replaces x by the v for which I − v·vᵀ takes x to the first
// axis, and returns where on that axis.
func makeReflection(x []float32) float64 {
	var squares float64
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	if squares < negligible*negligible {
		clear(x)
		return 0
	}
	first := float64(x[0])
	length := math.Copysign(math.Sqrt(squares), first)
	scale := 1 / math.Sqrt(length*(length+first))
	for i, v := range x {
		x[i] = float32(float64(v) * scale)
	}
	x[0] = float32((first + length) * scale)
	return -length
}
