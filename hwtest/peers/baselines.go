package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

const outerFolds, innerFolds, foldSeed = 10, 5, 1

// A nestedFold is an outer fold with the inner folds that index its Train.
type nestedFold struct {
	split.Fold
	Inner []split.Fold
}

// evaluationJob goes from files to out-of-fold probabilities, as the evaluate
// command does. The peer is spared the checks: it is told which scans to use.
func evaluationJob(name string) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		model, err := trainer.FindModel(name)
		if err != nil {
			return contest{}, err
		}
		labels, err := w.real("Phenotypic_V1_0b_preprocessed1.csv")
		if err != nil {
			return contest{}, err
		}
		folder, err := w.cohortFolder(cc200Scans)
		if err != nil {
			return contest{}, err
		}
		load := func() (*cohort.Cohort, split.Plan, error) {
			c, err := cohort.Load(ctx, folder, cohort.Options{Labels: labels, Method: model.Features})
			if err != nil {
				return nil, split.Plan{}, err
			}
			plan, err := split.Stratified(c.Members, outerFolds, foldSeed)
			return c, plan, err
		}
		c, plan, err := load()
		if err != nil {
			return contest{}, err
		}
		inputs, err := evaluationInputs(folder, c.Members, plan)
		var evaluation *trainer.Evaluation
		return contest{
			peers:    []string{"baselines:" + name},
			inputs:   inputs,
			allCores: true,
			run: func() error {
				c, plan, err := load()
				if err == nil {
					evaluation, err = trainer.Evaluate(ctx, c, plan, trainer.Options{Model: model, Seed: foldSeed})
				}
				return err
			},
			answer:    func() []float64 { return evaluation.Variants[0].Probabilities },
			tolerance: 0.005,
		}, err
	}
}

// cohortFolder returns a folder with as many of the scans as were asked for.
func (w workshop) cohortFolder(set scanSet) (string, error) {
	paths, err := w.scanFiles(set)
	if err != nil {
		return "", err
	} else if w.scans == 0 {
		return filepath.Dir(paths[0]), nil
	}
	for _, path := range evenly(paths, w.scans) {
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(filepath.Join(w.scratch, filepath.Base(path)), text, 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	return w.scratch, nil
}

func evaluationInputs(folder string, members []cohort.Member, plan split.Plan) (map[string]any, error) {
	var (
		paths  []string
		autism []bool
		folds  []nestedFold
	)
	for _, member := range members {
		paths, autism = append(paths, filepath.Join(folder, member.File)), append(autism, member.Case)
	}
	for _, fold := range plan.Folds {
		inner, err := split.Stratified(split.Pick(members, fold.Train), innerFolds, foldSeed)
		if err != nil {
			return nil, err
		}
		folds = append(folds, nestedFold{fold, inner.Folds})
	}
	return map[string]any{"paths": paths, "autism": autism, "folds": folds}, nil
}
