package learn

import (
	"errors"
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
)

// This file is the coordinator's side of differential privacy.

// privateRounds is few, since the noise grows with the rounds.
const privateRounds = 3

// Private is the state that only a run under differential privacy has. One of version 0 has none.
type Private struct {
	Subspace *Subspace
	// Counted sums the rounds' noisy counts of controls and cases.
	Counted [2]float64
	// Scale is about how widely the margins are spread.
	Scale float64
}

var errNotPublic = errors.New("differential privacy needs a reference that was trained with --public, " +
	"since the new pack carries its means and weights: train one on public scans")

// startPrivate starts from the public pack's weights, if they are for the same network and target.
func (r *Run) startPrivate() error {
	public := r.Plan.Public
	if !public.Public {
		return errNotPublic
	}
	if *r.Plan.Momentum != 0 {
		return errors.New("differential privacy takes no --momentum, which would pile up the noise")
	}
	separation := 0.8
	if public.Model == r.Plan.Model && public.Target.Is(r.Plan.Target) && public.Calibration.Slope > 0 {
		r.Input, r.State = dequantise(public.Network)
		calibrateWeights(r.State.Parameters, public.Calibration)
		separation = max(separation, separationAt(min(public.Record.AUC, 0.99)))
	}
	subspace, err := newSubspace(r.Recipe.Regions, r.Profile.Correlations.Mean, r.Directions)
	// Calibrated margins have the separation as their deviation in each group.
	r.Private = &Private{Subspace: subspace, Scale: separation * math.Hypot(1, separation/2)}
	return err
}

// privateQuestion returns the question that takes another's place.
func (r *Run) privateQuestion(q Question) Question {
	switch {
	case r.Private != nil && q == AskUpdate:
		return AskPrivateUpdate
	case r.Private != nil && q == AskMargins:
		return AskPrivateMargins
	}
	return q
}

func (r *Run) fillPrivateUpdate(t *Task) {
	t.Input, t.State, t.Subspace = r.Input, r.State, r.Private.Subspace
}

func (r *Run) fillPrivateMargins(t *Task) {
	t.Input, t.State, t.Histogram = r.Input, r.State, Histogram{Bins: coarseBins, Scale: r.Private.Scale}
}

// noteSurplus allows for the sites beyond the quorum, each of which has added a share of the noise.
func (t *Task) noteSurplus(sites Summer, summed int) {
	if summer, has := sites.(interface{ Quorum() int }); has && summer.Quorum() > 0 {
		t.surplus = max(float64(summed)/float64(summer.Quorum())-1, 0)
	}
}

// summedDeviation is that of the noise which a task's sum has.
func (t *Task) summedDeviation() float64 {
	return t.Noise * balancedSensitivity(t) * math.Sqrt(1+t.surplus)
}

func (r *Run) applyPrivateUpdate(t *Task, sum []float64) error {
	private, rounds := *r.Private, float64(t.Local.Round+1)
	var groups [2]float64
	for i := range groups {
		private.Counted[i] += sum[i] / countLength
		groups[i] = max(private.Counted[i]/rounds, 1)
	}
	step := make([]float32, len(sum[2:]))
	kernel.ToSingles(step, sum[2:])
	kernel.Scale(step, float32(r.privateRate(t, groups[0]+groups[1])))
	change, weights := private.Subspace.lift(step), slices.Clone(r.State.Parameters)
	kernel.Axpy(weights[:len(change)], -0.5, change)
	kernel.Axpy(weights[len(change):][:len(change)], 0.5, change)
	if !finite(weights) {
		return nn.ErrDiverged
	}
	r.State.Parameters, r.Private = weights, &private
	tens := func(count float64) int { return 10 * max(whole(count/10), 1) }
	r.Cohort.Subjects, r.Cohort.Cases, r.Cohort.Approximate = tens(groups[0])+tens(groups[1]), tens(groups[1]), true
	return nil
}

// privateRate falls as the noise grows beside the subjects' own scatter, so a
// small budget leaves the public weights almost as they are. The two constants
// were chosen on AAL and CC400.
func (r *Run) privateRate(t *Task, subjects float64) float64 {
	const fullRate, caution = 0.55, 0.22
	subspace, rounds := r.Private.Subspace, float64(r.Plan.Rounds)
	size, variance := float64(subspace.size()), math.Pow(t.summedDeviation(), 2)/rounds
	// The leading modes vary more than the rest, by about the ratio of regions to modes.
	length := r.Input.Spread() * math.Sqrt(size*float64(t.Regions)/float64(subspace.Modes))
	return fullRate / (max(1, subjects/size) + caution*size*variance/subjects) / rounds / length
}

func (r *Run) applyPrivateMargins(t *Task, sum []float64) error {
	r.Calibration, r.Record = t.Histogram.estimate(sum, t.summedDeviation())
	r.Record.Method = heldOutMethod + ", and estimated from counts with noise (" + r.Plan.Privacy.String() + ")"
	return nil
}
