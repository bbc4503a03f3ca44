package connectome

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/kernel"
)

// A covariance is exp(logScale)·F·Fᵀ for a lower triangular F. The factor has
// the square root of the matrix's condition number, which float32 can bear.
type covariance struct {
	factor   []float32 // F by rows, without its zeros
	logScale float64
}

func (c *covariance) unpack(dst kernel.Matrix) {
	for i := range dst.Rows {
		row := dst.Row(i)
		clear(row[copy(row, c.factor[Edges(i+1):][:i+1]):])
	}
}

// ledoitWolf holds the buffers of the estimator of Ledoit and Wolf (2004).
type ledoitWolf struct {
	centred []float64 // a row a region
	lower   []float64 // a lower triangle by rows, with its diagonal
}

func (l *ledoitWolf) row(i int) []float64 {
	return l.lower[Edges(i+1):][:i+1]
}

func (l *ledoitWolf) estimate(dst *covariance, s *Scan, mean, weight []float64) error {
	unit, fourthMoment := l.centre(s, mean, weight)
	if unit == 0 {
		return errors.New("no region has any signal")
	}
	n, p := float64(s.usableTimePoints()), float64(s.Regions)
	l.lower = resize(l.lower, Edges(s.Regions+1))
	region := func(i int) []float64 { return l.centred[i*s.TimePoints:][:s.TimePoints] }
	var trace, squares float64
	for i := range s.Regions {
		row := l.row(i)
		for j := range row {
			row[j] = floats.Dot(region(i), region(j)) / n
		}
		trace += row[i]
		squares += 2*floats.Dot(row, row) - row[i]*row[i]
	}

	// The floor keeps the estimate invertible when all time points are alike.
	const leastShrinkage = 1e-6
	mu, shrinkage := trace/p, 1.0
	delta, beta := squares/p-mu*mu, (fourthMoment/n-squares)/(p*n)
	if delta > max(beta, 0) {
		shrinkage = max(beta/delta, leastShrinkage)
	}
	floats.Scale((1-shrinkage)/mu, l.lower)
	for i := range s.Regions {
		l.row(i)[i] += shrinkage
	}
	dst.logScale = math.Log(mu) + 2*math.Log(unit)
	dst.factor = resize(dst.factor, len(l.lower))
	l.factorise(dst.factor, s.Regions)
	return nil
}

// centre stores the series less its means, in a unit that keeps fourth powers
// in range. It returns that unit and the sum of the time points' ‖x‖⁴.
func (l *ledoitWolf) centre(s *Scan, mean, weight []float64) (unit, fourthMoment float64) {
	for _, w := range weight {
		if w > 0 {
			unit = max(unit, 1/w)
		}
	}
	l.centred = zeros(l.centred, len(s.Values))
	for t := range s.TimePoints {
		var squares float64
		for i, v := range s.row(t) {
			if weight[i] > 0 {
				x := deviation(v, mean[i]) / unit
				l.centred[i*s.TimePoints+t] = x
				squares += x * x
			}
		}
		fourthMoment += squares * squares
	}
	return unit, fourthMoment
}

// factorise is Cholesky's method on the packed triangle, which gonum lacks.
func (l *ledoitWolf) factorise(dst []float32, regions int) {
	for i := range regions {
		row := l.row(i)
		for j := range i {
			above := l.row(j)
			row[j] = (row[j] - floats.Dot(row[:j], above[:j])) / above[j]
		}
		row[i] = math.Sqrt(row[i] - floats.Dot(row[:i], row[:i]))
	}
	for i, v := range l.lower {
		dst[i] = float32(v)
	}
}
