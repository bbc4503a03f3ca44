package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer"
)

// The apply methods update a run with one sum each. They copy what they
// change, so that a failed step leaves the run as it was.

func whole(count float64) int { return int(math.Round(count)) }

func (r *Run) applyCounts(t *Task, sum []float64) error {
	c := &r.Cohort
	c.Subjects, c.Cases, c.Female, c.Male = whole(sum[subjectCount]), whole(sum[caseCount]), whole(sum[femaleCount]), whole(sum[maleCount])
	c.Simulated = c.Simulated || whole(sum[simulatedCount]) > 0
	if t.Version > 0 {
		r.Roll = rollOf(sum[rollStart:referenceHeader])
	}
	if t.Version > 0 && sum[seriesCount] >= 1 {
		// The mean stands for the median, which would take counts by length, and those would be single sites' own.
		c.Usual.TimePoints = whole(sum[volumeCount] / sum[seriesCount])
	}
	if min(c.Cases, c.Subjects-c.Cases) < trainer.MinGroupSize {
		return fmt.Errorf("%d cases and %d controls are %w", c.Cases, c.Subjects-c.Cases, trainer.ErrTooFew)
	}
	return nil
}

func (r *Run) applyReference(t *Task, sum []float64) (err error) {
	if err := r.applyCounts(t, sum); err != nil {
		return err
	}
	mean := sum[t.countsLength():]
	floats.Scale(1/sum[scanCount], mean)
	if r.Plan.Features == connectome.Pearson {
		r.Recipe = &connectome.Recipe{Method: connectome.Pearson, Regions: t.Regions}
	} else {
		r.Recipe, err = connectome.TangentAt(t.Regions, mean)
	}
	r.Profile = &profile.Profile{Scans: whole(sum[scanCount])}
	for _, value := range mean {
		r.Profile.Correlations.Mean = append(r.Profile.Correlations.Mean, float32(value))
	}
	r.Profile.Features.Mean = r.Profile.Correlations.Mean // until a pass finds otherwise
	return err
}

func (r *Run) applyProfile(t *Task, sum []float64) error {
	after := *r.Profile
	after.Absorb(t.Pass, sum)
	after.Correlations.Mean, r.Profile = r.Profile.Correlations.Mean, &after
	return nil
}

func (r *Run) applyScale(t *Task, sum []float64) error {
	scans, centre := sum[0], t.Input.Centre
	// The sites' greatest variances, averaged, bound that of the whole.
	r.start(nn.NewInput(t.Regions, centre, math.Sqrt(sum[1]/scans/float64(len(centre)))), sum[2]/scans)
	return nil
}

// penalty matches a ridge penalty of half a vector's squared length, since the
// cross-entropy curves about a fifth as much as the squared error.
const penalty = 0.2 * 0.5

func (r *Run) applyUpdate(t *Task, sum []float64) error {
	model, err := r.advance(t, Model{r.State, r.Velocity}, sum[updateHeader:], sum[trainedCount])
	if err != nil {
		return err
	}
	r.State, r.Velocity = model.State, model.Velocity
	if t.Noise != 0 {
		r.Cohort.Subjects = whole(sum[trainedCount] * holdOutShare / (holdOutShare - 1))
	} else if t.HoldOut {
		r.extendCurve(sum)
	}
	return nil
}

func (r *Run) extendCurve(sum []float64) {
	r.Curve = append(r.Curve, trainer.Epoch{Training: score(sum[trainedCount:]), Validation: score(sum[heldCount:])})
}

// advance returns a model after one round, given the change summed over count scans.
func (r *Run) advance(t *Task, m Model, change []float64, count float64) (Model, error) {
	if count < 1 {
		return m, errors.New("the sites trained on nobody")
	}
	floats.Scale(1/count, change)
	if t.Local.Epochs == 0 {
		r.gradientStep(change, m.State, count)
	}
	if t.Question == AskGradients { // ever shorter steps average the rounds' fresh noise away
		floats.Scale(1-float64(t.Local.Round)/float64(r.Plan.Rounds), change)
	}
	state := nn.State{Parameters: slices.Clone(m.State.Parameters), Ranges: slices.Clone(m.State.Ranges)}
	velocity := make([]float32, len(m.Velocity))
	for i := range velocity {
		velocity[i] = float32(*r.Plan.Momentum*float64(m.Velocity[i]) + change[i])
		state.Parameters[i] += velocity[i]
	}
	for i := range state.Ranges {
		state.Ranges[i] += float32(change[len(velocity)+i])
	}
	if !finite(state.Parameters, state.Ranges) {
		return m, nn.ErrDiverged
	}
	return Model{state, velocity}, nil
}

// gradientStep turns the linear network's mean descent into a step that is
// stable at the greatest curvature, and adds the weight decay.
func (r *Run) gradientStep(descent []float64, from nn.State, subjects float64) {
	r.Directions.removeFrom(descent)
	// A margin is the difference of two outputs, which doubles both curvatures.
	decay, rate := 2*penalty*squaredLength(r.Input)/subjects, 2/(0.5*max(r.Curvature, 1))
	for i, weight := range from.Parameters[:2*len(r.Input.Centre)] {
		descent[i] -= decay * float64(weight)
	}
	floats.Scale(min(rate, 1/decay), descent)
}

func score(sums []float64) nn.Score {
	return nn.Score{Loss: sums[1] / max(sums[0], 1), Accuracy: sums[2] / max(sums[0], 1)}
}

func (r *Run) applyMargins(t *Task, sum []float64) (err error) {
	method := r.validationMethod()
	if r.Plan.Privacy != nil {
		method += fmt.Sprintf(" and counted with noise (%v)", r.Plan.Privacy)
	}
	r.Calibration, r.Record, err = t.Histogram.calibrate(sum, method)
	if r.Plan.Privacy != nil && err == nil {
		share := floats.Sum(sum[t.Histogram.Bins:]) / floats.Sum(sum)
		r.Cohort.Cases = whole(float64(r.Cohort.Subjects) * max(0, min(share, 1)))
	}
	return err
}
