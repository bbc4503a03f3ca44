package trainer

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A prior says how large each edge's weight is expected to be.
type prior struct {
	name     string
	variance []float32
}

// priors takes each edge's variance over the subjects. Which of the two does
// better depends on the atlas, so both are tried.
func priors(spread []float32) []prior {
	equal := slices.Repeat([]float32{1}, len(spread))
	typical := max(kernel.Dot(spread, equal)/float32(len(spread)), 1e-30)
	standardised := make([]float32, len(spread))
	for i, variance := range spread {
		// The floor keeps an edge that hardly varies from taking over.
		standardised[i] = typical / max(variance, typical/10)
	}
	return []prior{{"edges as they are", equal}, {"standardised edges", standardised}}
}

// moments returns each column's mean and variance. A strip of columns goes to each core.
func moments(m kernel.Matrix) (means, spread []float32) {
	const width = 1024
	means, spread = make([]float32, m.Cols), make([]float32, m.Cols)
	parallel.Chunks(m.Cols, width, func(_, from, to int) {
		strip := m.Columns(from, to)
		mean, squares := means[from:to], spread[from:][:strip.Cols]
		for i := range m.Rows {
			kernel.Axpy(mean, 1/float32(m.Rows), strip.Row(i))
		}
		for i := range m.Rows {
			for j, value := range strip.Row(i)[:len(mean)] {
				squares[j] += (value - mean[j]) * (value - mean[j])
			}
		}
	})
	kernel.Scale(spread, 1/float32(m.Rows))
	return means, spread
}

// lengths returns the length that each row, less the mean, has as a term of the weights.
func (p prior) lengths(m kernel.Matrix, mean []float32) []float64 {
	lengths := make([]float64, m.Rows)
	parallel.For(m.Rows, func(_, i int) {
		var squares float32
		for j, value := range m.Row(i)[:len(mean)] {
			term := (value - mean[j]) * p.variance[j]
			squares += term * term
		}
		lengths[i] = math.Sqrt(float64(squares))
	})
	return lengths
}
