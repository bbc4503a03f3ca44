package learn

import (
	"errors"
	"math"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// A Histogram bins margins of any size, most finely within Scale of zero.
type Histogram struct {
	Bins  int
	Scale float64
}

var fineHistogram = Histogram{Bins: 512, Scale: 1}

// coarseHistogram is for the linear network under noise. Each bin gets its own
// noise, so there are few, as wide as the margins are spread.
func coarseHistogram(input nn.Input, state nn.State) Histogram {
	weights := state.Parameters[:len(input.Centre)]
	return Histogram{Bins: 6, Scale: max(2*input.Spread()*math.Sqrt(float64(kernel.Dot(weights, weights))), 1e-9)}
}

func (h Histogram) bin(margin float64) int {
	return max(0, min(int(float64(h.Bins)*(0.5+math.Atan(margin/h.Scale)/math.Pi)), h.Bins-1))
}

func (h Histogram) middle(bin int) float64 {
	return h.Scale * math.Tan(math.Pi*((float64(bin)+0.5)/float64(h.Bins)-0.5))
}

const heldOutMethod = "a fifth of each site's subjects, held out"

// maxValidated bounds the work that a sum can ask for.
const maxValidated = 1 << 20

// calibrate fits a calibration and a record to the summed counts, taking each
// subject to lie in the middle of its bin.
func (h Histogram) calibrate(counts []float64, method string) (modelpack.Calibration, modelpack.Record, error) {
	var margins, targets []float64
	var groups [2]int
	for i, count := range counts {
		for range min(int(math.Round(count)), maxValidated-len(margins)) {
			margins, targets = append(margins, h.middle(i%h.Bins)), append(targets, float64(i/h.Bins))
			groups[i/h.Bins]++
		}
	}
	if min(groups[0], groups[1]) == 0 {
		return modelpack.Calibration{}, modelpack.Record{}, errors.New("the sites have too few subjects to validate on both groups")
	}
	calibration, evaluation := trainer.Calibrate(margins, targets), trainer.Evaluation{Method: method}
	for i, margin := range margins {
		p := trainer.Prediction{Probability: calibration.Probability(margin)}
		p.Case, p.Call = targets[i] == 1, calibration.Call(p.Probability)
		evaluation.Predictions = append(evaluation.Predictions, p)
	}
	return calibration, evaluation.Record(), nil
}
