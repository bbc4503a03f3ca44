package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

const (
	// negligible is far below any result's precision, and its square is still a normal float32.
	negligible = 1e-16
	// faint is less than float32's rounding of a logarithm near 1.
	faint = 1e-7
	// reflectionBlock is how many reflections are applied at once.
	reflectionBlock = 32
)

// A reduction writes a symmetric matrix as Q·T·Qᵀ, for a tridiagonal T, by
// Householder's method. Q is a product of reflections I − u·uᵀ.
type reduction struct {
	// matrix has the input in its lower triangle. Afterwards row k begins with a u of k values.
	matrix        kernel.Matrix
	u, v, w, next []float32
	// For restore:
	sides, y, small, triangle kernel.Matrix
}

func newReduction(n int) reduction {
	const b = reflectionBlock
	vectors := padded(4, n)
	vectors.Cols = vectors.Stride
	return reduction{
		matrix: padded(n, n), u: vectors.Row(0), v: vectors.Row(1), w: vectors.Row(2), next: vectors.Row(3),
		sides: padded(n, 3*b), y: padded(n, b), small: padded(b, b), triangle: padded(b, b),
	}
}

// reduce sets t, or reports that the matrix is out of float32's range. It works
// from the last row up, so that the rows that remain stay aligned. A reflection
// takes v·wᵀ + w·vᵀ from those, which is put off until the next must read them.
func (r *reduction) reduce(t *tridiagonal) bool {
	a := r.matrix
	var trace float64
	for i := range a.Rows {
		trace += float64(a.Data[i*a.Stride+i])
	}
	if inRange := trace > 1e-4 && trace < 1e15; !inRange {
		return false
	}
	// The kernel reads whole vectors across the diagonal.
	for i, side := 0, kernel.Padded(1); i < a.Rows; i += side {
		kernel.Mirror(a.Window(i, i, side, side))
	}
	u, v, w, next := r.u, r.v, r.w, r.next
	clear(v)
	clear(w)
	for k := a.Rows - 1; k >= 0; k-- {
		row := a.Data[k*a.Stride:][:kernel.Padded(k+1)]
		u, v, w = u[:len(row)], v[:len(row)], w[:len(row)]
		copy(u, row)
		kernel.Axpy(u, -v[k], w)
		kernel.Axpy(u, -w[k], v)
		t.diagonal[k], v[k], w[k] = float64(u[k]), 0, 0
		clear(u[k:])
		t.adjacent[k] = makeReflection(u, k-1)
		copy(row, u)

		next = next[:len(row)]
		kernel.UpdateAndApply(next, corner(a, kernel.Padded(k), kernel.Padded(k)), v, w, u)
		clear(next[k:])
		kernel.Axpy(next, -kernel.Dot(u, next)/2, u)
		u, v, w, next = v, u, next, w
	}
	return true
}

// makeReflection replaces x by the u whose reflection takes x to that axis, and
// returns where on it.
func makeReflection(x []float32, axis int) float64 {
	length := norm(x)
	if length < negligible {
		clear(x)
		return 0
	}
	along := float64(x[axis])
	length = math.Copysign(length, along)
	x[axis] = float32(along + length)
	kernel.Scale(x, float32(1/math.Sqrt(length*(length+along))))
	return -length
}

// restore replaces l, given as its lower triangle, by Q·l·Qᵀ. That costs less
// than to form Q.
//
// A block of reflections, as the columns of U, is I − U·Yᵀ. With Z = l·Y it takes
// Z·Uᵀ from l's later rows. From the square that it reaches on both sides it takes
// U·Zᵀ + Z·Uᵀ, once Z has lost half of U·Yᵀ·Z: one product of [U Z] and [Z U].
func (r *reduction) restore(l kernel.Matrix, t *tridiagonal) {
	n := l.Rows
	for start := 0; start < n; start += reflectionBlock {
		b := min(reflectionBlock, n-start)
		reach := start + b
		sides, y, small := corner(r.sides, reach, 3*b), corner(r.y, reach, b), corner(r.small, b, b)
		u, z := sides.Columns(0, b), sides.Columns(b, 2*b)
		reflections := r.matrix.Window(start, 0, b, reach)
		for i := range b {
			clear(reflections.Row(i)[start+i:])
		}
		kernel.Transpose(u, reflections)
		kernel.Transpose(sides.Columns(2*b, 3*b), reflections)
		kernel.MulLower(small, reflections, u, -1, 0)
		kernel.Mul(y, u, r.combine(small).T())

		kernel.Transpose(l.Window(0, start, start, b), l.Window(start, 0, b, start))
		kernel.Mirror(l.Window(start, start, b, b))
		rows := rowsThatMatter(corner(l, max(reach, t.zeroFrom[(reach-1)/kernel.Padded(1)]), n), reach)
		kernel.Mul(corner(z, rows, b), corner(l, rows, reach), y)
		if later := rows - reach; later > 0 {
			kernel.MulAdd(l.Window(reach, 0, later, reach), r.sides.Window(reach, b, later, b), reflections, -1, 1)
		}
		kernel.Mul(small, y.T(), z)
		kernel.MulAdd(z, u, small, -0.5, 1)
		kernel.MulSymmetric(corner(l, reach, reach), sides.Columns(0, 2*b), sides.Columns(b, 3*b).T(), -1, 1)
	}
}

// rowsThatMatter leaves out the last rows of l, if they have nothing in its first
// columns. The logarithm of a tridiagonal matrix fades away from the diagonal.
func rowsThatMatter(l kernel.Matrix, columns int) int {
	rows := l.Rows
	for rows > columns && kernel.MaxAbs(l.Row(rows - 1)[:columns]) < faint {
		rows--
	}
	return rows
}

// combine returns the triangle that makes Yᵀ from Uᵀ, given −Uᵀ·U.
func (r *reduction) combine(overlaps kernel.Matrix) kernel.Matrix {
	t := corner(r.triangle, overlaps.Rows, overlaps.Rows)
	for i := range t.Rows {
		row := t.Data[i*t.Stride:][:t.Stride]
		kernel.Combine(row, overlaps.Row(i)[:i], t.Data, t.Stride)
		row[i] = 1
	}
	return t
}
