package spd

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/boldbox/boldbox/kernel"
)

const lanczosSteps = 12

// A spectrum bounds a matrix's eigenvalues by products with vectors alone.
type spectrum struct {
	// start and probe are fixed, unrelated random unit vectors, so that a
	// matrix always gives the same result.
	start, probe       []float32
	current, previous  []float32
	diagonal, adjacent [lanczosSteps]float64
}

func (s *spectrum) resize(n int) {
	if len(s.start) == n {
		return
	}
	random := rand.New(rand.NewPCG(1, 2))
	direction := func() []float32 {
		v := make([]float32, n)
		for i := range v {
			// No entry is near zero, so no single region can hide.
			v[i] = (1 + random.Float32()) * float32(1-2*random.IntN(2))
		}
		kernel.Scale(v, float32(1/norm(v)))
		return v
	}
	s.start, s.probe = direction(), direction()
	s.current, s.previous = make([]float32, n), make([]float32, n)
}

// estimate returns an interval that very likely holds a's eigenvalues: the
// extremes of a few Lanczos steps, which lie inside it, with a margin.
func (s *spectrum) estimate(a kernel.Matrix) (low, high float64) {
	const lowMargin, highMargin, exhausted = 0.75, 1.03, 1e-5
	s.resize(a.Rows)
	s.begin(s.start)
	steps, length := 0, 0.0
	for steps < min(lanczosSteps, a.Rows) {
		s.advance(a, 1, float32(length))
		along := kernel.Dot(s.current, s.previous)
		kernel.Axpy(s.current, -along, s.previous)
		length = norm(s.current)
		if length-length != 0 {
			return 0, 0
		}
		s.diagonal[steps], s.adjacent[steps] = float64(along), length
		if steps++; length <= exhausted*math.Abs(float64(along)) {
			break
		}
		kernel.Scale(s.current, float32(1/length))
	}
	if !(gonum.Implementation{}).Dsterf(steps, s.diagonal[:], s.adjacent[:]) {
		return 0, 0
	}
	return lowMargin * s.diagonal[0], highMargin * s.diagonal[steps-1]
}

// withinUnit tests that y's eigenvalues lie in [−1, 1]. If they do, a Chebyshev
// polynomial of y lengthens no vector; outside, it grows exponentially.
func (s *spectrum) withinUnit(y kernel.Matrix, degree int) bool {
	s.begin(s.probe)
	for k := range degree {
		s.advance(y, float32(min(k+1, 2)), 1)
	}
	const rounding = 1e-3
	return norm(s.current) <= 1+rounding
}

func (s *spectrum) begin(v []float32) {
	copy(s.current, v)
	clear(s.previous)
}

// advance takes a step of the recurrence next = alpha·a·current − beta·previous.
func (s *spectrum) advance(a kernel.Matrix, alpha, beta float32) {
	for i, v := range s.previous {
		s.previous[i] = alpha*kernel.Dot(a.Data[i*a.Stride:][:a.Cols], s.current) - beta*v
	}
	s.current, s.previous = s.previous, s.current
}

func norm(v []float32) float64 {
	return math.Sqrt(float64(kernel.Dot(v, v)))
}
