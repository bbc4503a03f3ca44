package trainer

import (
	"context"
	"errors"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// MinGroupSize is the fewest subjects of each group that can be fitted.
const MinGroupSize = 5

// ErrTooFew refuses a cohort with less than that.
var ErrTooFew = errors.New("too few to train on")

// A trainingSet is all that a model may learn from.
type trainingSet struct {
	Options
	noise    *blur.Noise
	atlas    *connectome.Atlas
	recipe   *connectome.Recipe
	members  []cohort.Member
	features kernel.Matrix
	examples []nn.Example
	// gram has the features' dot products, or no rows if they are not yet known.
	gram kernel.Matrix
	// correlations is the blurred mean of the scans, or nil.
	correlations []float64
}

// input returns the centre and scale of the examples' features, with the centre blurred.
func (t *trainingSet) input() nn.Input {
	input := nn.FitInput(t.recipe.Regions, t.examples)
	t.noise.Mean("mean features", input.Centre, blur.SpreadOf(t.features, input.Centre), t.features.Rows)
	return input
}

// A classifier gives each row of features a margin: the greater, the closer to the case group.
type classifier interface {
	Margins(features kernel.Matrix) []float64
}

// A fitResult is what a model makes of a training set.
type fitResult struct {
	classifier classifier
	// heldOut holds margins of subjects that had no part in setting the weights.
	heldOut, heldOutTargets []float64
	History
}

// A History tells how a model was arrived at.
type History struct {
	// Curve is empty unless the model was trained by epochs from scratch.
	Curve []Epoch
	// Candidates are the settings that were tried inside the training fold.
	Candidates []Candidate
}

// An Epoch holds the scores on the training subjects and on those held out from them.
type Epoch struct {
	Training, Validation nn.Score
}

// A Candidate is one setting of a model.
type Candidate struct {
	Name string
	// AUC is from cross-validation inside the training fold.
	AUC float64
	// Weight is its share of the final model.
	Weight float64
}

// A fittedModel is ready to score scans that it has not seen.
type fittedModel struct {
	Recipe      *connectome.Recipe
	Calibration modelpack.Calibration
	History

	classifier classifier
	// training holds the features that were fitted to.
	training kernel.Matrix
	noise    *blur.Noise
	// correlations is the blurred mean of the training scans, for a pack. It is nil if they were vectors.
	correlations []float64
}

// fit learns a model, with its feature recipe and its calibration. It is given
// room for the features, which the result keeps, and their Gram matrix if that is known.
func fit(ctx context.Context, c *cohort.Cohort, o Options, features, gram kernel.Matrix) (*fittedModel, error) {
	t, err := newTrainingSet(ctx, c, o, features, gram)
	if err != nil {
		return nil, err
	}
	o.report(0.2)
	t.Options = o.within(0.2, 1)
	return t.fit(ctx)
}

// newTrainingSet fits the feature recipe, and fills in the features.
func newTrainingSet(ctx context.Context, c *cohort.Cohort, o Options, features, gram kernel.Matrix) (*trainingSet, error) {
	if who := Describe(c); min(who.Cases, who.Subjects-who.Cases) < MinGroupSize {
		return nil, fmt.Errorf("%d %s and %d %s subjects are %w: each fold needs %d of each",
			who.Cases, c.Target, who.Subjects-who.Cases, c.Target.Controls(), ErrTooFew, MinGroupSize)
	}
	var noise *blur.Noise // a baseline is never released
	if o.Model.Network != nil && !o.Public {
		noise = blur.For(c.Members)
	}
	recipe, correlations, err := fitRecipe(ctx, c, noise, o.inFold)
	if err != nil {
		return nil, err
	}
	if err := embed(ctx, features, recipe, c.Members); err != nil {
		return nil, err
	}
	return &trainingSet{o, noise, c.Atlas, recipe, c.Members, features, Examples(features, c.Members), gram, correlations}, nil
}

// fit learns the model and its calibration.
func (t *trainingSet) fit(ctx context.Context) (*fittedModel, error) {
	result, err := t.Model.learn(ctx, t)
	if err != nil {
		return nil, err
	}
	t.report(1)
	return &fittedModel{t.recipe, Calibrate(result.heldOut, result.heldOutTargets), result.History, result.classifier, t.features, t.noise, t.correlations}, nil
}

func (f *fittedModel) calibrated(margins []float64) []float64 {
	for i, margin := range margins {
		margins[i] = f.Calibration.Probability(margin)
	}
	return margins
}

// network returns the int8 network, or nil if the model was not trained for it.
func (f *fittedModel) network() *network.Network {
	if trained, ok := f.classifier.(*trainedNet); ok {
		return trained.int8
	}
	return nil
}
