package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// block is how many reflections are applied at once.
const block = 24

// A GramLogarithm takes the logarithm of an ill-conditioned Bᵀ·B from B.
//
// It never forms the product, so float32 meets only the square root of the
// condition number. Reflections reduce B to a bidiagonal D, which makes Bᵀ·B
// equal to Qᵀ·(Dᵀ·D)·Q, and the tridiagonal's logarithm needs no eigenvectors.
// The zero value is ready, and allocates only for a new size.
type GramLogarithm struct {
	tridiagonal           tridiagonal
	q                     kernel.Matrix
	column, shadow, along []float32
	y, projected          []float32
}

// Of sets dst to log(bᵀ·b), and overwrites b.
func (g *GramLogarithm) Of(dst, b kernel.Matrix) error {
	if n := b.Rows; g.q.Rows != n {
		g.tridiagonal, g.q = newTridiagonal(n), kernel.NewMatrix(n, n, nil)
		g.column, g.shadow, g.along = make([]float32, n), make([]float32, n), make([]float32, n)
		g.y, g.projected = make([]float32, block*n), make([]float32, block*n)
	}
	g.reduce(&b)
	g.gatherReflections(b)
	if !g.tridiagonal.logarithm(dst) {
		return errIndefinite
	}
	kernel.Mul(b, dst, g.q)
	kernel.MulSymmetric(dst, g.q.T(), b, 1, 0)
	return nil
}

// wholeVectors rounds a length up to what the kernel takes without a scalar loop.
func wholeVectors(n int) int { return (n + 7) &^ 7 }

// trailing returns the last columns of row i.
func trailing(a *kernel.Matrix, i, columns int) []float32 {
	return a.Data[(i+1)*a.Stride-columns:][:columns]
}

// reduce is Golub and Kahan's bidiagonalisation. It leaves the reflections from
// the right in b's rows; those from the left cancel in bᵀ·b.
func (g *GramLogarithm) reduce(b *kernel.Matrix) {
	n, t := b.Rows, &g.tridiagonal
	var above float64
	for k := range n {
		column := g.column[k:]
		for i := range column {
			column[i] = b.Data[(k+i)*n+k]
			b.Data[(k+i)*n+k] = 0 // so that rows can be taken a little wider than they are
		}
		diagonal := makeReflection(column)
		t.diagonal[k] = diagonal*diagonal + above*above
		if k == n-1 {
			break
		}
		width := min(n, wholeVectors(n-k-1))
		shadow, right := g.shadow[:width], trailing(b, k, width)
		clear(shadow)
		for i, u := range column {
			kernel.Axpy(shadow, u, trailing(b, k+i, width))
		}
		kernel.Axpy(right, -column[0], shadow)
		above = makeReflection(trailing(b, k, n-k-1))
		t.adjacent[k+1] = diagonal * above

		across, along := kernel.Dot(shadow, right), g.along[k:]
		for i := 1; i < len(column); i++ {
			along[i] = kernel.Dot(trailing(b, k+i, width), right) - column[i]*across
		}
		for i := 1; i < len(column); i++ {
			row := trailing(b, k+i, width)
			kernel.Axpy(row, -column[i], shadow)
			kernel.Axpy(row, -along[i], right)
		}
	}
}

// gatherReflections multiplies out what reduce left in b, last first. A block
// of reflections with the rows V is I − Vᵀ·Y, which matrix products can apply.
func (g *GramLogarithm) gatherReflections(b kernel.Matrix) {
	n := b.Rows
	clear(g.q.Data)
	addIdentity(g.q, 1)
	for end := n - 1; end > 0; end -= block {
		start := max(0, end-block)
		rows, width := end-start, n-start-1
		v := kernel.Matrix{Rows: rows, Cols: width, Stride: n, Data: b.Data[start*n+start+1:]}
		q := kernel.Matrix{Rows: width, Cols: width, Stride: n, Data: g.q.Data[(start+1)*(n+1):]}
		y, projected := kernel.NewMatrix(rows, width, g.y), kernel.NewMatrix(rows, width, g.projected)
		for k := range rows {
			copy(y.Row(k), v.Row(k))
			for l := range k {
				kernel.Axpy(y.Row(k), -kernel.Dot(v.Row(k), v.Row(l)), y.Row(l))
			}
		}
		kernel.Mul(projected, v, q.T())
		kernel.MulAdd(q, projected.T(), y, -1, 1)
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
