package connectome

import (
	"cmp"
	"math"

	"github.com/boldbox/boldbox/connectome/internal/spd"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// geometricWhitener returns G^-½ for the geometric mean G of the covariances.
//
// It takes nilearn's very steps, because nilearn stops short of convergence
// and another path would end elsewhere. Those are the same in any frame that
// whitens G, so all but the last use the cheapest. G's scale is held
// apart, so that scans in any units stay in range.
func geometricWhitener(n int, training []*Connectivity) ([]float32, error) {
	const rounds, tolerance = 30, 1e-7
	cohort := newCohortMeans(n, training)
	mean, logScale := cohort.arithmetic()
	whitener, err := spd.InverseSqrt(mean)
	if err != nil {
		return nil, err
	}
	step, leastNorm := 1.0, math.Inf(1)
	for range rounds {
		spd.MakeTriangular(whitener)
		direction, err := cohort.tangent(whitener)
		if err != nil {
			return nil, err
		}
		// The direction's multiple of the identity only changes the scale.
		level := removeLevel(direction) + cohort.meanLogScale - logScale
		norm := math.Sqrt(float64(kernel.Dot(direction.Data, direction.Data)) + level*level*float64(n))
		whitener = spd.Move(whitener, direction, step)
		logScale += step * level
		if norm > leastNorm {
			step /= 2
		}
		if leastNorm = min(leastNorm, norm); leastNorm/float64(n*n) < tolerance {
			break
		}
	}
	whitener, err = spd.SymmetricWhitener(whitener)
	return whitener.Data, err
}

// removeLevel takes the mean of a's diagonal from it, and returns that.
func removeLevel(a kernel.Matrix) (level float64) {
	for i := range a.Rows {
		level += float64(a.Row(i)[i]) / float64(a.Rows)
	}
	for i := range a.Rows {
		a.Row(i)[i] -= float32(level)
	}
	return level
}

// cohortMeans averages a matrix over the training scans, on all cores. It sums
// in a fixed number of lanes, so that rounding is the same on any number of them.
type cohortMeans struct {
	training     []*Connectivity
	lanes        []kernel.Matrix
	logarithms   []spd.Logarithm // one a worker
	meanLogScale float64
}

func newCohortMeans(n int, training []*Connectivity) *cohortMeans {
	const lanes = 32
	m := &cohortMeans{training: training, logarithms: make([]spd.Logarithm, parallel.Workers())}
	for range min(lanes, len(training)) {
		m.lanes = append(m.lanes, kernel.NewMatrix(n, n, nil))
	}
	for _, c := range training {
		m.meanLogScale += c.covariance.logScale / float64(len(training))
	}
	return m
}

func (m *cohortMeans) arithmetic() (mean kernel.Matrix, logScale float64) {
	logScale = math.Inf(-1)
	for _, c := range m.training {
		logScale = max(logScale, c.covariance.logScale)
	}
	mean, _ = m.of(func(_ int, sum kernel.Matrix, c *covariance) error {
		scale := math.Exp(c.logScale - logScale)
		kernel.MulLower(sum, c.factor.T(), c.factor, float32(scale), 1)
		for i := range sum.Rows {
			sum.Row(i)[i] += float32(scale * c.ridge)
		}
		return nil
	})
	return mean, logScale
}

func (m *cohortMeans) tangent(whitener kernel.Matrix) (kernel.Matrix, error) {
	ready := make([]bool, len(m.logarithms))
	return m.of(func(worker int, sum kernel.Matrix, c *covariance) error {
		if !ready[worker] {
			m.logarithms[worker].Whiten(whitener)
			ready[worker] = true
		}
		logarithm, err := m.logarithms[worker].OfGram(c.factor, c.ridge)
		for i := range sum.Rows {
			kernel.Axpy(sum.Row(i), 1, logarithm.Row(i)[:min(kernel.Padded(i+1), sum.Cols)])
		}
		return err
	})
}

// of returns a mean that is valid until the next call. add need only serve the lower triangle.
func (m *cohortMeans) of(add func(worker int, sum kernel.Matrix, c *covariance) error) (kernel.Matrix, error) {
	errs := make([]error, len(m.lanes))
	parallel.For(len(m.lanes), func(worker, lane int) {
		clear(m.lanes[lane].Data)
		for i := lane; i < len(m.training) && errs[lane] == nil; i += len(m.lanes) {
			errs[lane] = add(worker, m.lanes[lane], &m.training[i].covariance)
		}
	})
	mean := m.lanes[0]
	for _, sum := range m.lanes[1:] {
		kernel.Axpy(mean.Data, 1, sum.Data)
	}
	kernel.Scale(mean.Data, 1/float32(len(m.training)))
	kernel.Mirror(mean)
	return mean, cmp.Or(errs...)
}
