package baseline

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/internal/ridge"
)

// penalties are shares of a centred feature vector's mean squared norm, least first.
var penalties = []float64{0.03, 0.1, 0.3, 1, 3, 10}

// Ridge tunes a ridge regression on targets of ±1, with an intercept.
//
// It regresses on the Cholesky factor of the Gram matrix, whose rows have the
// features' dot products but are far shorter. Half of the least penalty is
// added to the diagonal first, so that the factor exists, and is taken off
// each penalty afterwards.
func Ridge(ctx context.Context, t Task) (*Tuned, error) {
	p, err := t.products(ctx)
	if err != nil {
		return nil, err
	}
	t.Progress(0.5)
	spread := p.spread()
	loading := spread * penalties[0] / 2
	factor, err := p.cholesky(loading)
	if err != nil {
		return nil, err
	}
	var remaining []float64
	for _, share := range penalties {
		remaining = append(remaining, share*spread-loading)
	}
	var problems []ridge.Problem
	for _, fold := range t.Folds {
		problems = append(problems, ridge.Problem{Rows: fold.Train, Penalties: remaining})
	}
	problems = append(problems, ridge.Problem{Rows: upTo(p.Rows), Penalties: remaining})
	solutions, err := ridge.Solve(ctx, narrow(factor), t.signs(), problems, 1e-4)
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
	return &Tuned{onFeatures(solutions[len(t.Folds)][best], factor, t.Features), grid, best}, nil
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

// cholesky returns the L whose L·Lᵀ is the Gram matrix with a loading added to its diagonal.
func (p products) cholesky(loading float64) (blas64.Triangular, error) {
	n := p.Rows
	loaded := blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: make([]float64, n*n)}
	for i := range n {
		for j, dot := range p.Row(i)[:i+1] {
			loaded.Data[i*n+j] = float64(dot)
		}
		loaded.Data[i*n+i] += loading
	}
	factor, ok := lapack64.Potrf(loaded)
	if !ok {
		return factor, errors.New("the features are too alike, or too large, for a ridge regression")
	}
	return factor, nil
}

func narrow(factor blas64.Triangular) kernel.Matrix {
	m := kernel.NewMatrix(factor.N, factor.N, nil)
	for i, value := range factor.Data {
		m.Data[i] = float32(value)
	}
	return m
}

// onFeatures turns weights on the factor, Lᵀ·a, into those on the features, Xᵀ·a.
func onFeatures(s ridge.Solution, factor blas64.Triangular, features kernel.Matrix) linear {
	duals := make([]float64, factor.N)
	for i, weight := range s.Weights {
		duals[i] = float64(weight)
	}
	blas64.Trsv(blas.Trans, factor, blas64.Vector{N: factor.N, Inc: 1, Data: duals})
	model := linear{make([]float32, features.Cols), s.Bias}
	for row, dual := range duals {
		kernel.Axpy(model.weights, float32(dual), features.Row(row))
	}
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
