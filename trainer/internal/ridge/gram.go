package ridge

import (
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A multiplier returns, for each vector, the weights that it stands for and its
// product with the Gram matrix. Both are valid until the next call.
type multiplier func(vectors []dual) (weights, product kernel.Matrix)

// known multiplies by a Gram matrix that is given.
func known(products kernel.Matrix) multiplier {
	return func(vectors []dual) (duals, product kernel.Matrix) {
		duals, product = kernel.NewMatrix(len(vectors), products.Rows, nil), kernel.NewMatrix(len(vectors), products.Rows, nil)
		for i, vector := range vectors {
			copy(duals.Row(i), vector.values)
		}
		const strip = 128
		parallel.Chunks(products.Cols, strip, func(_, from, to int) {
			kernel.Mul(product.Columns(from, to), duals, products.Columns(from, to))
		})
		return duals, product
	}
}

// gram multiplies by X·V·Xᵀ, where X is the features and V a prior variance.
type gram struct {
	features                kernel.Matrix
	duals, weights, product []float32
}

// parts is fixed, so that sums are taken in one order on any number of cores.
const parts = 8

// A dual has a value for each subject, and the prior variance that goes with it.
type dual struct{ values, variance []float32 }

// apply is the [multiplier] that gives, for each vector a, the weights V·Xᵀ·a and the product X·V·Xᵀ·a.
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
