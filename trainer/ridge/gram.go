package ridge

import "github.com/boldbox/boldbox/kernel"

// gram multiplies by X·V·Xᵀ, where X is the features and V a prior variance.
type gram struct {
	features                kernel.Matrix
	duals, weights, product []float32
}

// parts is fixed, so that sums are taken in one order on any number of cores.
const parts = 8

// stripWidth keeps a strip of the features in cache between its two uses.
const stripWidth = 256

// apply returns, for each search's chosen vector a, the weights V·Xᵀ·a and the
// product X·V·Xᵀ·a. Both are valid until the next call.
func (g *gram) apply(searches []*search, choose func(*search) []float32) (weights, product kernel.Matrix) {
	count, subjects, width := len(searches), g.features.Rows, g.features.Cols
	if len(g.duals) < count*subjects {
		g.duals, g.weights, g.product = make([]float32, count*subjects), make([]float32, count*width), make([]float32, parts*count*subjects)
	}
	duals, weights := kernel.NewMatrix(count, subjects, g.duals[:count*subjects]), kernel.NewMatrix(count, width, g.weights[:count*width])
	for i, s := range searches {
		copy(duals.Row(i), choose(s))
	}
	partial := func(part int) kernel.Matrix {
		return kernel.NewMatrix(count, subjects, g.product[part*count*subjects:][:count*subjects])
	}
	kernel.Parallel(parts, func(_, part int) {
		clear(partial(part).Data)
		for from, end := part*width/parts, (part+1)*width/parts; from < end; from += stripWidth {
			to := min(from+stripWidth, end)
			strip, stripWeights := g.features.Columns(from, to), weights.Columns(from, to)
			kernel.Mul(stripWeights, duals, strip)
			for i, s := range searches {
				if s.Variance != nil {
					row := stripWeights.Row(i)
					for j, variance := range s.Variance[from:to] {
						row[j] *= variance
					}
				}
			}
			kernel.MulAdd(partial(part), stripWeights, strip.T(), 1, 1)
		}
	})
	for part := 1; part < parts; part++ {
		kernel.Axpy(partial(0).Data, 1, partial(part).Data)
	}
	return weights, partial(0)
}
