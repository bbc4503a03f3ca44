package ridge

import (
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// gram multiplies by X·V·Xᵀ, where X is the features and V a prior variance.
type gram struct {
	features                kernel.Matrix
	duals, weights, product []float32
}

// parts is fixed, so that sums are taken in one order on any number of cores.
const parts = 8

// A dual has a value for each subject, and the prior variance that goes with it.
type dual struct{ values, variance []float32 }

// apply returns, for each vector a, the weights V·Xᵀ·a and the product X·V·Xᵀ·a.
// Both are valid until the next call.
func (g *gram) apply(vectors []dual) (weights, product kernel.Matrix) {
	count, subjects, width := len(vectors), g.features.Rows, g.features.Cols
	if len(g.duals) < count*subjects {
		g.duals, g.weights, g.product = make([]float32, count*subjects), make([]float32, count*width), make([]float32, parts*count*subjects)
	}
	duals, weights := kernel.NewMatrix(count, subjects, g.duals[:count*subjects]), kernel.NewMatrix(count, width, g.weights[:count*width])
	for i, vector := range vectors {
		copy(duals.Row(i), vector.values)
	}
	partial := func(part int) kernel.Matrix {
		return kernel.NewMatrix(count, subjects, g.product[part*count*subjects:][:count*subjects])
	}
	parallel.For(parts, func(_, part int) {
		from, to := part*width/parts, (part+1)*width/parts
		strip, stripWeights := g.features.Columns(from, to), weights.Columns(from, to)
		kernel.Mul(stripWeights, duals, strip)
		for i, vector := range vectors {
			if vector.variance != nil {
				row := stripWeights.Row(i)
				for j, variance := range vector.variance[from:to] {
					row[j] *= variance
				}
			}
		}
		kernel.Mul(partial(part), stripWeights, strip.T())
	})
	for part := 1; part < parts; part++ {
		kernel.Axpy(partial(0).Data, 1, partial(part).Data)
	}
	return weights, partial(0)
}
