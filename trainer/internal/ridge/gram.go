package ridge

import (
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A dual has a value for each subject, and the prior variance that goes with it.
type dual struct {
	values, variance []float32
	// weights, unless it is nil, receives the weights that the values stand for.
	weights []float32
}

func stack(vectors []dual) kernel.Matrix {
	duals := kernel.NewMatrix(len(vectors), len(vectors[0].values), nil)
	for i, vector := range vectors {
		copy(duals.Row(i), vector.values)
	}
	return duals
}

// A multiplier returns each vector's product with the Gram matrix, valid until the next call.
type multiplier func(vectors []dual) kernel.Matrix

// known multiplies by a Gram matrix that is given.
func known(products kernel.Matrix) multiplier {
	return func(vectors []dual) kernel.Matrix {
		const strip = 128
		duals, product := stack(vectors), kernel.NewMatrix(len(vectors), products.Cols, nil)
		parallel.Chunks(products.Cols, strip, func(_, from, to int) {
			kernel.Mul(product.Columns(from, to), duals, products.Columns(from, to))
		})
		for _, vector := range vectors {
			copy(vector.weights, vector.values)
		}
		return product
	}
}

// parts is fixed, so that sums are taken in one order on any number of cores.
const parts = 8

// implicit multiplies by X·V·Xᵀ, where X is the features and V a prior variance. A vector a has the weights V·Xᵀ·a.
func implicit(features kernel.Matrix) multiplier {
	// widest bounds the memory of a strip's weights.
	const widest = 1 << 14
	var partials [parts]kernel.Matrix
	var scratch [parts][]float32
	return func(vectors []dual) kernel.Matrix {
		duals := stack(vectors)
		parallel.For(parts, func(worker, part int) {
			partials[part] = kernel.NewMatrix(duals.Rows, duals.Cols, resized(partials[part].Data, len(duals.Data)))
			clear(partials[part].Data)
			for from, end := part*features.Cols/parts, (part+1)*features.Cols/parts; from < end; from += widest {
				strip := features.Columns(from, min(from+widest, end))
				scratch[worker] = resized(scratch[worker], duals.Rows*strip.Cols)
				weights := kernel.NewMatrix(duals.Rows, strip.Cols, scratch[worker])
				kernel.Mul(weights, duals, strip)
				for i, vector := range vectors {
					vector.weigh(weights.Row(i), from)
				}
				kernel.MulAdd(partials[part], weights, strip.T(), 1, 1)
			}
		})
		for _, partial := range partials[1:] {
			kernel.Axpy(partials[0].Data, 1, partial.Data)
		}
		return partials[0]
	}
}

// weigh turns the sums of the columns from that one on into their weights.
func (d dual) weigh(sums []float32, from int) {
	if d.variance != nil {
		for j, variance := range d.variance[from:][:len(sums)] {
			sums[j] *= variance
		}
	}
	if d.weights != nil {
		copy(d.weights[from:], sums)
	}
}

func resized(buffer []float32, length int) []float32 { return slices.Grow(buffer[:0], length)[:length] }
