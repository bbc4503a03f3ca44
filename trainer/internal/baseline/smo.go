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
)

var infinity = float32(math.Inf(1))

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
	// otherwise infinite, as for rows left out. They spare the search a branch.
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
		d.ceilings[row], d.floors[row] = -infinity, infinity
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
		up := kernel.ArgMaxSum(d.residuals, d.ceilings)
		down, widest := kernel.BestPartner(up, d.residuals, d.floors, d.diagonal, d.similar.Row(up))
		// The bias lies within the widest gap, which closes at the optimum.
		d.bias = d.residuals[up] - widest/2
		if widest < tolerance || ctx.Err() != nil {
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
		d.coefficients[row], d.ceilings[row] = high, -infinity
	case coefficient <= low+hair:
		d.coefficients[row], d.floors[row] = low, infinity
	}
}

// step moves as much from one coefficient to the other as is best within their bounds.
func (d *dual) step(up, down int, cost float32) {
	_, high := d.bounds(up, cost)
	low, _ := d.bounds(down, cost)
	curvature := max(d.diagonal[up]+d.diagonal[down]-2*d.similar.Row(up)[down], kernel.LeastCurvature)
	length := min((d.residuals[up]-d.residuals[down])/curvature, high-d.coefficients[up], d.coefficients[down]-low)
	d.set(up, d.coefficients[up]+length, cost)
	d.set(down, d.coefficients[down]-length, cost)
	kernel.Axpy(d.residuals, -length, d.similar.Row(up))
	kernel.Axpy(d.residuals, length, d.similar.Row(down))
}
