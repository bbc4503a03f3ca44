package blur

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// MinSiteSize is the fewest people at a site that a pack may name, or that may take part in a sum.
const MinSiteSize = 10

// CountDeviation is that of the noise on a count of people. Two counts then
// tell which group gained a person little better than a coin does.
const CountDeviation = 2

func count(random *rand.Rand, exact, least int) int {
	return max(exact+int(math.Round(CountDeviation*random.NormFloat64())), least)
}

// Cohort blurs the counts, and leaves out the sites that are small.
func (n *Noise) Cohort(c modelpack.Cohort) modelpack.Cohort {
	if n == nil {
		return c
	}
	random, exact := n.random("cohort"), c
	c.Approximate, c.Sites = true, nil
	c.Cases = count(random, exact.Cases, 1)
	c.Subjects = c.Cases + count(random, exact.Subjects-exact.Cases, 1)
	if known := exact.Female + exact.Male; known > 0 {
		// Those of unknown sex keep their share, so that a complete table stays complete.
		known = int(math.Round(float64(known*c.Subjects) / float64(exact.Subjects)))
		c.Female = min(count(random, exact.Female*known/(exact.Female+exact.Male), 0), known)
		c.Male = known - c.Female
	}
	for _, site := range exact.Sites {
		// Noise decides near the limit, or a name's first appearance would give a new patient's clinic.
		subjects := count(n.random("site "+site.Name), site.Subjects, 0)
		if site.Subjects >= MinSiteSize && subjects >= MinSiteSize+CountDeviation {
			c.Sites = append(c.Sites, modelpack.Site{Name: site.Name, Subjects: subjects})
		}
	}
	return c
}

// Range returns the range of the values, leaving out a secret few at each end so
// that no one person sets it, and widened to multiples of step.
func (n *Noise) Range(purpose string, values []int, step int) modelpack.Range {
	if len(values) == 0 {
		return modelpack.Range{}
	}
	sorted := slices.Sorted(slices.Values(values))
	if n == nil {
		return modelpack.Range{Min: sorted[0], Max: sorted[len(sorted)-1]}
	}
	random := n.random(purpose)
	skip := func() int { return min(2+random.IntN(3), (len(sorted)-1)/2) }
	low, high := sorted[skip()], sorted[len(sorted)-1-skip()]
	return modelpack.Range{Min: low / step * step, Max: (high + step - 1) / step * step}
}

// Record blurs the tallies, and the figures from whose digits the exact counts would follow.
func (n *Noise) Record(r modelpack.Record) modelpack.Record {
	tested := r.Calls.All()
	if n == nil || tested.Total() == 0 {
		return r
	}
	random := n.random("record")
	for _, tally := range []*modelpack.Tally{&r.Calls.Case, &r.Calls.Control, &r.Calls.Inconclusive} {
		if tally.Total() > 0 {
			tally.Cases, tally.Controls = count(random, tally.Cases, 0), count(random, tally.Controls, 0)
		}
	}
	// A figure moves by up to half of what one person changes it by. An interval only widens.
	step := 1 / float64(tested.Total())
	shifted := func(figure, by float64) float64 { return min(max(math.Round(1000*(figure+by))/1000, 0), 1) }
	for _, figure := range []*float64{&r.Accuracy, &r.Sensitivity, &r.Specificity, &r.AUC, &r.CalibrationError} {
		*figure = shifted(*figure, step*(random.Float64()-0.5))
	}
	for _, interval := range []*[2]float64{&r.AccuracyInterval, &r.AUCInterval} {
		*interval = [2]float64{shifted(interval[0], -0.0005-step*random.Float64()/2), shifted(interval[1], 0.0005+step*random.Float64()/2)}
	}
	return r
}

// ProfileCounts blurs a profile's count of scans, and the shares from whose digits that would follow.
func (n *Noise) ProfileCounts(p *profile.Profile) {
	if n == nil {
		return
	}
	p.Scans = count(n.random("scans"), p.Scans, 2)
	p.FilteredShare, p.UnfilteredShare = math.Round(10*p.FilteredShare)/10, math.Round(10*p.UnfilteredShare)/10
}
