package profile

import (
	"errors"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

const (
	// A smaller atlas or cohort, or scans that are less alike, tell nothing of order.
	fewestRegions, fewestScans, leastTypical = 32, 12, 0.2
	// A scan that fits the direct links under this share as well as the training mean does is looked at closely.
	doubtfulFit = 0.41
	// These are shares of the regions that resemble their own place in the atlas more than any other.
	// About half do in a real scan, and fewer on an atlas of more than usualRegions.
	fewInPlace, hardlyAnyInPlace, usualRegions = 0.25, 0.07, 200
	// Exchanging regions must improve the fit by this factor to show another order.
	clearGain = 1.3
	// A small cohort's direct links are mostly noise. They count against a scan only if
	// its likeness to the mean is also under this share of the typical.
	smallCohort, lowLikeness = 50, 0.55
)

// A Checker compares scans' correlations with a profile, on one goroutine.
type Checker struct {
	profile *Profile
	regions int
	*layout // nil if order cannot be judged

	scratch       []float32
	scan, matches kernel.Matrix // made for the first doubtful scan
}

// NewChecker returns a Checker for scans on the profile's atlas.
func (p *Profile) NewChecker(atlas *connectome.Atlas) *Checker {
	c := &Checker{profile: p, regions: len(atlas.Regions)}
	if c.regions >= fewestRegions && p.Scans >= fewestScans && p.Correlations.Typical >= leastTypical {
		c.layout, c.scratch = sharedLayout(atlas, p.Scans, p.Correlations.Mean), make([]float32, len(p.Correlations.Mean))
	}
	return c
}

// Check refuses a scan's Pearson correlations if they are not a brain's on this
// atlas, in its order. Otherwise it says how they differ from the training scans'.
func (c *Checker) Check(correlations []float32, q connectome.Quality) (Differences, error) {
	moments := kernel.SumMoments(correlations, c.profile.Correlations.Mean)
	likeness := pearson(moments, len(correlations))
	if err := c.profile.checkLikeness(likeness); err != nil {
		return 0, err
	}
	if cause := c.otherOrder(correlations, likeness); cause != "" {
		return 0, errors.New("its regions are in another order than the atlas's: " + cause)
	}
	return c.profile.differences(moments, q), nil
}

// otherOrder returns the likely cause, if the regions are out of order.
func (c *Checker) otherOrder(correlations []float32, likeness float64) (cause string) {
	if c.layout == nil {
		return ""
	}
	doubtful := correlation(correlations, c.links) < doubtfulFit*c.meanFit
	var best float32
	for i := range c.rivals {
		if r := &c.rivals[i]; r.subtle || doubtful {
			if advantage := r.advantage(correlations, c.scratch); advantage > best {
				best, cause = advantage, r.cause
			}
		}
	}
	if cause != "" || !doubtful {
		return cause
	}
	if small := c.profile.Scans < max(c.regions/2, smallCohort); small && likeness > lowLikeness*c.profile.Correlations.Typical {
		return ""
	}
	inPlace := c.match(correlations) * max(1, float64(c.regions)/usualRegions)
	if inPlace < hardlyAnyInPlace || inPlace < fewInPlace && c.exchangesHelp() {
		return "it may be from another edition of the atlas, sorted by name or network, or badly aligned"
	}
	return ""
}

// match compares each of the scan's regions with each place in the atlas, by
// their links. It returns the share of regions that match their own place best.
func (c *Checker) match(correlations []float32) float64 {
	n := c.regions
	if c.scan.Data == nil {
		c.scan, c.matches = kernel.NewMatrix(n, n, nil), kernel.NewMatrix(n, n, nil)
	}
	network.Unfold(c.scan.Data, correlations, 0, n)
	// How strongly a region goes with all the others depends on the global signal, and not on its place.
	levels, level := c.scratch[:n], float32(0)
	clear(levels)
	for i := range n {
		kernel.Axpy(levels, 1/float32(n-1), c.scan.Row(i))
	}
	for _, own := range levels {
		level += own / float32(n)
	}
	for i, own := range levels {
		row := c.scan.Row(i)
		for j, other := range levels {
			row[j] += level - own - other
		}
		row[i] = 0
	}
	kernel.Mul(c.matches, c.scan, c.atlas)
	inPlace := 0
	for i := range n {
		if row := c.matches.Row(i); !slices.ContainsFunc(row, func(match float32) bool { return match > row[i] }) {
			inPlace++
		}
	}
	return float64(inPlace) / float64(n)
}

// exchangesHelp swaps one pair of the matched regions after another, and
// reports whether that makes the scan fit the atlas clearly better.
func (c *Checker) exchangesHelp() bool {
	n, matches := c.regions, c.matches
	fit := kernel.Dot(c.scan.Data, c.atlas.Data)
	enough := clearGain * fit
	for range n {
		var a, b int
		var best float32
		for i := range n {
			row, scan, atlas := matches.Row(i), c.scan.Row(i), c.atlas.Row(i)
			for j := range i {
				if gain := row[j] + matches.Row(j)[i] - row[i] - matches.Row(j)[j] + 2*scan[j]*atlas[j]; gain > best {
					a, b, best = i, j, gain
				}
			}
		}
		if fit += 2 * best; best == 0 || fit > enough {
			break
		}
		c.exchange(a, b)
	}
	return fit > enough
}

// exchange swaps two of the scan's regions, and keeps the matches up to date.
func (c *Checker) exchange(a, b int) {
	difference := c.scratch[:c.regions]
	copy(difference, c.atlas.Row(a))
	kernel.Axpy(difference, -1, c.atlas.Row(b))
	for i := range c.regions {
		row := c.scan.Row(i)
		kernel.Axpy(c.matches.Row(i), row[b]-row[a], difference)
		row[a], row[b] = row[b], row[a]
	}
	for _, m := range [...]kernel.Matrix{c.scan, c.matches} {
		for j := range c.regions {
			m.Row(a)[j], m.Row(b)[j] = m.Row(b)[j], m.Row(a)[j]
		}
	}
}
