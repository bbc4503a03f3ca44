package learn

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer"
)

// network builds the task's network in the task's state.
func (t *Task) network() (*nn.Net, error) { return t.networkIn(t.State) }

func (t *Task) networkIn(state nn.State) (*nn.Net, error) {
	model, err := trainer.FindModel(t.Model)
	if err != nil || model.Network == nil {
		return nil, fmt.Errorf("it knows no network called %.40q", t.Model)
	}
	return nn.FromState(*model.Network, t.Input, state)
}

func (t *Task) arithmetic() nn.Arithmetic { return nn.Arithmetic(t.Local.Quantised) }

func updateLength(t *Task) int { return updateHeader + len(t.State.Parameters) + len(t.State.Ranges) }

// clipLength is that of the gradient of a typical subject of whom the model is unsure.
func clipLength(t *Task) float64 { return math.Sqrt((squaredLength(t.Input) + 1) / 2) }

// A subject adds a clipped gradient, and one to the count.
func updateSensitivity(t *Task) float64 { return math.Hypot(clipLength(t), 1) }

// update trains for one round.
func (s *Site) update(ctx context.Context, t *Task) ([]float64, error) {
	net, err := t.network()
	if err != nil {
		return nil, err
	}
	training, held := s.examples(t)
	answer := make([]float64, updateLength(t))
	if t.Noise != 0 {
		return answer, s.clippedDescent(ctx, answer, net, t, training)
	}
	addScore(answer[trainedCount:], net, t, training)
	addScore(answer[heldCount:], net, t, held)
	s.blurScores(t, answer[:updateHeader])
	switch {
	case len(training) == 0:
	case t.Local.Epochs == 0 && t.Version == 0:
		err = s.descent(ctx, answer[updateHeader:], net, t, training, 1)
	case t.Local.Epochs == 0:
		var descent []float64
		if descent, err = s.boundedDescent(ctx, net, t, training); err == nil {
			s.blurDescents(t, [][]float64{descent})
			copy(answer[updateHeader:], bothOutputs(descent))
		}
	default:
		err = s.localEpochs(ctx, answer[updateHeader:], net, t, training)
	}
	return answer, err
}

// addScore adds the count, loss and hits of the model as it arrived.
func addScore(sums []float64, net *nn.Net, t *Task, examples []nn.Example) {
	if len(examples) == 0 {
		return
	}
	count, score := float64(len(examples)), nn.ScoreMargins(net.Margins(examples, t.arithmetic()), examples)
	floats.Add(sums[:3], []float64{count, count * score.Loss, count * score.Accuracy})
}

// localEpochs is FedAvg's local training: the change, times the number of examples.
func (s *Site) localEpochs(ctx context.Context, change []float64, net *nn.Net, t *Task, examples []nn.Example) error {
	local := nn.NewTrainer(net, float32(t.Local.Rate), t.Local.BatchSize, s.seed(t)+uint64(t.Local.Round))
	if t.Local.Proximal > 0 {
		local.Pull, local.Anchor = float32(t.Local.Proximal), t.State.Parameters
	}
	if t.Version > 0 {
		even := byGroup(examples).withShare(0.5, s.seed(t)+uint64(t.Local.Round))
		if examples = slices.Concat(even[0], even[1]); len(examples) == 0 {
			return nil
		}
	}
	for range t.Local.Epochs {
		if err := s.yield(ctx); err != nil {
			return err
		}
		if _, err := local.Epoch(ctx, examples, t.arithmetic()); err != nil {
			return err
		}
	}
	count := float64(len(examples))
	for i, after := range net.Parameters {
		change[i] = count * float64(after-t.State.Parameters[i])
	}
	for i, after := range net.Ranges {
		change[len(net.Parameters)+i] = count * float64(after-t.State.Ranges[i])
	}
	s.blurChange(t, change, net, len(examples))
	return nil
}

// descent is FedAvg with one step over all of a site's subjects. The average
// of those is the pooled step, however much the sites differ.
func (s *Site) descent(ctx context.Context, change []float64, net *nn.Net, t *Task, examples []nn.Example, weight float64) error {
	gradient := make([]float32, len(net.Parameters))
	for batch := range slices.Chunk(examples, 64) {
		if err := s.yield(ctx); err != nil {
			return err
		}
		net.Gradient(gradient, batch, t.arithmetic())
		for i, slope := range gradient {
			change[i] -= weight * float64(len(batch)) * float64(slope)
		}
	}
	return nil
}

// clippedDescent bounds each subject's share of the step, and shares no scores.
// It cannot balance the groups, since one subject would then change everyone's weight.
func (s *Site) clippedDescent(ctx context.Context, answer []float64, net *nn.Net, t *Task, examples []nn.Example) error {
	own := make([]float64, len(net.Parameters))
	for i := range examples {
		clear(own)
		if err := s.descent(ctx, own, net, t, examples[i:i+1], 1); err != nil {
			return err
		}
		privacy.Clip(own, clipLength(t))
		floats.Add(answer[updateHeader:], own)
	}
	answer[trainedCount] = float64(len(examples))
	return nil
}

// squaredLength is that of a typical centred feature vector.
func squaredLength(input nn.Input) float64 {
	return input.Spread() * input.Spread() * float64(len(input.Centre))
}

// margins counts the held-out controls and then the cases in each bin.
func (s *Site) margins(_ context.Context, t *Task) ([]float64, error) {
	var tested groups[float64]
	for _, p := range s.parts(t) {
		net, err := t.networkIn(p.state)
		if err != nil {
			return nil, err
		}
		quantised, err := net.Export()
		if err != nil {
			return nil, err
		}
		for i, margin := range trainer.Int8Margins(quantised, p.held) {
			group := int(p.held[i].Target)
			tested[group] = append(tested[group], margin)
		}
	}
	return t.Histogram.count(s, t, tested), s.checkHeldOut(t, tested)
}
