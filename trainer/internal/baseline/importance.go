package baseline

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A Ranker is a classifier that can tell how much it relies on each feature. Nearest neighbours cannot.
type Ranker interface {
	// Importance has a value of zero or more for each feature. Only their ratios have a meaning.
	Importance(tested kernel.Matrix) []float32
}

func addSizes(sum, values []float32) {
	for i, v := range values {
		sum[i] += float32(math.Abs(float64(v)))
	}
}

// Importance is the size of each weight.
func (l linear) Importance(kernel.Matrix) []float32 {
	sizes := make([]float32, len(l.weights))
	addSizes(sizes, l.weights)
	return sizes
}

// Importance is the size of the margin's gradient, summed over the tested rows.
// With the linear kernel, that gradient is the vector of weights.
func (m machine) Importance(tested kernel.Matrix) []float32 {
	// A row's gradient is a weighted sum of the training vectors and of the row itself.
	p := m.compare(tested)
	shares, own := kernel.NewMatrix(p.Rows, p.Cols, nil), make([]float32, p.Rows)
	for i := range p.Rows {
		for j, dot := range p.Row(i) {
			byDot, byDistance := m.similarity.slopes(m.gamma*float64(dot), m.gamma*p.distance(i, j))
			shares.Row(i)[j] = m.coefficients[j] * float32(byDot-2*byDistance)
			own[i] += m.coefficients[j] * float32(2*byDistance)
		}
	}
	const strip = 2048 // bounds the memory of the gradients
	sizes, room := make([]float32, tested.Cols), make([]float32, tested.Rows*strip)
	for from := 0; from < tested.Cols; from += strip {
		to := min(from+strip, tested.Cols)
		gradients := kernel.NewMatrix(tested.Rows, to-from, room)
		kernel.Mul(gradients, shares, m.features.Columns(from, to))
		for i := range tested.Rows {
			kernel.Axpy(gradients.Row(i), own[i], tested.Row(i)[from:to])
			addSizes(sizes[from:to], gradients.Row(i))
		}
	}
	return sizes
}

// Importance is the fall in Gini impurity at the splits on each feature.
func (f forest) Importance(kernel.Matrix) []float32 {
	falls := make([]float32, len(f.scales))
	var visit func(n *node)
	visit = func(n *node) {
		if n.left != nil {
			falls[n.feature] += n.fall
			visit(n.left)
			visit(n.right)
		}
	}
	for _, t := range f.trees {
		visit(t.root)
	}
	return falls
}
