// Package ridge solves many ridge regressions on one feature matrix at once.
// Call [Solve].
//
// It runs conjugate gradients on the dual without forming the Gram matrix, so
// time grows in proportion to the subjects, and all problems share each pass
// over the features.
package ridge

import (
	"context"

	"github.com/boldbox/boldbox/kernel"
)

// A Problem minimises Σ (target − w·x − b)² + Penalty × Σ w²/Variance over some rows.
type Problem struct {
	Rows    []int
	Penalty float64
	// Variance, if set, is each weight's prior variance.
	Variance []float32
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

// Solve returns each problem's solution, once its residual has fallen to that
// share of the first.
func Solve(ctx context.Context, features kernel.Matrix, targets []float32, problems []Problem, tolerance float32) ([]Solution, error) {
	searches := make([]*search, len(problems))
	for i, problem := range problems {
		searches[i] = newSearch(problem, targets, tolerance)
	}
	gram := &gram{features: features}
	for range maxSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var open []*search
		for _, s := range searches {
			if s.size > s.goal {
				open = append(open, s)
			}
		}
		if len(open) == 0 {
			break
		}
		_, products := gram.apply(open, func(s *search) []float32 { return s.direction })
		for i, s := range open {
			s.step(products.Row(i))
		}
	}
	weights, fitted := gram.apply(searches, func(s *search) []float32 { return s.dual })
	solutions := make([]Solution, len(searches))
	for i, s := range searches {
		solutions[i] = s.solution(weights.Row(i), fitted.Row(i), targets)
	}
	return solutions, nil
}

// A search is one problem's state. Its vectors are zero outside the problem's
// rows and sum to zero inside, which accounts for the intercept.
type search struct {
	Problem
	dual, residual, direction, image []float32
	size, goal                       float32 // squared norms of the residual
}

func newSearch(problem Problem, targets []float32, tolerance float32) *search {
	s := &search{Problem: problem}
	for _, vector := range []*[]float32{&s.dual, &s.residual, &s.direction, &s.image} {
		*vector = make([]float32, len(targets))
	}
	s.project(s.residual, targets)
	copy(s.direction, s.residual)
	s.size = kernel.Dot(s.residual, s.residual)
	s.goal = s.size * tolerance * tolerance
	return s
}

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

// step takes the Gram matrix times the current direction.
func (s *search) step(product []float32) {
	s.project(s.image, product)
	kernel.Axpy(s.image, float32(s.Penalty), s.direction)
	length := s.size / kernel.Dot(s.direction, s.image)
	kernel.Axpy(s.dual, length, s.direction)
	kernel.Axpy(s.residual, -length, s.image)
	size := kernel.Dot(s.residual, s.residual)
	kernel.Scale(s.direction, size/s.size)
	kernel.Axpy(s.direction, 1, s.residual)
	s.project(s.direction, s.direction) // rounding must not bring back the features' mean
	s.size = size
}

func (s *search) solution(weights, fitted, targets []float32) Solution {
	solution := Solution{Weights: weights, Bias: s.mean(targets) - s.mean(fitted), Fitted: make([]float64, len(fitted))}
	for row, value := range fitted {
		solution.Fitted[row] = float64(value + solution.Bias)
	}
	return solution
}
