package spd

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/kernel"
)

// negligible is far below any result's precision, yet above the subnormal
// numbers on which processors crawl.
const negligible = 1e-16

// A tridiagonal is a symmetric matrix T with adjacent[i] at (i, i−1).
type tridiagonal struct {
	diagonal, adjacent []float64
	logDiagonal        []float64
	upward             []float64 // inverse pivots of elimination from the last row
	row                []float32
}

func newTridiagonal(n int) tridiagonal {
	return tridiagonal{make([]float64, n), make([]float64, n+1), make([]float64, n), make([]float64, n+1), make([]float32, n)}
}

// logarithm sets dst to log T, or reports that T is not positive definite.
//
// As s runs down from a large S, the integral of eˢ/(x+eˢ) is S − log x. The
// integrand is so smooth that unit steps give it to 1e-7, and each step is
// the inverse of a tridiagonal matrix.
func (t *tridiagonal) logarithm(dst kernel.Matrix) bool {
	const precision, maxSteps = 1e-7, 80
	clear(dst.Data)
	// Four times the largest diagonal entry is above every eigenvalue.
	shift := 4 * floats.Max(t.diagonal) / precision
	for i := range t.logDiagonal {
		t.logDiagonal[i] = math.Log(shift) + 0.5
	}
	for range maxSteps {
		largest, definite := t.subtractInverse(dst, shift)
		if !definite {
			break
		}
		if largest < precision {
			t.complete(dst)
			return true
		}
		shift /= math.E
	}
	return false
}

// subtractInverse takes shift·(T + shift·I)⁻¹ from the lower triangle, and
// returns that matrix's largest entry. Left of the diagonal, each of its rows
// is a multiple of the row above.
func (t *tridiagonal) subtractInverse(dst kernel.Matrix, shift float64) (largest float64, definite bool) {
	e := t.adjacent
	for i := len(t.diagonal) - 1; i >= 0; i-- {
		t.upward[i] = 1 / (t.diagonal[i] + shift - e[i+1]*e[i+1]*t.upward[i+1])
	}
	first, downward := 0, 0.0
	for i, d := range t.diagonal {
		pivot := d + shift - e[i]*e[i]*downward
		downward = 1 / pivot
		entry := shift / (pivot - e[i+1]*e[i+1]*t.upward[i+1])
		if positive := entry > 0 && pivot > 0; !positive {
			return 0, false
		}
		largest = max(largest, entry)
		t.logDiagonal[i] -= entry

		for first < i && t.row[first] < negligible && t.row[first] > -negligible {
			t.row[first] = 0
			first++
		}
		start := max(0, i-wholeVectors(i-first))
		kernel.Scale(t.row[start:i], float32(-e[i]*t.upward[i]))
		kernel.Axpy(dst.Data[i*dst.Stride:][start:i], -1, t.row[start:i])
		t.row[i] = float32(entry)
	}
	return largest, true
}

func (t *tridiagonal) complete(dst kernel.Matrix) {
	for i, v := range t.logDiagonal {
		row := dst.Row(i)
		for j, lower := range row[:i] {
			dst.Data[j*dst.Stride+i] = lower
		}
		row[i] = float32(v)
	}
}
