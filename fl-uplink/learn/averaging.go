package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// This file serves someone else's server, which sees each site's weights and
// only averages them. The site then does the coordinator's arithmetic itself.

// From returns the plan with a pack's network, target and reference.
func (p Plan) From(pack *modelpack.Pack) Plan {
	p.Model, p.Target, p.Public, p.Preparation = pack.Model, pack.Target, pack, cmp.Or(p.Preparation, pack.Preparation)
	return p
}

// Resume returns a run that goes on from a pack's weights, with no momentum.
func Resume(pack *modelpack.Pack, plan Plan) (*Run, error) {
	plan.Momentum = new(0.0)
	r, err := newRun(plan.From(pack), false)
	if err != nil {
		return nil, err
	}
	r.Input, r.State = dequantise(pack.Network)
	if _, err := r.network(); err != nil {
		return nil, fmt.Errorf("the pack's network is not today's %s: %w", pack.Model, err)
	}
	if linear(r.Plan.Model) && pack.Calibration.Slope > 0 {
		calibrateWeights(r.State.Parameters, pack.Calibration)
	}
	return r, nil
}

// Weights returns the model as one vector: its parameters, and then its ranges.
func (r *Run) Weights() []float32 { return slices.Concat(r.State.Parameters, r.State.Ranges) }

// A template is what stays the same from round to round.
type template struct {
	Task       Task
	Curvature  float64
	Directions Directions `cbor:",omitempty"`
	Ranges     uint16     // how many of the weights are ranges
}

// Template returns all that a site needs besides the weights.
func (r *Run) Template() ([]byte, error) {
	steps := r.steps()
	task := r.complete(steps[slices.IndexFunc(steps, func(s step) bool { return s.task.Question == AskUpdate })].task)
	task.State = nn.State{}
	return cbor.Marshal(&template{*task, r.Curvature, r.Directions, uint16(len(r.State.Ranges))})
}

// decodeTemplate reads a template, and puts the weights into its task.
func decodeTemplate(encoded []byte, weights []float32) (*template, error) {
	t := new(template)
	if err := decoding.Unmarshal(encoded, t); err != nil {
		return nil, errMalformed
	}
	split := max(len(weights)-int(t.Ranges), 0)
	t.Task.State = nn.State{Parameters: weights[:split], Ranges: weights[split:]}
	return t, nil
}

// A Request is one round's message from an averaging server.
type Request struct {
	Template []byte
	Weights  []float32
	// Round counts from zero.
	Round int
	// Sites is how many are averaged. They share the linear network's penalty.
	Sites    int
	Proximal float64
	// Replies is the site's own choice: how many its privacy budget is spread over.
	Replies int
}

// Ledger returns that of the site's policy. With one, [Site.Improve] and
// [Site.CountMargins] add all of the noise themselves, whatever the server asks.
func (s *Site) Ledger() *privacy.Ledger { return s.policy.Ledger }

// Simulated reports whether any of the site's scans is.
func (s *Site) Simulated() bool { return trainer.Describe(s.cohort).Simulated }

// prepare checks a request before any budget is spent on it.
func (s *Site) prepare(request Request, question Question) (*template, error) {
	filled, err := decodeTemplate(request.Template, request.Weights)
	if err != nil {
		return nil, err
	}
	t := &filled.Task
	t.Question, t.Histogram, t.Noise, t.Folds, t.CaseShare = question, fineHistogram, 0, nil, 0
	t.Local.Round, t.Local.Proximal, t.Local.Quantised = request.Round, request.Proximal, request.Round > 0
	if ledger := s.policy.Ledger; ledger != nil {
		t.Noise = ledger.Budget.Noise(request.Replies)
	}
	if err := s.admit(t); err != nil {
		return nil, err
	}
	if _, err := t.network(); err != nil {
		return nil, err
	}
	switch {
	case t.Noise != 0 && (!linear(t.Model) || t.Local.Epochs > 0):
		return nil, errors.New("it adds noise, which needs the compact network and one step a round: the noise would drown a deep network")
	case !linear(t.Model) && t.Local.Epochs == 0,
		slices.ContainsFunc(filled.Directions, func(d packed.Slice[float32]) bool { return len(d) != t.edges() || !finite(d) }):
		return nil, errMalformed
	}
	return filled, nil
}

