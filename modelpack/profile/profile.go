// Package profile tells whether an input resembles a pack's training data.
// Call [Learn], then [Profile.NewChecker] or [Profile.NewVectorChecker].
//
// A profile holds averages over the cohort, and nothing of any one subject.
package profile

import (
	"errors"
	"fmt"
	"math"

	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/kernel"
)

// A Pattern is something that every real input has in common.
type Pattern struct {
	// Mean is the training average.
	Mean packed.Slice[float32]
	// Typical is how well an input correlates with the average of other
	// subjects. It is zero if that is too weak to tell anything by.
	Typical float64
}

// A Profile is what a pack's training data looked like.
type Profile struct {
	Scans int
	// Correlations is all zero if the pack was trained on feature vectors.
	Correlations Pattern
	Features     Pattern
	// Deviations is how far each feature tends to lie from its mean. It tells
	// the order of features whose mean is zero.
	Deviations Pattern
	// Size is the mean logarithm of a vector's mean deviation, and SizeSpread
	// its standard deviation.
	Size, SizeSpread float64
	// FilteredShare and UnfilteredShare are the shares of the scans that were
	// plainly low-pass filtered, and plainly not. Both are zero if that is unknown.
	FilteredShare   float64 `json:",omitzero"`
	UnfilteredShare float64 `json:",omitzero"`
}

const (
	// floorShare of the typical correlation lies below nearly all real scans, and
	// well above other atlases, shuffled regions and noise.
	floorShare = 0.25
	// sizeReach is in standard deviations, and leastSizeSpread allows for sites
	// that differ more than those of the training cohort did.
	sizeReach, leastSizeSpread = 4, 0.1
)

// Spread estimates a feature's root mean square distance from its mean, taking
// features to be normal.
func (p *Profile) Spread() float64 {
	return math.Sqrt(math.Pi / 2 * float64(kernel.Dot(p.Deviations.Mean, p.Deviations.Mean)) / float64(len(p.Deviations.Mean)))
}

// Validate reports whether a stored profile fits vectors of that length.
func (p *Profile) Validate(edges int) error {
	if p == nil || len(p.Features.Mean) != edges || len(p.Deviations.Mean) != edges || len(p.Correlations.Mean) != edges {
		return errors.New("its profile of the training data does not fit its regions")
	}
	return nil
}

// Likeness is how well an input correlates with the pattern.
func (p Pattern) Likeness(input []float32) float64 { return correlation(input, p.Mean) }

func (p Pattern) admits(likeness float64) bool {
	return p.Typical == 0 || likeness >= floorShare*p.Typical
}

// checkLikeness takes the correlation of a scan's correlations with the training mean.
func (p *Profile) checkLikeness(likeness float64) error {
	if pattern := p.Correlations; !pattern.admits(likeness) {
		return fmt.Errorf("does not resemble a brain scan on this atlas (likeness %.2f, where %.2f is typical): "+
			"it may be noise, another atlas, or regions in another order", likeness, pattern.Typical)
	}
	return nil
}

// logMean is the Size of a vector whose distances from the mean have that sum.
func logMean(sum float64, count int) float64 { return math.Log(max(sum/float64(count), 1e-30)) }

// correlation is Pearson's, and zero where that is undefined.
func correlation(x, y []float32) float64 {
	return pearson(kernel.SumMoments(x, y), len(x))
}

func pearson(m kernel.Moments, count int) float64 {
	n := float64(count)
	spreadX, spreadY := m.XX-m.X*m.X/n, m.YY-m.Y*m.Y/n
	if spreadX <= 1e-5*m.XX || spreadY <= 1e-5*m.YY {
		return 0 // constant, but for rounding
	}
	return (m.XY - m.X*m.Y/n) / math.Sqrt(spreadX*spreadY)
}
