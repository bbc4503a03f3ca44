package connectome

import (
	"fmt"
	"math"

	"github.com/boldbox/boldbox/connectome/internal/spd"
	"github.com/boldbox/boldbox/kernel"
)

// An Extractor makes one recipe's feature vectors. It takes its buffers on
// first use and keeps them, so each goroutine needs its own.
type Extractor struct {
	recipe    *Recipe
	estimator estimator
	last      Connectivity
	measured  bool // whether last is of the last scan
	logarithm *spd.Logarithm
	shrunk    []float32
}

// NewExtractor returns an extractor for a valid recipe.
func (r *Recipe) NewExtractor() *Extractor {
	return &Extractor{recipe: r}
}

// Extract writes a scan's features to dst. A Vector is copied if it is finite:
// whether this recipe made it is the caller's to judge.
func (e *Extractor) Extract(dst []float32, s *Scan) error { return e.extract(dst, s, false) }

// ExtractSound is Extract for a scan that must also pass [Connectivity.Check].
func (e *Extractor) ExtractSound(dst []float32, s *Scan) error { return e.extract(dst, s, true) }

func (e *Extractor) extract(dst []float32, s *Scan, check bool) error {
	e.measured = false
	if s.Regions != e.recipe.Regions {
		return wrongSize(s.Regions, e.recipe.Regions)
	}
	if s.Kind == Vector {
		return e.copyVector(dst, s)
	}
	if e.recipe.Method == Given {
		return fmt.Errorf("is a %v, but this model was trained on feature vectors and takes only those", s.Kind)
	}
	if err := e.estimator.estimate(&e.last, e.recipe.Method, s); err != nil {
		return err
	}
	if check {
		if err := e.last.Check(); err != nil {
			return err
		}
	}
	e.measured = true
	return e.embed(dst, &e.last, e.estimator.shortSeries(e.recipe.Method, s))
}

// Correlations returns the Pearson correlations of the last scan given to
// Extract, valid until the next. It is nil after a Vector.
func (e *Extractor) Correlations() []float32 {
	if !e.measured {
		return nil
	}
	return e.last.correlations
}

// Quality returns that of the last scan given to Extract, and its empty regions,
// which are valid until the next. A Vector has neither.
func (e *Extractor) Quality() (q Quality, empty []int) {
	if !e.measured {
		return Quality{}, nil
	}
	return e.last.quality, e.estimator.empty
}

// Embed writes the same features to dst as Extract does for c's scan, but for rounding.
func (e *Extractor) Embed(dst []float32, c *Connectivity) error {
	return e.embed(dst, c, kernel.Matrix{})
}

// embed takes a short cut if it is given the scan's [estimator.shortSeries].
func (e *Extractor) embed(dst []float32, c *Connectivity, series kernel.Matrix) error {
	r := e.recipe
	if err := c.suits(r.Method, r.Regions); err != nil {
		return err
	}
	if err := e.checkRoom(dst); err != nil {
		return err
	}
	if r.Method == Pearson {
		c.Correlations(dst)
		return nil
	}
	tangent, err := e.project(c, series)
	if err != nil {
		return fmt.Errorf("no time series could have these correlations: %w", err)
	}
	for i := range r.Regions {
		copy(dst[Edges(i):], tangent.Row(i)[:i])
	}
	return nil
}

// project returns log(W·C·W). For LedoitWolf it leaves out the covariance's
// scale, which only adds to the diagonal.
func (e *Extractor) project(c *Connectivity, series kernel.Matrix) (kernel.Matrix, error) {
	r, n := e.recipe, e.recipe.Regions
	if e.logarithm == nil {
		e.logarithm = new(spd.Logarithm)
		e.logarithm.Whiten(kernel.NewMatrix(n, n, r.Whitener))
	}
	switch {
	case r.Method == LedoitWolf:
		return e.logarithm.OfGram(c.covariance.factor, c.covariance.ridge)
	case series.Rows > 0:
		kernel.Scale(series.Data, float32(math.Sqrt(1-r.Shrinkage)))
		return e.logarithm.OfGram(series, r.Shrinkage)
	}
	e.shrunk = resize(e.shrunk, n*n)
	shrunk := kernel.NewMatrix(n, n, e.shrunk)
	shrink(shrunk, c.correlations, r.Shrinkage)
	return e.logarithm.Of(shrunk)
}

func (e *Extractor) checkRoom(dst []float32) error {
	if want := Edges(e.recipe.Regions); len(dst) != want {
		return fmt.Errorf("room for %d features instead of %d", len(dst), want)
	}
	return nil
}

func (e *Extractor) copyVector(dst []float32, s *Scan) error {
	if err := s.checkShape(); err != nil {
		return err
	}
	if err := e.checkRoom(dst); err != nil {
		return err
	}
	if kernel.ToSingles(dst, s.Values) < math.MaxFloat32 {
		return nil
	}
	for i, v := range s.Values {
		if math.IsNaN(v) || math.Abs(v) > math.MaxFloat32 {
			return fmt.Errorf("feature %d is %g, but every feature must be a finite number", i+1, v)
		}
	}
	return nil
}
