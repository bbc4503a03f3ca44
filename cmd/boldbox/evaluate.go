package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
	"github.com/boldbox/boldbox/trainer/report"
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

// resultFlags name the files that an evaluation is written to.
type resultFlags struct {
	Predictions string `placeholder:"CSV" help:"Write each tested scan's probability here."`
	Report      string `placeholder:"HTML" help:"Write a self-contained report here."`
}

func (f resultFlags) outputs() []output {
	return []output{{"--predictions", f.Predictions}, {"--report", f.Report}}
}

// present writes the files and prints the summary, even if one of them fails.
func (f resultFlags) present(r report.Report) error {
	return cmp.Or(
		writeOutput(f.Predictions, func(w io.Writer) error { return report.WritePredictions(w, r.Evaluation.Predictions) }),
		writeOutput(f.Report, r.WriteHTML),
		r.WriteText(os.Stdout),
	)
}

type evaluateCmd struct {
	modelFlags
	foldFlags
	resultFlags

	Precision    trainer.Precision `enum:"float32,float16,qat,int8" default:"int8" help:"A network's arithmetic: float32, float16, qat or int8."`
	Permutations uint              `placeholder:"N" help:"Test against chance, by fitting again on N shuffles of the diagnoses. 999 is usual, and 10000 the most."`
}

func (c evaluateCmd) Run(ctx context.Context) error {
	options, err := c.options()
	if err := cmp.Or(err, checkOutputs(c.outputs(), c.Scans, c.Labels, c.Folds, c.Atlas)); err != nil {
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
	permutations := int(min(c.Permutations, math.MaxInt32))
	if permutations > 0 {
		if err := trainer.CheckPermutations(cohort, plan, permutations); err != nil {
			return err
		}
	}
	bar := startProgress("Evaluating " + options.Model.Name)
	options.Precision, options.Progress = c.Precision, bar.share
	evaluation, err := trainer.Evaluate(ctx, cohort, plan, options)
	bar.finish()
	if err != nil {
		return err
	}
	var unfinished error // the evaluation is worth having even if its test is interrupted
	if permutations > 0 {
		bar := startProgress("Fitting on " + wording.Count(permutations, "shuffle"))
		options.Progress = bar.share
		unfinished = evaluation.Permute(ctx, cohort, plan, options, permutations)
		bar.finish()
	}
	return cmp.Or(c.present(report.Report{
		Model: options.Model.Name, Seed: c.Seed, Cohort: cohort, Evaluation: evaluation, Confounds: trainer.Confounds(cohort, plan),
	}), unfinished)
}
