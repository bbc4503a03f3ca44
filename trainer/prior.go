package trainer

import (
	"slices"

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

// variances returns each column's variance.
func variances(m kernel.Matrix) []float32 {
	mean, spread := make([]float32, m.Cols), make([]float32, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(mean, 1/float32(m.Rows), m.Row(i))
	}
	for i := range m.Rows {
		for j, value := range m.Row(i) {
			spread[j] += (value - mean[j]) * (value - mean[j])
		}
	}
	kernel.Scale(spread, 1/float32(m.Rows))
	return spread
}
