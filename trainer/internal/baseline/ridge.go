package baseline

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/internal/ridge"
)

// penalties are shares of a centred feature vector's mean squared norm, least first.
var penalties = []float64{0.03, 0.1, 0.3, 1, 3, 10}

// largestSpread keeps the search's products within float32.
const largestSpread = 1e28

// Ridge tunes a ridge regression on targets of ±1, with an intercept.
func Ridge(ctx context.Context, t Task) (*Tuned, error) {
	p, err := t.products(ctx)
	if err != nil {
		return nil, err
	}
	t.Progress(0.5)
	spread := p.spread()
	if math.IsNaN(spread) || spread > largestSpread {
		return nil, errors.New("the features are too large for a ridge regression")
	}
	scaled := floats.ScaleTo(make([]float64, len(penalties)), spread, penalties)
	var problems []ridge.Problem
	for _, fold := range t.Folds {
		problems = append(problems, ridge.Problem{Rows: fold.Train, Penalties: scaled})
	}
	problems = append(problems, ridge.Problem{Rows: upTo(p.Rows), Penalties: scaled})
	solutions, err := ridge.SolveGram(ctx, p.Matrix, t.signs(), problems, 1e-4)
	if err != nil {
		return nil, err
	}
	grid := make([]Setting, len(penalties))
	for i, share := range penalties {
		grid[i] = t.newSetting(fmt.Sprintf("penalty %g", share))
		for k, fold := range t.Folds {
			for _, row := range fold.Test {
				grid[i].HeldOut[row] = solutions[k][i].Fitted[row]
			}
		}
	}
	best := t.choose(grid)
	return &Tuned{onFeatures(solutions[len(t.Folds)][best], t.Features), grid, best}, nil
}

// spread returns the mean squared distance of the training vectors from their
// mean, but no less than the rounding of their products calls for.
func (p products) spread() float64 {
	var norms, all float64
	for i, norm := range p.rowNorms {
		norms += float64(norm)
		for _, dot := range p.Row(i) {
			all += float64(dot)
		}
	}
	n := float64(p.Rows)
	return max(norms/n-all/(n*n), 0.01*norms/n, 1e-12)
}

// onFeatures turns weights on the rows, a, into those on the features, Xᵀ·a.
func onFeatures(s ridge.Solution, features kernel.Matrix) linear {
	const strip = 4096
	model := linear{make([]float32, features.Cols), s.Bias}
	parallel.Chunks(features.Cols, strip, func(_, from, to int) {
		for row, dual := range s.Weights {
			kernel.Axpy(model.weights[from:to], dual, features.Row(row)[from:to])
		}
	})
	return model
}

type linear struct {
	weights []float32
	bias    float32
}

func (l linear) Margins(features kernel.Matrix) []float64 {
	margins := make([]float64, features.Rows)
	for row := range margins {
		margins[row] = float64(kernel.Dot(l.weights, features.Row(row)) + l.bias)
	}
	return margins
}
