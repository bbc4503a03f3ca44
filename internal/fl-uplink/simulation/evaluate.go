package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

// Evaluate federates each fold's training subjects, and tests the pack on those
// left out. It also returns the report of every sum.
func Evaluate(ctx context.Context, c *cohort.Cohort, folds split.Plan, o Options) (*trainer.Evaluation, []coordinator.Step, error) {
	evaluation, whole := &trainer.Evaluation{Method: folds.Method}, o.Progress
	var steps []coordinator.Step
	for i, fold := range folds.Folds {
		if whole != nil {
			o.Progress = func(share float64) { whole((float64(i) + share) / float64(len(folds.Folds))) }
		}
		start, tested := time.Now(), split.Pick(c.Members, fold.Test)
		outcome, err := Train(ctx, c.With(split.Pick(c.Members, fold.Train)), o)
		if err != nil {
			return nil, nil, fmt.Errorf("fold %s: %w", fold.Name, err)
		}
		steps = append(steps, outcome.Steps...)
		evaluation.Folds = append(evaluation.Folds, trainer.FoldReport{Name: fold.Name, History: trainer.History{Curve: outcome.Curve}, Training: time.Since(start)})
		pack := outcome.Pack
		features, err := trainer.Embed(ctx, pack.Recipe, tested)
		if err != nil {
			return nil, nil, err
		}
		for i, margin := range trainer.Int8Margins(pack.Network, trainer.Examples(features, tested)) {
			probability := pack.Calibration.Probability(margin)
			evaluation.Predictions = append(evaluation.Predictions, trainer.Prediction{
				Subject: tested[i].Subject, Fold: fold.Name, Probability: probability, Call: pack.Calibration.Call(probability),
			})
		}
	}
	return evaluation, steps, nil
}

// Alone has each client train on its own scans and test on its own, in the same
// folds. A client with too few to train on gives no predictions.
func Alone(ctx context.Context, c *cohort.Cohort, folds split.Plan, divide Division, o trainer.Options) (predictions []trainer.Prediction, err error) {
	clients := divide.clients(c)
	for i, client := range clients {
		others := func(member int) bool { return divide(c.Members[member]) != client.Name }
		for _, fold := range folds.Folds {
			fold.Train, fold.Test = slices.DeleteFunc(slices.Clone(fold.Train), others), slices.DeleteFunc(slices.Clone(fold.Test), others)
			if len(fold.Test) == 0 {
				continue
			}
			own, err := trainer.Evaluate(ctx, c, split.Plan{Folds: []split.Fold{fold}}, trainer.Options{Model: o.Model, Seed: o.Seed})
			if errors.Is(err, trainer.ErrTooFew) {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("%s alone: %w", client.Name, err)
			}
			predictions = append(predictions, own.Predictions...)
		}
		if o.Progress != nil {
			o.Progress(float64(i+1) / float64(len(clients)))
		}
	}
	return predictions, nil
}
