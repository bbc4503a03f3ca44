package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/fl-uplink/simulation"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
	"github.com/boldbox/boldbox/trainer/split"
)

// simulateFlags apply to federate --simulate alone.
type simulateFlags struct {
	Clients uint16 `placeholder:"N" help:"With --simulate, deal the subjects out to this many clients instead of by site."`
	Alone   bool   `help:"With --simulate, also measure each client training alone."`
}

func (c federateCmd) simulate(ctx context.Context, h *home) error {
	if c.Scans == "" {
		return errors.New("--simulate needs a folder of scans")
	}
	outputErr := checkOutputs(append(c.outputs(), output{"-o", c.Output}), c.Scans, c.Labels, c.Folds, c.Atlas, c.Reference)
	plan, planErr := c.planFlags.plan(h, 1)
	model, modelErr := trainer.FindModel(c.Model)
	if err := cmp.Or(planErr, modelErr, model.Packable(), outputErr); err != nil {
		return err
	}
	cohort, err := c.load(ctx, c.Scans, cohort.Options{Atlas: c.Atlas, Preparation: plan.Preparation})
	if err != nil {
		return err
	}
	if cohort.Method == connectome.Given {
		return errors.New("a federation needs scans, not feature vectors")
	}
	if plan.Public != nil {
		plan.Features = cmp.Or(plan.Features, plan.Public.Recipe.Method)
	}
	cohort.Method = cmp.Or(plan.Features, cohort.Method)
	folds, err := c.foldFlags.plan(cohort.Members, plan.Seed)
	if err != nil {
		return err
	}
	options := simulation.Options{Plan: plan, Divide: simulation.BySite, Quorum: int(c.Quorum)}
	if c.Clients > 0 {
		options.Divide = simulation.Evenly(cohort, int(c.Clients), plan.Seed)
	}
	bar := startProgress("Federating " + model.Name)
	options.Progress = bar.share
	evaluation, steps, err := simulation.Evaluate(ctx, cohort, folds, options)
	bar.finish()
	if err != nil {
		return err
	}
	notifyOfSteps(steps)
	evaluation.Procedure = trainer.Procedure{
		Model: fmt.Sprintf("The %s network was trained by federated learning with secure aggregation, simulated on one computer with %s, and was run in 8-bit integers.",
			model.Name, wording.Count(len(steps[0].Sites), "client")),
		Saliency: "A simulated federation keeps only each fold’s predictions, so the regions are not ranked. Write its pack with -o: validate and explain rank them for a pack.",
	}
	err = c.present(report.Report{
		Model: "federated " + model.Name, Seed: plan.Seed, Cohort: cohort, Evaluation: evaluation, Confounds: trainer.Confounds(cohort, folds),
	})
	if err == nil && c.Alone {
		err = printAlone(ctx, cohort, folds, options.Divide, trainer.Options{Model: model, Seed: plan.Seed})
	}
	if err == nil && c.Output != "" {
		err = c.simulateWhole(ctx, h, cohort, options, evaluation)
	}
	return err
}

func notifyOfSteps(steps []coordinator.Step) {
	var seconds, bytes float64
	var told []coordinator.DropOut
	for _, step := range steps {
		seconds, bytes = seconds+step.Seconds, bytes+float64(step.Sent+step.Received)
		for _, dropped := range step.Dropped {
			if !slices.Contains(told, dropped) {
				told = append(told, dropped)
				notify("%s took no part in some rounds: %s", printable(dropped.Site), printable(dropped.Cause))
			}
		}
	}
	count := float64(len(steps))
	notify("%d secure sums over %d sites, on average %.2f s and %.1f MB each", len(steps), len(steps[0].Sites), seconds/count, bytes/count/1e6)
}

func printAlone(ctx context.Context, c *cohort.Cohort, folds split.Plan, divide simulation.Division, o trainer.Options) error {
	bar := startProgress("Training each client alone")
	o.Progress = bar.share
	predictions, err := simulation.Alone(ctx, c, folds, divide, o)
	bar.finish()
	switch {
	case err != nil:
		return err
	case len(predictions) == 0:
		fmt.Println("\nNo client has enough subjects of its own to train and test alone in these folds.")
	default:
		s := trainer.Summarise(predictions)
		fmt.Printf("\nEach client training alone: balanced accuracy %.1f%%, AUC %.3f, on %d scans\n", 100*s.BalancedAccuracy.Value, s.AUC.Value, len(predictions))
	}
	return nil
}

// simulateWhole federates everyone, and gives a deep network's pack the cross-validated record.
func (c federateCmd) simulateWhole(ctx context.Context, h *home, cohort *cohort.Cohort, o simulation.Options, evaluation *trainer.Evaluation) error {
	bar := startProgress("Federating all subjects")
	o.Progress = bar.share
	outcome, err := simulation.Train(ctx, cohort, o)
	bar.finish()
	if err != nil {
		return err
	}
	// The linear network has its own, or else a budget that exact figures are not covered by.
	if model, _ := trainer.FindModel(c.Model); !model.Linear() {
		outcome.Pack.Record = blur.For(cohort.Members).Record(evaluation.Comparable().Record())
	}
	if err := h.writePack(c.Output, outcome.Pack); err != nil {
		return err
	}
	notify("wrote %s", c.Output)
	return nil
}
