package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

const (
	// The logarithm is a sum over poles, each poleRatio times the last.
	poles, poleRatio = 14, 4.0
	// maxCondition is how far those reach.
	maxCondition = 1 << 16
)

// maxSensitivity limits the largest eigenvalue times the mean of their inverses,
// which is about how much the logarithm magnifies float32's rounding. A small
// matrix has fewer entries to share the error, and gonum is quick with it.
func maxSensitivity(n float64) float64 { return min(16*n, 4000) }

// A tridiagonal is a symmetric matrix T with adjacent[i] at (i, i−1).
type tridiagonal struct {
	diagonal, adjacent []float64
	upward             [][poles]float64 // inverse pivots of elimination from the last row
	terms              kernel.Matrix    // for each pole, a row of its inverse
	zeroFrom           []int            // for each vector of columns, the row from which the logarithm has only zeros there
}

func newTridiagonal(n int) tridiagonal {
	return tridiagonal{make([]float64, n), make([]float64, n+1), make([][poles]float64, n+1), padded(poles, n), make([]int, kernel.Padded(n)/kernel.Padded(1))}
}

// logarithm sets the lower triangle of dst to log T, and reports whether T was
// well enough conditioned. Each pole's term is the inverse of a tridiagonal
// matrix. Left of the diagonal, a row of that is a multiple of the row above.
func (t *tridiagonal) logarithm(dst kernel.Matrix) bool {
	high := t.ceiling()
	if !t.exceeds(high / maxCondition) {
		return false
	}
	constant, shifts, weights := partialFractions(high / math.Sqrt(maxCondition))
	for i := len(t.diagonal) - 1; i >= 0; i-- {
		d, square, below, own := t.diagonal[i], t.adjacent[i+1]*t.adjacent[i+1], &t.upward[i+1], &t.upward[i]
		for p := range poles {
			own[p] = 1 / (d + shifts[p] - square*below[p])
		}
	}
	clear(t.terms.Data)
	var entries [poles]float64 // on the diagonal
	var ratios [poles]float32
	var inverseTrace float64
	faded := 0 // columns, which are zero in all later rows
	for i := range t.zeroFrom {
		t.zeroFrom[i] = len(t.diagonal)
	}
	for i := range t.diagonal {
		sum := constant
		for p, inversePivot := range &t.upward[i] {
			ratio := -t.adjacent[i] * inversePivot
			if i > 0 {
				t.terms.Data[p*t.terms.Stride+i-1] = float32(entries[p])
			}
			entries[p], ratios[p] = weights[p]*inversePivot+ratio*ratio*entries[p], float32(ratio)
			sum += entries[p]
		}
		inverseTrace += entries[0] / weights[0] // whose shift is far below every eigenvalue
		row := dst.Data[i*dst.Stride:][:dst.Stride]
		clear(row[:faded])
		live := t.terms
		live.Data = live.Data[faded:]
		kernel.Decay(row[faded:], corner(live, poles, kernel.Padded(i)-faded), ratios[:])
		if side := kernel.Padded(1); i%side == 0 {
			for ; faded+side < i && t.hasFaded(faded, side); faded += side {
				t.zeroFrom[faded/side] = i + 1
			}
		}
		row[i] = float32(sum)
	}
	n := float64(len(t.diagonal))
	return high*inverseTrace/n <= maxSensitivity(n)
}

// hasFaded reports whether some columns' terms are gone for good. No term grows
// again by more than √maxCondition.
func (t *tridiagonal) hasFaded(first, columns int) bool {
	for p := range poles {
		if float64(kernel.MaxAbs(t.terms.Data[p*t.terms.Stride+first:][:columns])) > faint/math.Sqrt(maxCondition) {
			return false
		}
	}
	return true
}

// ceiling is Gershgorin's bound on the eigenvalues.
func (t *tridiagonal) ceiling() (high float64) {
	for i, d := range t.diagonal {
		high = max(high, d+math.Abs(t.adjacent[i])+math.Abs(t.adjacent[i+1]))
	}
	return high
}

// exceeds reports whether every eigenvalue is above low: whether T − low·I has positive pivots.
func (t *tridiagonal) exceeds(low float64) bool {
	pivot := 1.0
	for i, d := range t.diagonal {
		if pivot = d - low - t.adjacent[i]*t.adjacent[i]/pivot; !(pivot > 0) {
			return false
		}
	}
	return true
}

// partialFractions gives log x as constant + Σ weight/(x + shift), to 2e-5, for
// x within √maxCondition times of centre.
//
// But for a constant, log x is the integral of −s/(x + s) over log s, which is
// so smooth that equal steps serve. Each outermost pole stands for all those
// beyond it, by matching the first two terms of their series.
func partialFractions(centre float64) (constant float64, shifts, weights [poles]float64) {
	const outward, heavier = 1 + 1/poleRatio, (poleRatio + 1) / (poleRatio - 1)
	constant = math.Log(centre)
	regular := centre / math.Pow(poleRatio, (poles-1)/2.0)
	for p := range poles {
		shift, step := regular, math.Log(poleRatio)
		switch p {
		case 0:
			shift, step = shift/outward, step*heavier
		case poles - 1:
			shift, step = shift*outward, step*heavier
		}
		shifts[p], weights[p] = shift, -step*shift
		constant += step / 2
		regular *= poleRatio
	}
	return constant, shifts, weights
}
