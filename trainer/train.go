package trainer

import (
	"context"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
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
	room, release := roomForFeatures(c)
	defer release()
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
		Profile:     fitted.profile(c.Members),
		Preparation: c.Preparation,
		Public:      o.Public,
		Cohort:      describeBlurred(c, fitted.noise),
		Record:      fitted.noise.Record(measured.Record()),
	}, evaluation, nil
}
