package connectome

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome/internal/spd"
	"github.com/boldbox/boldbox/kernel"
)

// A covariance is exp(logScale)·(Fᵀ·F + ridge·I). The factor F, which is the
// centred series unless that is very long, has the square root of the matrix's
// condition number, and float32 can bear that.
type covariance struct {
	factor          kernel.Matrix
	ridge, logScale float64
}

// longSeries is the time points for each region above which it saves time and
// memory to replace a series by a square factor.
const longSeries = 4

// ledoitWolf holds the buffers of the estimator of Ledoit and Wolf (2004). It
// works in the unit that gives the whole centred series a length of 1.
type ledoitWolf struct {
	weight           []float64 // for each region, the unit's inverse, or 0 if it is empty
	length           []float32 // of each region's series
	centred, scratch []float32
}

// estimate sets c's covariance, once e has found its correlations.
func (l *ledoitWolf) estimate(c *Connectivity, s *Scan, e *estimator) error {
	unit := l.findLengths(e)
	if unit == 0 {
		return errors.New("no region has any signal")
	}
	l.centred = resize(l.centred, len(s.Values))
	centred := kernel.NewMatrix(s.TimePoints, s.Regions, l.centred)
	var fourthPowers float64
	for t := range s.TimePoints {
		row := centred.Row(t)
		kernel.Standardize(row, s.row(t), e.mean, l.weight)
		squares := float64(kernel.Dot(row, row))
		fourthPowers += squares * squares
	}

	// The floor keeps the estimate invertible when all time points are alike.
	const leastShrinkage = 1e-6
	n, p := float64(s.usableTimePoints()), float64(s.Regions)
	delta, shrinkage := l.distanceFromIdentity(c.correlations), 1.0
	if beta := fourthPowers - (delta+1/p)/n; delta > max(beta, 0) {
		shrinkage = max(beta/delta, leastShrinkage)
	}
	if s.TimePoints > longSeries*s.Regions {
		centred = l.shorten(centred)
	}
	factor := kernel.NewMatrix(centred.Rows, centred.Cols, append(c.covariance.factor.Data[:0], centred.Data...))
	kernel.Scale(factor.Data, float32(math.Sqrt((1-shrinkage)*p)))
	c.covariance = covariance{factor, shrinkage, 2*math.Log(unit) - math.Log(n*p)}
	return nil
}

// findLengths returns the unit, which is 0 if every region is empty.
func (l *ledoitWolf) findLengths(e *estimator) (unit float64) {
	l.weight, l.length = zeros(l.weight, len(e.weight)), zeros(l.length, len(e.weight))
	for i, weight := range e.weight {
		if weight > 0 {
			l.weight[i] = 1 / (weight * float64(e.inverseNorm[i]))
		}
	}
	unit = floats.Norm(l.weight, 2)
	for i, length := range l.weight {
		if length > 0 {
			l.length[i], l.weight[i] = float32(length/unit), 1/unit
		}
	}
	return unit
}

// distanceFromIdentity returns ‖XᵀX − I/p‖², for the series X of p regions.
func (l *ledoitWolf) distanceFromIdentity(correlations []float32) (squares float64) {
	l.scratch = resize(l.scratch, len(l.length))
	for i, length := range l.length {
		row := l.scratch[:i]
		kernel.Cosines(row, correlations[Edges(i):][:i], length, l.length) // No length is over 1, so none is clamped.
		diagonal := float64(length)*float64(length) - 1/float64(len(l.length))
		squares += 2*float64(kernel.Dot(row, row)) + diagonal*diagonal
	}
	return squares
}

func (l *ledoitWolf) shorten(long kernel.Matrix) kernel.Matrix {
	l.scratch = resize(l.scratch, len(long.Data))
	regions, square := kernel.NewMatrix(long.Cols, long.Rows, l.scratch), kernel.NewMatrix(long.Cols, long.Cols, long.Data)
	kernel.Transpose(regions, long)
	spd.Shorten(square, regions)
	return square
}
