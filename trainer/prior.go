package trainer

import (
	"context"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

func (l *lesson) priors(context.Context) ([]prior, error) {
	return []prior{{"equal edges", slices.Repeat([]float32{1}, l.features.Cols)}}, nil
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
