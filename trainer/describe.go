package trainer

import (
	"maps"
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Describe says exactly who is in a cohort. It counts each person once.
func Describe(c *cohort.Cohort) modelpack.Cohort { return describeBlurred(c, nil) }

func describeBlurred(c *cohort.Cohort, noise *blur.Noise) modelpack.Cohort {
	who := modelpack.Cohort{Simulated: c.Simulated, Usual: c.UsualLength()}
	var ages, lengths []int
	sites, seen := map[string]int{}, map[string]bool{}
	for _, member := range c.Members {
		if member.TimePoints > 0 {
			lengths = append(lengths, member.TimePoints)
		}
		if !math.IsNaN(member.Age) {
			ages = append(ages, int(member.Age))
		}
		if seen[member.Group] {
			continue
		}
		seen[member.Group] = true
		who.Subjects++
		sites[member.Site]++
		if member.Case {
			who.Cases++
		}
		switch member.Sex {
		case "female":
			who.Female++
		case "male":
			who.Male++
		}
	}
	delete(sites, "")
	for _, name := range slices.Sorted(maps.Keys(sites)) {
		who.Sites = append(who.Sites, modelpack.Site{Name: name, Subjects: sites[name]})
	}
	who.Ages, who.TimePoints = noise.Range("ages", ages, 5), noise.Range("lengths", lengths, 1)
	return noise.Cohort(who)
}

// profile says what the training data looked like, with every mean blurred.
func (f *fittedModel) profile(members []cohort.Member) *profile.Profile {
	p, sample := new(profile.Profile), Sample(f.training, members)
	var spread blur.Spread
	for pass := range profile.Passes {
		// Each pass builds on the blurred means, so that its limits suit them.
		switch p.Absorb(pass, p.Measure(pass, sample)); pass {
		case 0:
			kernel.ToSingles(p.Correlations.Mean[:len(f.correlations)], f.correlations)
			spread = blur.SpreadOf(f.training, p.Features.Mean)
			f.noise.Mean("mean features", p.Features.Mean, spread, p.Scans)
		case 1:
			f.noise.Mean("mean deviations", p.Deviations.Mean, spread, p.Scans)
		}
	}
	f.noise.ProfileCounts(p)
	return p
}
