// Package profile tells whether an input resembles a pack's training data.
// Call [Learn], then [Profile.CheckCorrelations] or [Profile.CheckVector].
//
// A profile holds averages over the cohort, and nothing of any one subject.
package profile

import (
	"errors"
	"fmt"
	"math"
	"slices"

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

func (p Pattern) admits(likeness float64) bool {
	return p.Typical == 0 || likeness >= floorShare*p.Typical
}

// CheckCorrelations refuses a scan's Pearson correlations if they are not a brain's on this atlas.
func (p *Profile) CheckCorrelations(correlations []float32) error {
	pattern := p.Correlations
	if likeness := correlation(correlations, pattern.Mean); !pattern.admits(likeness) {
		return fmt.Errorf("does not resemble a brain scan on this atlas (likeness %.2f, where %.2f is typical): "+
			"it may be noise, another atlas, or regions in another order", likeness, pattern.Typical)
	}
	return nil
}

// CheckVector refuses a feature vector that was probably made in another way.
// It overwrites scratch, which is of the same length.
func (p *Profile) CheckVector(features, scratch []float32) error {
	const unlike, remedy = "does not resemble this pack's feature vectors", "give the scan itself, or make the vector with boldbox features"
	size := deviate(scratch, features, p.Features.Mean)
	if gap := size - p.Size; !(math.Abs(gap) <= sizeReach*max(p.SizeSpread, leastSizeSpread)) {
		return fmt.Errorf("%s (it varies %.2g times as much), so another recipe or reference made it: %s", unlike, math.Exp(gap), remedy)
	}
	if !p.Features.admits(correlation(features, p.Features.Mean)) || !p.Deviations.admits(correlation(scratch, p.Deviations.Mean)) {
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

// correlation is Pearson's, and zero where that is undefined.
func correlation(x, y []float32) float64 {
	var sumX, sumY float64
	for from := 0; from < len(x); from += len(ones) {
		n := min(len(ones), len(x)-from)
		sumX += float64(kernel.Dot(x[from:from+n], ones[:n]))
		sumY += float64(kernel.Dot(y[from:from+n], ones[:n]))
	}
	n, squaresX, squaresY := float64(len(x)), float64(kernel.Dot(x, x)), float64(kernel.Dot(y, y))
	spreadX, spreadY := squaresX-sumX*sumX/n, squaresY-sumY*sumY/n
	if spreadX <= 1e-5*squaresX || spreadY <= 1e-5*squaresY {
		return 0 // constant, but for rounding
	}
	return (float64(kernel.Dot(x, y)) - sumX*sumY/n) / math.Sqrt(spreadX*spreadY)
}

// ones makes a sum a dot product.
var ones = slices.Repeat([]float32{1}, 1024)
