package baseline

import (
	"context"
	"math"

	"github.com/boldbox/boldbox/kernel"
)

const (
	// tolerance is the breach of the optimality conditions that is let stand, as in LIBSVM.
	tolerance = 1e-3
	// stepsPerRow ends a search that rounding keeps from the tolerance.
	stepsPerRow = 1000
	// leastCurvature keeps a step finite between twin scans, and under the
	// sigmoid kernel, which is not positive definite.
	leastCurvature = 1e-12
)

// A dual is an SVM's dual problem on some rows. It is solved by sequential
// minimal optimisation, with the second-order choice of pairs of Fan, Chen and
// Lin (2005).
type dual struct {
	similar         kernel.Matrix
	signs, diagonal []float32
	rows            []int
	// coefficients sum to zero, and each lies between zero and its sign times the cost.
	coefficients []float32
	// residuals are the signs less similar·coefficients, for rows left out too.
	residuals []float32
	// ceilings and floors are zero for a coefficient that may rise or fall, and
	// infinite otherwise. Added to the residuals, they spare the search a branch.
	ceilings, floors []float32
	bias             float32
}

func newDual(similar kernel.Matrix, signs []float32, rows []int) *dual {
	d := &dual{similar: similar, signs: signs, rows: rows}
	for _, vector := range []*[]float32{&d.diagonal, &d.coefficients, &d.residuals, &d.ceilings, &d.floors} {
		*vector = make([]float32, len(signs))
	}
	for row, sign := range signs {
		d.diagonal[row], d.residuals[row] = similar.Row(row)[row], sign
	}
	return d
}

func (d *dual) margin(row int) float64 { return float64(d.signs[row] - d.residuals[row] + d.bias) }

// solve carries on from the last solution, whose cost may not be greater. It
// stops short if the context ends.
func (d *dual) solve(ctx context.Context, cost float32) {
	for _, row := range d.rows {
		d.set(row, d.coefficients[row], cost)
	}
	for range stepsPerRow * len(d.rows) {
		up := d.steepest()
		down, least := d.partner(up)
		// The bias lies between these residuals, and they meet at the optimum.
		d.bias = (d.residuals[up] + least) / 2
		if d.residuals[up]-least < tolerance || ctx.Err() != nil {
			return
		}
		d.step(up, down, cost)
	}
}

func (d *dual) bounds(row int, cost float32) (low, high float32) {
	return min(0, d.signs[row]*cost), max(0, d.signs[row]*cost)
}

func (d *dual) set(row int, coefficient, cost float32) {
	low, high := d.bounds(row, cost)
	d.coefficients[row], d.ceilings[row], d.floors[row] = coefficient, 0, 0
	// Rounding must not leave a coefficient free by a hair.
	switch hair := cost * 1e-7; {
	case coefficient >= high-hair:
		d.coefficients[row], d.ceilings[row] = high, float32(math.Inf(-1))
	case coefficient <= low+hair:
		d.coefficients[row], d.floors[row] = low, float32(math.Inf(1))
	}
}

// steepest returns the row of greatest residual whose coefficient may rise.
func (d *dual) steepest() (up int) {
	residuals, ceilings, greatest := d.residuals, d.ceilings, float32(math.Inf(-1))
	for _, row := range d.rows {
		if residual := residuals[row] + ceilings[row]; residual > greatest {
			up, greatest = row, residual
		}
	}
	return up
}

// partner returns, among the rows whose coefficient may fall, the one that
// gains most in a step with up, and their least residual.
func (d *dual) partner(up int) (down int, least float32) {
	residuals, floors, diagonal, similar := d.residuals, d.floors, d.diagonal, d.similar.Row(up)
	top, own := residuals[up], diagonal[up]
	widest, gain := float32(math.Inf(-1)), float32(0)
	for _, row := range d.rows {
		gap := top - residuals[row] - floors[row]
		if gap > widest {
			widest = gap
		}
		curvature := own + diagonal[row] - 2*similar[row]
		if curvature < leastCurvature {
			curvature = leastCurvature
		}
		if signed := gap * float32(math.Abs(float64(gap))); signed > gain*curvature {
			down, gain = row, signed/curvature
		}
	}
	return down, top - widest
}

// step moves as much from one coefficient to the other as is best within their bounds.
func (d *dual) step(up, down int, cost float32) {
	_, high := d.bounds(up, cost)
	low, _ := d.bounds(down, cost)
	curvature := max(d.diagonal[up]+d.diagonal[down]-2*d.similar.Row(up)[down], leastCurvature)
	length := min((d.residuals[up]-d.residuals[down])/curvature, high-d.coefficients[up], d.coefficients[down]-low)
	d.set(up, d.coefficients[up]+length, cost)
	d.set(down, d.coefficients[down]-length, cost)
	kernel.Axpy(d.residuals, -length, d.similar.Row(up))
	kernel.Axpy(d.residuals, length, d.similar.Row(down))
}
