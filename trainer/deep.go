package trainer

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/split"
)

// A schedule trains a network from scratch.
type schedule struct {
	epochs, batchSize int
	rate              float64
	// warmUp is the number of float epochs before pruning, and before quantisation is simulated.
	warmUp int
	// decay lowers the rate in even steps towards zero.
	decay bool
}

var (
	qcnnSchedule = schedule{epochs: 50, batchSize: 16, rate: 1e-3, warmUp: 5}
	// Its paper trains for 300 epochs at 0.005. Adam fits the training set in ten.
	rowCNNSchedule = schedule{epochs: 10, batchSize: 32, rate: 1e-3, warmUp: 1, decay: true}
)

// validationFolds holds out one subject in this many, to calibrate on.
const validationFolds = 8

func (s schedule) learn(ctx context.Context, t *trainingSet) (*fitResult, error) {
	plan, err := split.Stratified(t.members, validationFolds, t.Seed)
	if err != nil {
		return nil, err
	}
	training, validation := split.Pick(t.examples, plan.Folds[0].Train), split.Pick(t.examples, plan.Folds[0].Test)
	t.Seed = t.noise.Seed(t.Seed)
	net := nn.New(*t.Model.Network, t.input().For(t.recipe.Method), t.Seed)
	s.epochs, s.rate = cmp.Or(t.Epochs, s.epochs), cmp.Or(t.Rate, s.rate)
	curve, err := s.run(ctx, t, net, training, validation)
	if err != nil {
		return nil, err
	}
	// A row of weights is about a sum of equal terms, one for each subject, which are nearly at right angles.
	net.ChangeInputWeights(func(i int, weights kernel.Matrix) {
		t.noise.Mix(fmt.Sprint("weights ", i), weights, blur.Strength/math.Sqrt(float64(len(training))))
	})
	trained, err := finish(net, t.Options)
	if err != nil {
		return nil, err
	}
	return &fitResult{trained, trained.marginsAt(t.precision(), validation), targets(validation), History{Curve: curve}}, nil
}

func (s schedule) run(ctx context.Context, t *trainingSet, net *nn.Net, training, validation []nn.Example) ([]Epoch, error) {
	trainer := nn.NewTrainer(net, float32(s.rate), s.batchSize, t.Seed)
	curve, warmUp := make([]Epoch, s.epochs), min(s.warmUp, s.epochs-1)
	for epoch := range curve {
		if s.decay {
			trainer.Rate = float32(s.rate * (1 - float64(epoch)/float64(s.epochs)))
		}
		if epoch == warmUp {
			net.Prune()
		}
		arithmetic := nn.Arithmetic(t.precision().quantised() && epoch >= warmUp)
		score, err := trainer.Epoch(ctx, training, arithmetic)
		if err != nil {
			return nil, err
		}
		curve[epoch] = Epoch{Training: score, Validation: nn.ScoreMargins(net.Margins(validation, arithmetic), validation)}
		t.report(float64(epoch+1) / float64(s.epochs))
	}
	return curve, nil
}
