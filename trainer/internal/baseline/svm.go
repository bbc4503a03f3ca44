package baseline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// costs are the values of C, least first. The row CNN paper's is 8.
var costs = []float32{0.5, 2, 8, 32}

// A similarity is an SVM's kernel function.
type similarity struct {
	name string
	// of takes the dot product and the squared distance, both times gamma.
	of func(dot, distance float64) float64
	// slopes are its derivatives by each of those.
	slopes func(dot, distance float64) (byDot, byDistance float64)
}

// similarities have scikit-learn's default parameters, except that the linear
// one is scaled by gamma like the rest, so that one grid of costs suits all.
var similarities = []similarity{
	{"linear", func(dot, _ float64) float64 { return dot }, func(_, _ float64) (float64, float64) { return 1, 0 }},
	{"RBF", func(_, distance float64) float64 { return math.Exp(-distance) }, func(_, distance float64) (float64, float64) { return 0, -math.Exp(-distance) }},
	{"polynomial", func(dot, _ float64) float64 { return dot * dot * dot }, func(dot, _ float64) (float64, float64) { return 3 * dot * dot, 0 }},
	{"sigmoid", func(dot, _ float64) float64 { return math.Tanh(dot) }, func(dot, _ float64) (float64, float64) { return 1 - math.Pow(math.Tanh(dot), 2), 0 }},
}

func (s similarity) matrix(p products, gamma float64) kernel.Matrix {
	m := kernel.NewMatrix(p.Rows, p.Cols, nil)
	parallel.For(p.Rows, func(_, i int) { s.fill(m.Row(i), p, i, gamma) })
	return m
}

func (s similarity) fill(dst []float32, p products, row int, gamma float64) {
	for j, dot := range p.Row(row)[:len(dst)] {
		dst[j] = float32(s.of(gamma*float64(dot), gamma*p.distance(row, j)))
	}
}

// among is matrix for the training vectors with each other, which takes half the work.
func (s similarity) among(dst kernel.Matrix, p products, gamma float64) kernel.Matrix {
	const bandRows = 16 // a cache line of each mirrored row
	parallel.Chunks(p.Rows, bandRows, func(_, top, end int) {
		for i := top; i < end; i++ {
			s.fill(dst.Row(i)[:end], p, i, gamma)
		}
		for j := range top {
			for i := top; i < end; i++ {
				dst.Data[j*dst.Stride+i] = dst.Data[i*dst.Stride+j]
			}
		}
	})
	return dst
}

// SVM tunes a support vector machine's kernel and cost.
func SVM(ctx context.Context, t Task) (*Tuned, error) {
	p, err := t.products(ctx)
	if err != nil {
		return nil, err
	}
	model := machine{memory: memory{t.Features, p.columnNorms}}
	model.gamma = model.scale()
	var grid []Setting
	similar := kernel.NewMatrix(p.Rows, p.Rows, nil)
	for i, s := range similarities {
		t.Progress(float64(i+2) / float64(len(similarities)+2))
		grid = append(grid, t.tryCosts(ctx, s.name, s.among(similar, p, model.gamma))...)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	best := t.choose(grid)
	model.similarity = similarities[best/len(costs)]
	d := newDual(model.similarity.among(similar, p, model.gamma), t.signs(), upTo(p.Rows))
	d.solve(ctx, costs[best%len(costs)])
	model.coefficients, model.bias = d.coefficients, d.bias
	return &Tuned{model, grid, best}, ctx.Err()
}

// tryCosts cross-validates every cost, starting each from the last one's solution.
func (t Task) tryCosts(ctx context.Context, name string, similar kernel.Matrix) []Setting {
	var grid []Setting
	for _, cost := range costs {
		grid = append(grid, t.newSetting(fmt.Sprintf("%s kernel, C %g", name, cost)))
	}
	parallel.For(len(t.Folds), func(_, k int) {
		d := newDual(similar, t.signs(), t.Folds[k].Train)
		for i, cost := range costs {
			d.solve(ctx, cost)
			for _, row := range t.Folds[k].Test {
				grid[i].HeldOut[row] = d.margin(row)
			}
		}
	})
	return grid
}

// scale returns scikit-learn's default gamma: one over the number of features
// times the variance of all their values.
func (m memory) scale() float64 {
	ones := slices.Repeat([]float32{1}, m.features.Cols)
	var sum, squares float64
	for row, norm := range m.norms {
		sum, squares = sum+float64(kernel.Dot(m.features.Row(row), ones)), squares+float64(norm)
	}
	rows := float64(len(m.norms))
	if spread := squares - sum*sum/(rows*float64(len(ones))); spread > 0 {
		return rows / spread
	}
	return 1
}

type machine struct {
	memory
	similarity   similarity
	gamma        float64
	coefficients []float32
	bias         float32
}

func (m machine) Margins(features kernel.Matrix) []float64 {
	return linear{m.coefficients, m.bias}.Margins(m.similarity.matrix(m.compare(features), m.gamma))
}
