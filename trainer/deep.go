package trainer

import (
	"cmp"
	"context"
	"math"

	"github.com/boldbox/boldbox/trainer/nn"
	"github.com/boldbox/boldbox/trainer/split"
)

// A schedule trains a network from scratch.
type schedule struct {
	epochs, batchSize int
	rate              float64
	// warmUp is the number of float epochs before quantisation is simulated.
	warmUp int
	// patience, if not zero, stops after that many epochs without a lower
	// validation loss and goes back to the best.
	patience int
}

var (
	qcnnSchedule   = schedule{epochs: 50, batchSize: 16, rate: 1e-3, warmUp: 5}
	rowCNNSchedule = schedule{epochs: 300, batchSize: 32, rate: 3e-4, warmUp: 1, patience: 3}
)

// validationFolds holds out one subject in this many, to stop and calibrate on.
const validationFolds = 8

func (s schedule) learn(ctx context.Context, l *lesson) (*learnt, error) {
	plan, err := split.Stratified(l.members, validationFolds, l.Seed)
	if err != nil {
		return nil, err
	}
	training, validation := split.Pick(l.examples, plan.Folds[0].Train), split.Pick(l.examples, plan.Folds[0].Test)
	net := nn.New(*l.Model.Network, nn.FitInput(l.recipe.Regions, training), l.Seed)
	s.epochs, s.rate = cmp.Or(l.Epochs, s.epochs), cmp.Or(l.Rate, s.rate)
	curve, err := s.run(ctx, l, net, training, validation)
	if err != nil {
		return nil, err
	}
	trained, err := finish(net, l.precision())
	if err != nil {
		return nil, err
	}
	return &learnt{trained, trained.marginsAt(l.precision(), validation), targets(validation), History{Curve: curve}}, nil
}

func (s schedule) run(ctx context.Context, l *lesson, net *nn.Net, training, validation []nn.Example) ([]Epoch, error) {
	trainer := nn.NewTrainer(net, float32(s.rate), s.batchSize, l.Seed)
	warmUp := min(s.warmUp, s.epochs-1)
	var curve []Epoch
	var best nn.State
	kept, lowest := warmUp, math.Inf(1)
	for epoch := range s.epochs {
		arithmetic := nn.Arithmetic(l.precision().quantised() && epoch >= warmUp)
		score, err := trainer.Epoch(ctx, training, arithmetic)
		if err != nil {
			return nil, err
		}
		margins := net.Margins(validation, arithmetic)
		curve = append(curve, Epoch{Training: score, Validation: nn.ScoreMargins(margins, validation)})
		l.report(float64(epoch+1) / float64(s.epochs))
		if loss := calibratedLoss(margins, validation); epoch >= warmUp && (s.patience == 0 || loss < lowest) {
			kept, lowest = epoch, loss
			net.Save(&best)
		} else if s.patience > 0 && epoch-kept >= s.patience {
			break
		}
	}
	net.Restore(best)
	curve[kept].Kept = true
	return curve, nil
}

// calibratedLoss does not count overconfidence, which calibration will remove,
// against an epoch that ranks subjects better.
func calibratedLoss(margins []float64, examples []nn.Example) float64 {
	calibration, logits := Calibrate(margins, targets(examples)), make([]float64, len(margins))
	for i, margin := range margins {
		logits[i] = calibration.Slope*margin + calibration.Intercept
	}
	return nn.ScoreMargins(logits, examples).Loss
}