// Improve returns the site's own next weights. Their average over the sites,
// weighted by examples, is what [Run.Step] makes of the sum of their answers.
func (s *Site) Improve(ctx context.Context, request Request) (weights []float32, examples int, err error) {
	filled, err := s.prepare(request, AskUpdate)
	if err != nil {
		return nil, 0, err
	}
	t := &filled.Task
	answer, err := s.Answer(ctx, t, 1)
	if err != nil {
		return nil, 0, err
	}
	// Noise can take the count below one. It cancels in the average, whatever it is.
	examples, change := max(whole(answer[trainedCount]), 1), answer[updateHeader:]
	floats.Scale(1/float64(examples), change)
	if t.Local.Epochs == 0 {
		own := Run{Input: t.Input, Curvature: filled.Curvature, Directions: filled.Directions}
		own.gradientStep(change, t.State, float64(examples)*float64(max(request.Sites, 1)))
	}
	weights = slices.Clone(request.Weights)
	for i := range weights {
		weights[i] += float32(change[i])
	}
	if !finite(weights) {
		return nil, 0, nn.ErrDiverged
	}
	return weights, examples, nil
}

// CountMargins returns the histogram of the site's held-out subjects. A noisy
// one has few bins, and is spread out so that it can be added to the others.
func (s *Site) CountMargins(ctx context.Context, request Request) (counts []float64, examples int, err error) {
	filled, err := s.prepare(request, AskMargins)
	if err != nil {
		return nil, 0, err
	}
	t := &filled.Task
	if t.Noise != 0 {
		t.Histogram = coarseHistogram(t.Input, t.State)
	}
	answer, err := s.Answer(ctx, t, 1)
	if err != nil {
		return nil, 0, err
	}
	counts = make([]float64, 2*fineHistogram.Bins)
	for i, count := range answer {
		group, margin := i/t.Histogram.Bins, t.Histogram.middle(i%t.Histogram.Bins)
		counts[group*fineHistogram.Bins+fineHistogram.bin(margin)] += count
	}
	return counts, max(whole(floats.Sum(counts)), 1), nil
}

// An Outcome is what an averaging server ends with.
type Outcome struct {
	Template []byte
	Weights  []float32
	// Margins and Trained are sums of what CountMargins and Improve returned.
	Margins           []float64
	Trained           int
	Sites             string
	Noised, Simulated bool
}

// Finish ends a resumed run with an outcome, and returns its pack.
func (r *Run) Finish(o Outcome) (*modelpack.Pack, error) {
	filled, err := decodeTemplate(o.Template, o.Weights)
	if err != nil {
		return nil, err
	}
	switch t := filled.Task; {
	case t.Recipe.Validate() != nil || t.Recipe.Fingerprint() != r.Recipe.Fingerprint() || t.Model != r.Plan.Model || t.Target != r.Plan.Target ||
		t.Input.Scale != r.Input.Scale || !slices.Equal(t.Input.Centre, r.Input.Centre):
		return nil, errors.New("it was started from another pack")
	case !finite(o.Weights):
		return nil, errors.New("the weights hold a NaN or an infinity")
	case len(o.Margins) != 2*fineHistogram.Bins:
		return nil, fmt.Errorf("it has %d counts of margins, not %d", len(o.Margins), 2*fineHistogram.Bins)
	}
	method := heldOutMethod
	if o.Noised {
		method += " and counted with noise"
	}
	if r.Calibration, r.Record, err = fineHistogram.calibrate(o.Margins, method); err != nil {
		return nil, err
	}
	// Only the held-out subjects' groups are known.
	tested := r.Record.Calls.All()
	held, share := max(floats.Sum(o.Margins), 1), float64(tested.Cases)/float64(tested.Total())
	c := &r.Cohort
	c.Subjects, c.Simulated = o.Trained+whole(held), c.Simulated || o.Simulated
	c.Cases, c.Sites = whole(share*float64(c.Subjects)), []modelpack.Site{{Name: o.Sites}}
	r.State, r.Steps = filled.Task.State, len(r.steps())
	return r.Pack()
}
