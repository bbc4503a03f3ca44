package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
	"github.com/boldbox/boldbox/trainer/split"
)

// foldFlags choose how subjects are split.
type foldFlags struct {
	Folds string `default:"10" placeholder:"N|site|holdout|FILE" help:"Stratified folds, each site left out, a balanced hold-out, or a table of subject and fold."`
}

func (f foldFlags) plan(members []cohort.Member, seed uint64) (split.Plan, error) {
	if k, err := strconv.Atoi(f.Folds); err == nil {
		return split.Stratified(members, k, seed)
	}
	switch strings.ToLower(f.Folds) {
	case "site":
		return split.BySite(members)
	case "holdout":
		return split.BalancedHoldOut(members, seed)
	}
	folds, err := labels.ReadFolds(f.Folds)
	if err != nil {
		return split.Plan{}, fmt.Errorf("--folds takes a number, site, holdout or a fold file: %w", err)
	}
	return split.Fixed(members, folds.Of)
}

type evaluateCmd struct {
	modelFlags
	foldFlags

	Precision trainer.Precision `enum:"float32,float16,qat,int8" default:"int8" help:"A network's arithmetic: float32, float16, qat or int8."`
}

func (c evaluateCmd) Run(ctx context.Context) error {
	options, err := c.options()
	if err := cmp.Or(err); err != nil {
		return err
	}
	cohort, err := c.cohort(ctx, options.Model)
	if err != nil {
		return err
	}
	plan, err := c.plan(cohort.Members, c.Seed)
	if err != nil {
		return err
	}
	bar := startProgress("Evaluating " + options.Model.Name)
	options.Precision, options.Progress = c.Precision, bar.share
	evaluation, err := trainer.Evaluate(ctx, cohort, plan, options)
	bar.finish()
	if err != nil {
		return err
	}
	for _, variant := range evaluation.Variants {
		s := trainer.Summarise(evaluation.At(variant))
		fmt.Printf("%s accuracy %.4f AUC %.4f calibration error %.4f\n", variant.Precision, s.Accuracy.Value, s.AUC.Value, s.CalibrationError)
	}
	return nil
}
