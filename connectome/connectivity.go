package connectome

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/boldbox/boldbox/kernel"
)

// A Connectivity is all that a method needs of one scan. It depends on no
// other scan, so it serves every fold. Pearson and Tangent can use any
// method's, at any shrinkage.
type Connectivity struct {
	regions      int
	correlations []float32
	covariance   covariance // for LedoitWolf only
	series       coarseSeries
	quality      Quality
}

var estimators = sync.Pool{New: func() any { return new(estimator) }}

// Connectivity measures a series or, except for LedoitWolf, a correlation matrix.
func (m Method) Connectivity(s *Scan) (*Connectivity, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	e, _ := estimators.Get().(*estimator)
	defer estimators.Put(e)
	c := new(Connectivity)
	if err := e.estimate(c, m, s); err != nil {
		return nil, err
	}
	if s.Kind == Series {
		c.series = e.coarsen(s)
	}
	return c, nil
}

// Regions returns the size of the scan's atlas.
func (c *Connectivity) Regions() int { return c.regions }

// Correlations copies the scan's Pearson correlations to dst, in feature order.
func (c *Connectivity) Correlations(dst []float32) {
	copy(dst, c.correlations)
}

func (c *Connectivity) suits(m Method, regions int) error {
	switch {
	case c == nil:
		return errors.New("no connectivity to make features from")
	case c.regions != regions:
		return wrongSize(c.regions, regions)
	case m == LedoitWolf && c.covariance.factor.Data == nil:
		return fmt.Errorf("connectivity was not measured for %s features", m)
	}
	return nil
}

func wrongSize(got, want int) error {
	return fmt.Errorf("the scan has %d regions, but %d are expected", got, want)
}

// An estimator holds the buffers for measuring one scan after another.
type estimator struct {
	empty []int
	// Per region: the mean, and the inverse of the mean absolute deviation, or 0 if empty.
	mean, weight []float64
	present      []int64
	standard     []float32
	gram         []float32
	inverseNorm  []float32
	ledoitWolf   ledoitWolf

	energy, sorted   []float32 // of each volume, and of those that have any in rising order
	difference       []float32
	unusable, copied []int // volumes to leave out, and those that others were copies of
	censored         Scan
}

func (e *estimator) estimate(c *Connectivity, m Method, s *Scan) error {
	if err := s.checkShape(); err != nil {
		return err
	}
	if s.Kind == Vector || s.Kind == Matrix && m == LedoitWolf {
		return fmt.Errorf("%s features cannot be made from a %v: give the time series", m, s.Kind)
	}
	c.regions, c.quality = s.Regions, Quality{}
	c.correlations = resize(c.correlations, Edges(s.Regions))
	if s.Kind == Matrix {
		e.empty = s.EmptyRegions(e.empty)
		c.quality.Empty = len(e.empty)
		return lowerCorrelations(c.correlations, s)
	}
	s, err := e.standardize(&c.quality, s)
	if err != nil {
		return err
	}
	e.correlate(c.correlations, s)
	if m == LedoitWolf {
		return e.ledoitWolf.estimate(c, s, e)
	}
	return nil
}

// describeRegions finds each region's level and spread in float64, so that
// float32 loses nothing to a large mean or to extreme units.
func (e *estimator) describeRegions(s *Scan) error {
	e.mean, e.weight = zeros(e.mean, s.Regions), zeros(e.weight, s.Regions)
	e.present = zeros(e.present, s.Regions)
	for t := range s.TimePoints {
		kernel.AddPresent(e.mean, e.present, s.row(t))
	}
	for i, present := range e.present {
		e.mean[i] /= float64(max(present, 1))
	}
	for t := range s.TimePoints {
		kernel.AddDistances(e.weight, s.row(t), e.mean)
	}
	var reach float64 // no value is larger
	for i, spread := range e.weight {
		reach = max(reach, math.Abs(e.mean[i])+spread)
		e.weight[i] = float64(e.present[i]) / spread
	}
	if err := s.checkMagnitudes(reach); err != nil {
		return err
	}
	e.empty = s.EmptyRegions(e.empty)
	for _, i := range e.empty {
		e.weight[i] = 0
	}
	return nil
}

// checkMagnitudes looks for an absurd value, unless reach rules one out.
func (s *Scan) checkMagnitudes(reach float64) error {
	const largest = 1e290
	if reach <= largest/2 {
		return nil
	}
	for i, v := range s.Values {
		if math.Abs(v) > largest {
			return fmt.Errorf("time point %d of region %d is %g, which is no measurement", i/s.Regions+1, i%s.Regions+1, v)
		}
	}
	return nil
}

func deviation(v, mean float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v - mean
}

func (e *estimator) correlate(dst []float32, s *Scan) {
	n := s.Regions
	e.gram = resize(e.gram, n*n)
	series, gram := kernel.NewMatrix(s.TimePoints, n, e.standard), kernel.NewMatrix(n, n, e.gram)
	kernel.MulLower(gram, series.T(), series, 1, 0)

	e.inverseNorm = zeros(e.inverseNorm, n)
	for i := range n {
		row := gram.Row(i)
		if row[i] > 0 {
			e.inverseNorm[i] = float32(1 / math.Sqrt(float64(row[i])))
		}
		kernel.Cosines(dst[Edges(i):], row[:i], e.inverseNorm[i], e.inverseNorm)
	}
}

// shortSeries returns a Z for which Zᵀ·Z is the last scan's correlation matrix,
// if Z has fewer rows than that and so is cheaper to whiten.
func (e *estimator) shortSeries(m Method, s *Scan) kernel.Matrix {
	rows := s.TimePoints + len(e.empty)
	if m != Tangent || s.Kind != Series || rows >= s.Regions {
		return kernel.Matrix{}
	}
	e.standard = append(e.standard, make([]float32, len(e.empty)*s.Regions)...)
	z := kernel.NewMatrix(rows, s.Regions, e.standard)
	for t := range s.TimePoints {
		kernel.Cosines(z.Row(t), z.Row(t), 1, e.inverseNorm)
	}
	for i, region := range e.empty { // which correlates only with itself
		z.Row(s.TimePoints + i)[region] = 1
	}
	return z
}

func lowerCorrelations(dst []float32, s *Scan) error {
	const rounding = 1e-3 // matrices come as text, or in single precision
	for i := range s.Regions {
		for j, r := range s.row(i)[:i] {
			if mirror := s.row(j)[i]; math.Abs(r-mirror) > rounding {
				return fmt.Errorf("the matrix is not symmetric: regions %d and %d have both %g and %g", j+1, i+1, mirror, r)
			}
			if math.Abs(r) > 1+rounding {
				return fmt.Errorf("regions %d and %d have %g, which is no correlation", j+1, i+1, r)
			}
			dst[Edges(i)+j] = float32(min(max(deviation(r, 0), -1), 1))
		}
	}
	return nil
}

func resize[T any](buffer []T, n int) []T {
	return slices.Grow(buffer[:0], n)[:n]
}

func zeros[T any](buffer []T, n int) []T {
	buffer = resize(buffer, n)
	clear(buffer)
	return buffer
}
