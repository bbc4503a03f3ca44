// Package profile tells whether an input resembles a pack's training data.
// Call [Learn], and then [Profile.NewChecker] on each goroutine.
//
// A profile holds averages over the cohort, and nothing of any one subject.
package profile

import (
	"errors"
	"fmt"
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A Pattern is something that every real input has in common.
type Pattern struct {
	// Mean is the training average.
	Mean []float32
	// Typical is how well an input correlates with the average of other
	// subjects. It is zero if that is too weak to tell anything by.
	Typical float64
}

// A Profile is what a pack's training data looked like.
type Profile struct {
	// Correlations is empty if the pack was trained on feature vectors.
	Correlations Pattern
	Features     Pattern
	// Deviations is how far each feature tends to lie from its mean. It tells
	// the order of features whose mean is zero.
	Deviations Pattern
	// Size is the mean logarithm of a vector's mean deviation, and SizeSpread
	// its standard deviation.
	Size, SizeSpread float64
}

const (
	// floorShare of the typical correlation lies below nearly all real scans, and
	// well above other atlases, shuffled regions and noise.
	floorShare = 0.25
	// sizeReach is in standard deviations, and leastSizeSpread allows for sites
	// that differ more than those of the training cohort did.
	sizeReach, leastSizeSpread = 4, 0.1
)

// Validate reports whether a stored profile fits vectors of that length.
func (p *Profile) Validate(edges int) error {
	if p == nil || len(p.Features.Mean) != edges || len(p.Deviations.Mean) != edges ||
		len(p.Correlations.Mean) != edges && len(p.Correlations.Mean) != 0 {
		return errors.New("its profile of the training data does not fit its regions")
	}
	return nil
}

// A Checker holds one goroutine's working memory.
type Checker struct {
	profile                            *Profile
	correlations, features, deviations template
	scratch                            []float32
}

// NewChecker returns a Checker for a valid profile.
func (p *Profile) NewChecker() *Checker {
	return &Checker{p, newTemplate(p.Correlations.Mean), newTemplate(p.Features.Mean), newTemplate(p.Deviations.Mean), make([]float32, len(p.Features.Mean))}
}

func (p Pattern) admits(likeness float64) bool {
	return p.Typical == 0 || likeness >= floorShare*p.Typical
}

// Correlations refuses a scan's Pearson correlations if they are not a brain's on this atlas.
func (c *Checker) Correlations(correlations []float32) error {
	pattern := c.profile.Correlations
	if likeness := c.correlations.likeness(correlations); !pattern.admits(likeness) {
		return fmt.Errorf("does not resemble a brain scan on this atlas (likeness %.2f, where %.2f is typical): "+
			"it may be noise, another atlas, or regions in another order", likeness, pattern.Typical)
	}
	return nil
}

// Vector refuses a feature vector that was probably made in another way.
func (c *Checker) Vector(features []float32) error {
	const unlike, remedy = "does not resemble this pack's feature vectors", "give the scan itself, or make the vector with boldbox features"
	p := c.profile
	size := deviate(c.scratch, features, p.Features.Mean)
	if gap := size - p.Size; !(math.Abs(gap) <= sizeReach*max(p.SizeSpread, leastSizeSpread)) {
		return fmt.Errorf("%s (it varies %.2g times as much), so another recipe or reference made it: %s", unlike, math.Exp(gap), remedy)
	}
	if !p.Features.admits(c.features.likeness(features)) || !p.Deviations.admits(c.deviations.likeness(c.scratch)) {
		return fmt.Errorf("%s: it may be in another triangle order, or from another atlas, recipe or reference; %s", unlike, remedy)
	}
	if patternless := p.Features.Typical == 0 && p.Deviations.Typical == 0; patternless && inUpperOrder(features) {
		return fmt.Errorf("%s: it is in upper-triangle order, and the lower triangle by rows is needed; %s", unlike, remedy)
	}
	return nil
}

// deviate writes each feature's distance from its mean, and returns the logarithm of their mean.
func deviate(dst, features, mean []float32) (size float64) {
	var sum float32
	for i, value := range features {
		dst[i] = math.Float32frombits(math.Float32bits(value-mean[i]) &^ (1 << 31))
		sum += dst[i]
	}
	return math.Log(max(float64(sum)/float64(len(dst)), 1e-30))
}

// A template makes a correlation with one fixed vector three dot products.
type template struct{ unit, ones []float32 }

func newTemplate(mean []float32) template {
	t := template{make([]float32, len(mean)), make([]float32, len(mean))}
	for i := range t.ones {
		t.ones[i] = 1
	}
	copy(t.unit, mean)
	kernel.Axpy(t.unit, -kernel.Dot(mean, t.ones)/float32(max(len(mean), 1)), t.ones)
	if length := math.Sqrt(float64(kernel.Dot(t.unit, t.unit))); length > 0 {
		kernel.Scale(t.unit, float32(1/length))
	}
	return t
}

// likeness is Pearson's correlation, and zero where that is undefined.
func (t template) likeness(x []float32) float64 {
	if len(t.unit) == 0 {
		return 0
	}
	sum, squares := float64(kernel.Dot(x, t.ones)), float64(kernel.Dot(x, x))
	spread := squares - sum*sum/float64(len(x))
	if spread <= 1e-5*squares {
		return 0 // constant, but for rounding
	}
	return float64(kernel.Dot(x, t.unit)) / math.Sqrt(spread)
}
