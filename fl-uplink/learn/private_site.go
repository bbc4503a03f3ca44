package learn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// This file is a site's side of differential privacy. Whether a site answers
// must not depend on any one subject, whatever the task holds.

const (
	// balanceShare of a task's budget goes on the site's own count of its groups.
	balanceShare = 0.1
	// countLength is how much of a subject's unit vector counts them.
	countLength = 0.2
	// residualLimit is the error in a probability beyond which a subject pulls no harder.
	residualLimit = 0.3
	// maxNoisedValue is within what the secure sum carries.
	maxNoisedValue = 1 << 23
)

// answerWithNoise spends the budget before it touches a scan.
func (s *Site) answerWithNoise(ctx context.Context, t *Task, peers int) ([]float64, error) {
	if _, err := t.network(); err != nil {
		return nil, err
	}
	if !linear(t.Model) || t.Local.Epochs > 0 {
		return nil, errors.New("differential privacy needs the compact network")
	}
	if s.policy.Ledger != nil {
		if err := s.policy.Ledger.Spend(t.Noise); err != nil {
			return nil, err
		}
	}
	if err := s.embed(ctx, t.Recipe); err != nil && !errors.Is(err, errNoFeatures) {
		return nil, err
	}
	answer, err := questions[t.Question].answer(s, ctx, t)
	if err != nil {
		return nil, err
	}
	t.addNoise(answer, 1/float64(max(peers, 1)))
	return answer, nil
}

// embedEach embeds the scans one by one. A row is NaN if its scan fails.
func embedEach(ctx context.Context, recipe *connectome.Recipe, members []cohort.Member) kernel.Matrix {
	features := kernel.NewMatrix(len(members), connectome.Edges(recipe.Regions), nil)
	for i := range members {
		if row, err := trainer.Embed(ctx, recipe, members[i:i+1]); err == nil {
			copy(features.Row(i), row.Data)
		} else {
			kernel.Scale(features.Row(i), float32(math.NaN()))
		}
	}
	return features
}

// addNoise adds that share of the sum's variance.
func (t *Task) addNoise(answer []float64, share float64) {
	privacy.AddNoise(answer, t.Noise*questions[t.Question].sensitivity(t)*math.Sqrt(share))
	for i, value := range answer {
		answer[i] = max(-maxNoisedValue, min(value, maxNoisedValue))
	}
}

// TopUp makes an answer that was noised for a sum of so many peers fit for a
// sum of fewer. It reads no scan, so it spends no budget.
func (t *Task) TopUp(answer []float64, peers, fewer int) {
	if t.Noise != 0 && fewer < peers {
		t.addNoise(answer, 1/float64(fewer)-1/float64(peers))
	}
}

// balancedSensitivity is for answers to which a subject adds at most a unit
// vector. It raises their noise to pay for [groupWeights].
func balancedSensitivity(*Task) float64 { return 1 / math.Sqrt(1-balanceShare) }

// groupWeights weights the larger group down, as far as noisy counts show it to
// be larger. Exact counts would let one subject change everyone's weight. These
// stay at the site, so the site adds all of their noise.
func groupWeights(t *Task, examples []nn.Example) (weights [2]float64) {
	both, deviation := byGroup(examples), t.Noise/math.Sqrt(balanceShare)
	counts := []float64{float64(len(both[0])), float64(len(both[1]))}
	privacy.AddNoise(counts, deviation)
	for i := range weights {
		weights[i] = min((max(counts[1-i], 0)+deviation)/max(counts[i]-deviation, deviation), 1)
	}
	return weights
}

func privateUpdateLength(t *Task) int {
	if t.Subspace == nil {
		return 0
	}
	return 2 + t.Subspace.size()
}

// privateDescent returns the counts of controls and cases, and then the sum of
// their gradients in the subspace, each cut to the same greatest length.
func (s *Site) privateDescent(ctx context.Context, t *Task) ([]float64, error) {
	net, err := t.network()
	if err != nil {
		return nil, err
	}
	training, _ := s.examples(t)
	weights, answer := groupWeights(t, training), make([]float64, privateUpdateLength(t))
	own := make([]float64, t.Subspace.size())
	for i, example := range training {
		if err := s.yield(ctx); err != nil {
			return nil, err
		}
		centred := slices.Clone(example.Features)
		kernel.Axpy(centred, -1, t.Input.Centre)
		for j, value := range t.Subspace.project(centred) {
			own[j] = float64(value)
		}
		_, slope := nn.CrossEntropy(net.Margins(training[i:i+1], nn.Float)[0], example.Target)
		group := int(example.Target)
		pull := weights[group] * max(-1, min(-slope/residualLimit, 1))
		floats.Scale(pull*math.Sqrt(1-countLength*countLength)/floats.Norm(own, 2), own)
		privacy.Clip(own, 1) // for a subject whose arithmetic has failed
		floats.Add(answer[2:], own)
		answer[group] += countLength
	}
	return answer, nil
}

// privateMargins counts the held-out controls and then the cases in each bin, with the groups evened out.
func (s *Site) privateMargins(_ context.Context, t *Task) ([]float64, error) {
	net, err := t.network()
	if err != nil {
		return nil, err
	}
	quantised, err := net.Export()
	if err != nil {
		return nil, err
	}
	training, held := s.examples(t)
	weights, counts := groupWeights(t, slices.Concat(training, held)), make([]float64, 2*t.Histogram.Bins)
	for i, margin := range trainer.Int8Margins(quantised, held) {
		group := int(held[i].Target)
		counts[group*t.Histogram.Bins+t.Histogram.bin(margin)] += weights[group]
	}
	return counts, nil
}
