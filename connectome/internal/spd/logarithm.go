package spd

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// A Logarithm takes log(Wᵀ·C·W) for one W and many C.
//
// Reflections reduce the matrix to a tridiagonal one, whose logarithm needs no
// eigenvectors. A matrix that float32 cannot serve goes to gonum. Call Whiten
// first. A result is valid until the next call, and the calls allocate only to
// grow their buffers.
type Logarithm struct {
	whitener, square kernel.Matrix // W, and Wᵀ·W
	triangular       bool
	whitened         []float32
	reduction        reduction
	tridiagonal      tridiagonal
	result           kernel.Matrix
}

// Whiten sets W, which must not change while it is in use. A lower triangular
// one saves time.
func (l *Logarithm) Whiten(w kernel.Matrix) {
	if n := w.Rows; n != l.whitener.Rows {
		l.square, l.result = padded(n, n), padded(n, n)
		l.reduction, l.tridiagonal = newReduction(n), newTridiagonal(n)
	}
	l.whitener, l.triangular = w, true
	for i := range w.Rows {
		l.triangular = l.triangular && kernel.MaxAbs(w.Row(i)[i+1:]) == 0
	}
	kernel.MulSymmetric(l.square, w.T(), w, 1, 0)
}

// Of returns the logarithm for a symmetric C.
func (l *Logarithm) Of(c kernel.Matrix) (kernel.Matrix, error) {
	kernel.MulLower(l.reduction.matrix, l.whitener.T(), l.timesWhitener(c), 1, 0)
	if l.byReflections() {
		return l.result, nil
	}
	var a mat.Dense
	w := widen(l.whitener)
	a.Product(w.T(), widen(c), w)
	return l.result, applyTo(l.result, mat.NewSymDense(c.Rows, a.RawMatrix().Data), math.Log)
}

// OfGram returns the logarithm for C = Xᵀ·X + ridge·I. It whitens X and never
// forms C, which may be too ill-conditioned for float32.
func (l *Logarithm) OfGram(x kernel.Matrix, ridge float64) (kernel.Matrix, error) {
	if l.whitenGram(x, ridge); l.byReflections() {
		return l.result, nil
	}
	return l.result, l.gramByGonum(x, ridge)
}

func (l *Logarithm) whitenGram(x kernel.Matrix, ridge float64) {
	y, a := l.timesWhitener(x), l.reduction.matrix
	copy(a.Data, l.square.Data)
	kernel.MulLower(a, y.T(), y, 1, float32(ridge))
}

// byReflections takes the logarithm of the reduction's matrix, if float32 can.
func (l *Logarithm) byReflections() bool {
	if !l.reduction.reduce(&l.tridiagonal) || !l.tridiagonal.logarithm(l.result) {
		return false
	}
	l.reduction.restore(l.result, &l.tridiagonal)
	return true
}

func (l *Logarithm) timesWhitener(x kernel.Matrix) kernel.Matrix {
	n := x.Cols
	if len(l.whitened) < x.Rows*n {
		l.whitened = make([]float32, x.Rows*n)
	}
	y, band := kernel.NewMatrix(x.Rows, n, l.whitened), n
	if l.triangular {
		band = 32
	}
	for j := 0; j < n; j += band {
		kernel.Mul(y.Columns(j, j+band), x.Columns(j, n), l.whitener.Window(j, j, n, band))
	}
	return y
}

func (l *Logarithm) gramByGonum(x kernel.Matrix, ridge float64) error {
	w := widen(l.whitener)
	var y mat.Dense
	y.Mul(widen(x), w)
	var a mat.SymDense
	a.SymOuterK(ridge, w.T())
	a.SymRankK(&a, 1, y.T())
	return applyTo(l.result, &a, math.Log)
}

// padded returns a matrix with room after its rows and columns for the kernel's whole vectors.
func padded(rows, cols int) kernel.Matrix {
	return kernel.NewMatrix(kernel.Padded(rows), kernel.Padded(cols), nil).Window(0, 0, rows, cols)
}

// corner views the first rows and columns of a, even into its padding.
func corner(a kernel.Matrix, rows, cols int) kernel.Matrix {
	a.Rows, a.Cols = rows, cols
	return a
}
