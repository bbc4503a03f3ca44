package trainer

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

// recordFolds is the cross-validation behind a pack's own figures.
const recordFolds = 5

// Train cross-validates a network, fits it to the whole cohort, and returns the
// pack, which still needs a serial and a signature.
func Train(ctx context.Context, c *cohort.Cohort, o Options) (*modelpack.Pack, *Evaluation, error) {
	if err := o.Model.Packable(); err != nil {
		return nil, nil, err
	}
	o.Precision = Int8
	if err := CheckSites(c); err != nil && !o.Force {
		return nil, nil, err
	}
	plan, err := split.ForNewSite(c.Members, recordFolds, MinGroupSize, o.Seed)
	if err != nil {
		return nil, nil, err
	}
	const evaluating = recordFolds / (recordFolds + 1.25)
	room := featureRows(len(c.Members), c)
	evaluation, err := evaluate(ctx, c, plan, o.within(0, evaluating), room)
	if err != nil {
		return nil, nil, err
	}
	fitted, err := fit(ctx, c, o.within(evaluating, 1), room, kernel.Matrix{})
	if err != nil {
		return nil, nil, err
	}
	measured := evaluation.Comparable()
	if plan.BySite && !o.Model.Linear() {
		// A deep network is calibrated on people from its own sites, where it is surer than it should be elsewhere.
		fitted.Calibration = recalibrate(fitted.Calibration, measured.Predictions)
	}
	return &modelpack.Pack{
		Name:        c.Target.PackName(o.Model.Name, c.Atlas.Name),
		Model:       o.Model.Name,
		Target:      c.Target,
		Atlas:       c.Atlas,
		Recipe:      fitted.Recipe,
		Network:     fitted.network(),
		Calibration: fitted.Calibration,
		Profile:     profile.Learn(Sample(fitted.training, c.Members)),
		Preparation: c.Preparation,
		Cohort:      Describe(c),
		Record:      measured.Record(),
	}, evaluation, nil
}

// Describe says who is in a cohort. It counts each person once.
func Describe(c *cohort.Cohort) modelpack.Cohort {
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
	who.Ages, who.TimePoints = rangeOf(ages), rangeOf(lengths)
	return who
}

func rangeOf(values []int) modelpack.Range {
	if len(values) == 0 {
		return modelpack.Range{}
	}
	return modelpack.Range{Min: slices.Min(values), Max: slices.Max(values)}
}
