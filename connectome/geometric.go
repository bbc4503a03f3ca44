package connectome

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/connectome/spd"
	"github.com/boldbox/boldbox/kernel"
)

// geometricWhitener returns G^-½ for the geometric mean G of the covariances.
//
// It takes nilearn's very steps, because nilearn stops short of convergence
// and another path would end elsewhere. G is held as exp(logScale)·mean, so
// that scans in any units stay in range.
func geometricWhitener(n int, training []*Connectivity) ([]float32, error) {
	const rounds, tolerance = 30, 1e-7
	cohort := newCohortMeans(n, training)
	mean, logScale := cohort.arithmetic()
	step, leastNorm := 1.0, math.Inf(1)
	for range rounds {
		whitener, err := spd.InverseSqrt(mean)
		if err != nil {
			return nil, err
		}
		direction, err := cohort.tangent(whitener)
		if err != nil {
			return nil, err
		}
		// The direction's multiple of the identity only changes the scale.
		level := mat.Trace(direction) / float64(n)
		for i := range n {
			direction.SetSym(i, i, direction.At(i, i)-level)
		}
		level += cohort.meanLogScale - logScale
		norm := math.Hypot(mat.Norm(direction, 2), level*math.Sqrt(float64(n)))
		if mean, err = spd.Move(mean, direction, step); err != nil {
			return nil, err
		}
		logScale += step * level
		if norm > leastNorm {
			step /= 2
		}
		if leastNorm = min(leastNorm, norm); leastNorm/float64(n*n) < tolerance {
			break
		}
	}
	whitener, err := spd.InverseSqrt(mean)
	return whitener.Data, err
}

// cohortMeans averages a matrix over the training scans, on all cores.
type cohortMeans struct {
	n            int
	training     []*Connectivity
	spaces       []*tangentSpace // one a worker
	meanLogScale float64
}

func newCohortMeans(n int, training []*Connectivity) *cohortMeans {
	m := &cohortMeans{n: n, training: training, spaces: make([]*tangentSpace, kernel.Workers())}
	for _, c := range training {
		m.meanLogScale += c.covariance.logScale / float64(len(training))
	}
	return m
}

func (m *cohortMeans) arithmetic() (mean *mat.SymDense, logScale float64) {
	logScale = math.Inf(-1)
	for _, c := range m.training {
		logScale = max(logScale, c.covariance.logScale)
	}
	mean, _ = m.of(func(t *tangentSpace, c *Connectivity) (kernel.Matrix, error) {
		c.covariance.unpack(t.a)
		kernel.MulSymmetric(t.b, t.a, t.a.T(), float32(math.Exp(c.covariance.logScale-logScale)), 0)
		return t.b, nil
	})
	return mean, logScale
}

func (m *cohortMeans) tangent(whitener kernel.Matrix) (*mat.SymDense, error) {
	recipe := &Recipe{Method: LedoitWolf, Regions: m.n, Whitener: whitener.Data}
	return m.of(func(t *tangentSpace, c *Connectivity) (kernel.Matrix, error) { return t.project(recipe, c) })
}

// of sums in a fixed number of lanes, so that rounding is the same on any number of cores.
func (m *cohortMeans) of(term func(*tangentSpace, *Connectivity) (kernel.Matrix, error)) (*mat.SymDense, error) {
	const lanes = 32
	sums := make([][]float64, min(lanes, len(m.training)))
	errs := make([]error, len(sums))
	kernel.Parallel(len(sums), func(worker, lane int) {
		if m.spaces[worker] == nil {
			m.spaces[worker] = newTangentSpace(m.n)
		}
		sum := make([]float64, Edges(m.n+1))
		sums[lane] = sum
		for i := lane; i < len(m.training) && errs[lane] == nil; i += lanes {
			var matrix kernel.Matrix
			matrix, errs[lane] = term(m.spaces[worker], m.training[i])
			addLower(sum, matrix)
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	mean := mat.NewSymDense(m.n, nil)
	for i := range m.n {
		for j, sum := range sums[0][Edges(i+1):][:i+1] {
			mean.SetSym(i, j, sum/float64(len(m.training)))
		}
	}
	return mean, cmp.Or(errs...)
}

func addLower(sum []float64, a kernel.Matrix) {
	for i := range a.Rows {
		row := sum[Edges(i+1):][:i+1]
		for j, v := range a.Row(i)[:len(row)] {
			row[j] += float64(v)
		}
	}
}
