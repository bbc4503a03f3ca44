// Package ridge solves many ridge regressions on one feature matrix at once.
// Call [Solve], or [SolveGram] if the rows' dot products are known.
//
// It runs conjugate gradients on the dual without forming the Gram matrix, so
// a step's time grows in proportion to the subjects. All problems share each pass
// over the features, and all of a problem's penalties share one search.
package ridge

import (
	"context"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A Problem minimises Σ (target − w·x − b)² + penalty × Σ w²/Variance over some rows.
type Problem struct {
	Rows []int
	// Penalties come least first.
	Penalties []float64
	// Variance, if set, is each weight's prior variance.
	Variance []float32
	// FittedOnly spares the memory of the solutions' Weights.
	FittedOnly bool
}

// A Solution is a linear function of the features.
type Solution struct {
	Weights []float32
	Bias    float32
	// Fitted is its value on every row, those outside the problem too.
	Fitted []float64
}

// maxSteps is far more than a penalty worth using needs.
const maxSteps = 500

// Solve returns each problem's solution at each penalty, once its residual has
// fallen to that share of the first.
func Solve(ctx context.Context, features kernel.Matrix, targets []float32, problems []Problem, tolerance float32) ([][]Solution, error) {
	return solve(ctx, implicit(features), features.Cols, targets, problems, tolerance)
}

// SolveGram is [Solve] from the dot product of each row with each, for problems
// without a Variance. A solution's Weights are those of the rows, not of the features.
func SolveGram(ctx context.Context, products kernel.Matrix, targets []float32, problems []Problem, tolerance float32) ([][]Solution, error) {
	return solve(ctx, known(products), products.Cols, targets, problems, tolerance)
}

// solve gives each solution width weights.
func solve(ctx context.Context, apply multiplier, width int, targets []float32, problems []Problem, tolerance float32) ([][]Solution, error) {
	searches := make([]*search, len(problems))
	for i, problem := range problems {
		searches[i] = newSearch(problem, targets, tolerance)
	}
	open := slices.Clone(searches)
	for range maxSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if open = slices.DeleteFunc(open, func(s *search) bool { return !s.seeks(&s.paths[0]) }); len(open) == 0 {
			break
		}
		directions := make([]dual, len(open))
		for i, s := range open {
			directions[i] = dual{values: s.paths[0].direction, variance: s.Variance}
		}
		products := apply(directions)
		for i, s := range open {
			s.step(products.Row(i))
		}
	}
	return solutions(apply, width, searches, targets), nil
}

func solutions(apply multiplier, width int, searches []*search, targets []float32) [][]Solution {
	var duals []dual
	for _, s := range searches {
		for _, p := range s.paths {
			d := dual{values: p.dual, variance: s.Variance}
			if !s.FittedOnly {
				d.weights = make([]float32, width)
			}
			duals = append(duals, d)
		}
	}
	fitted := apply(duals)
	all, row := make([][]Solution, len(searches)), 0
	for i, s := range searches {
		for range s.paths {
			all[i], row = append(all[i], s.solution(duals[row].weights, fitted.Row(row), targets)), row+1
		}
	}
	return all
}

// A search is one problem's state. Its vectors are zero outside the problem's
// rows and sum to zero inside, which accounts for the intercept.
type search struct {
	Problem
	paths           []path
	residual, image []float32 // at the least penalty
	size, goal      float32   // squared norms of the residual
	// length and ratio are the last step's, and what it did to size.
	length, ratio float64
}

// A path is the search at one penalty. Its residual is always a multiple of the
// least penalty's, so it needs no products of its own (Jegerlehner, 1996).
type path struct {
	dual, direction        []float32
	multiple, lastMultiple float64
}

func newSearch(problem Problem, targets []float32, tolerance float32) *search {
	s := &search{Problem: problem, residual: make([]float32, len(targets)), image: make([]float32, len(targets)), length: 1}
	s.project(s.residual, targets)
	for range problem.Penalties {
		s.paths = append(s.paths, path{make([]float32, len(targets)), slices.Clone(s.residual), 1, 1})
	}
	s.size = kernel.Dot(s.residual, s.residual)
	s.goal = s.size * tolerance * tolerance
	return s
}

func (s *search) seeks(p *path) bool { return float32(p.multiple*p.multiple)*s.size > s.goal }

func (s *search) mean(values []float32) float32 {
	var sum float64
	for _, row := range s.Rows {
		sum += float64(values[row])
	}
	return float32(sum / float64(len(s.Rows)))
}

func (s *search) project(dst, values []float32) {
	mean := s.mean(values)
	for _, row := range s.Rows {
		dst[row] = values[row] - mean
	}
}

// step takes the Gram matrix times the first path's direction.
func (s *search) step(product []float32) {
	lead := s.paths[0].direction
	s.project(s.image, product)
	kernel.Axpy(s.image, float32(s.Penalties[0]), lead)
	length := float64(s.size / kernel.Dot(lead, s.image))
	kernel.Axpy(s.residual, float32(-length), s.image)
	size := kernel.Dot(s.residual, s.residual)
	ratio := float64(size / s.size)
	for i := range s.paths {
		p := &s.paths[i]
		if !s.seeks(p) {
			p.multiple = 0 // for good, though the residual may grow again
			continue
		}
		shift := s.Penalties[i] - s.Penalties[0]
		shrink := 1 / (1 + shift*length + length*s.ratio/s.length*(1-p.multiple/p.lastMultiple))
		p.multiple, p.lastMultiple = p.multiple*shrink, p.multiple
		kernel.Axpy(p.dual, float32(length*shrink), p.direction)
		kernel.Scale(p.direction, float32(ratio*shrink*shrink))
		kernel.Axpy(p.direction, float32(p.multiple), s.residual)
		s.project(p.direction, p.direction) // rounding must not bring back the features' mean
	}
	s.size, s.length, s.ratio = size, length, ratio
}

func (s *search) solution(weights, fitted, targets []float32) Solution {
	solution := Solution{Weights: weights, Bias: s.mean(targets) - s.mean(fitted), Fitted: make([]float64, len(fitted))}
	for row, value := range fitted {
		solution.Fitted[row] = float64(value + solution.Bias)
	}
	return solution
}
