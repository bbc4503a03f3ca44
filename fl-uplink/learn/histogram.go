package learn

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/split"
)

// A Histogram bins margins of any size, most finely within Scale of zero.
type Histogram struct {
	Bins  int
	Scale float64
}

var fineHistogram = Histogram{Bins: 512, Scale: 1}

const coarseBins = 6

// coarseHistogram is for the linear network under noise. Each bin gets its own
// noise, so there are few, as wide as the margins are spread.
func coarseHistogram(input nn.Input, state nn.State) Histogram {
	weights := state.Parameters[:len(input.Centre)]
	return Histogram{Bins: coarseBins, Scale: max(2*input.Spread()*math.Sqrt(float64(kernel.Dot(weights, weights))), 1e-9)}
}

func (h Histogram) bin(margin float64) int {
	return max(0, min(int(float64(h.Bins)*(0.5+math.Atan(margin/h.Scale)/math.Pi)), h.Bins-1))
}

func (h Histogram) valid() bool { return h.Bins > 0 && h.Bins <= maxBins && h.Scale > 0 }

func (h Histogram) middle(bin int) float64 { return h.at(float64(bin) + 0.5) }

// at returns the margin that lies so many bins from the lowest.
func (h Histogram) at(bins float64) float64 {
	return h.Scale * math.Tan(math.Pi*(bins/float64(h.Bins)-0.5))
}

const heldOutMethod = "a fifth of each site's subjects, held out, so not tested at a new site"

// maxValidated bounds the work that a sum can ask for.
const maxValidated = 1 << 20

// count bins the controls and then the cases, in the task's mix and the site's stated numbers.
func (h Histogram) count(s *Site, t *Task, tested groups[float64]) []float64 {
	if t.CaseShare > 0 {
		tested = tested.withShare(t.CaseShare, t.Seed)
	}
	counts := make([]float64, 2*h.Bins)
	for group, margins := range restate(s, t, tested) {
		for _, margin := range margins {
			counts[group*h.Bins+h.bin(margin)]++
		}
	}
	return counts
}

// subjects turns summed counts back into margins and groups.
func (h Histogram) subjects(counts []float64) (margins, targets []float64) {
	for i, count := range counts {
		for range min(int(math.Round(count)), maxValidated-len(margins)) {
			margins, targets = append(margins, h.middle(i%h.Bins)), append(targets, float64(i/h.Bins))
		}
	}
	return margins, targets
}

// calibrate fits a calibration and a record to the summed counts, taking each
// subject to lie in the middle of its bin.
func (h Histogram) calibrate(counts []float64, method string) (modelpack.Calibration, modelpack.Record, error) {
	margins, targets := h.subjects(counts)
	if !slices.Contains(targets, 0) || !slices.Contains(targets, 1) {
		return modelpack.Calibration{}, modelpack.Record{}, errors.New("the sites have too few subjects to validate on both groups")
	}
	evaluation := trainer.Evaluation{Method: method, Predictions: crossCalibrated(margins, targets)}
	return trainer.Calibrate(margins, targets), evaluation.Record(), nil
}

// crossCalibrated scores each tenth of the subjects with a calibration that is
// fitted to the rest. One fitted to them all would flatter even random labels.
func crossCalibrated(margins, targets []float64) (predictions []trainer.Prediction) {
	const parts = 10
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(margins))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(targets[a], targets[b]) })
	for part := range parts {
		var fitted, scored []int
		for turn, i := range order {
			if turn%parts == part {
				scored = append(scored, i)
			} else {
				fitted = append(fitted, i)
			}
		}
		calibration := trainer.Calibrate(split.Pick(margins, fitted), split.Pick(targets, fitted))
		for _, i := range scored {
			p := trainer.Prediction{Probability: calibration.Probability(margins[i])}
			p.Case, p.Call = targets[i] == 1, calibration.Call(p.Probability)
			predictions = append(predictions, p)
		}
	}
	return predictions
}
