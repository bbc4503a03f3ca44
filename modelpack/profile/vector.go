package profile

import (
	"fmt"
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A VectorChecker compares feature vectors with a profile.
type VectorChecker struct {
	profile *Profile
	// patterns has the features' means as x and their deviations as y, so that a vector takes one pass.
	patterns kernel.Moments
}

// NewVectorChecker returns a VectorChecker for the profile as it now is.
func (p *Profile) NewVectorChecker() *VectorChecker {
	return &VectorChecker{p, kernel.SumMoments(p.Features.Mean, p.Deviations.Mean)}
}

// Check refuses a feature vector that was probably made in another way.
func (c *VectorChecker) Check(features []float32) error {
	const unlike, remedy = "does not resemble this pack's feature vectors", "give the scan itself, or make the vector with boldbox features"
	p, own := c.profile, c.patterns
	d := kernel.SumDeviations(features, p.Features.Mean, p.Deviations.Mean)
	if gap := logMean(d.A, len(features)) - p.Size; !(math.Abs(gap) <= sizeReach*max(p.SizeSpread, leastSizeSpread)) {
		return fmt.Errorf("%s (it varies %.2g times as much), so another recipe or reference made it: %s", unlike, math.Exp(gap), remedy)
	}
	// Each feature is its mean plus its deviation.
	withMean := kernel.Moments{X: own.X + d.D, Y: own.X, XX: own.XX + 2*d.DCentre + d.AA, YY: own.XX, XY: own.XX + d.DCentre}
	withDeviations := kernel.Moments{X: d.A, Y: own.Y, XX: d.AA, YY: own.YY, XY: d.AY}
	if !p.Features.admits(pearson(withMean, len(features))) || !p.Deviations.admits(pearson(withDeviations, len(features))) {
		return fmt.Errorf("%s: it may be in another triangle order, or from another atlas, recipe or reference; %s", unlike, remedy)
	}
	if patternless := p.Features.Typical == 0 && p.Deviations.Typical == 0; patternless && inUpperOrder(features) {
		return fmt.Errorf("%s: it is in upper-triangle order, and the lower triangle by rows is needed; %s", unlike, remedy)
	}
	return nil
}
