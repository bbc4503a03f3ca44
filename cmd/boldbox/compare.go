package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/compare"
	"github.com/boldbox/boldbox/trainer"
)

type compareCmd struct {
	Tree string `arg:"" help:"A folder that fetch wrote, or part of one."`
	tableFlags
	foldFlags

	Atlas     []string            `help:"Only these atlases."`
	Pipeline  []string            `help:"Only these pipelines."`
	Strategy  []string            `help:"Only these strategies."`
	Model     []string            `help:"Only these of compact, qcnn, qcnn-pruned, rowcnn, ridge, svm, knn and forest."`
	Precision []trainer.Precision `enum:"float32,float16,qat,int8" help:"Only these of float32, float16, qat and int8."`
	Seed      uint64              `default:"1" help:"The same seed gives the same folds and models."`
	Epochs    uint16              `placeholder:"N" help:"The epochs to train a network for."`
	Output    string              `short:"o" default:"boldbox-compare" placeholder:"DIR" help:"The folder for the tables, and for the results that a later run resumes from."`
}

func (c compareCmd) Run(ctx context.Context) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	comparison, err := compare.Open(ctx, options)
	if err != nil {
		return err
	}
	if comparison.Kept != "" {
		notify("the tables in %s were made with other scans, labels, settings or software, so they were copied to %s", c.Output, comparison.Kept)
	}
	for _, cell := range comparison.Cells {
		if cell.Err != nil { // its set could not be read, and the tables will not say more
			notify("%s failed: %s", cell, printable(cell.Err.Error()))
		}
	}
	pending := comparison.Pending()
	notify("%d of %d evaluations to run; %s and %s are updated after each",
		len(pending), len(comparison.Cells), filepath.Join(c.Output, compare.HTMLFile), compare.CSVFile)
	if slices.ContainsFunc(pending, func(cell *compare.Cell) bool { return cell.Model.Name == compare.SlowModel }) {
		notify("%s takes long, most of all on a large atlas, and goes last: leave it out with --model, or interrupt and resume later", compare.SlowModel)
	}
	for i, cell := range pending {
		notify("%d/%d %s", i+1, len(pending), cell)
		bar := startProgress("Evaluating " + cell.Model.Name)
		err := comparison.Run(ctx, cell, bar.share)
		bar.finish()
		if err != nil {
			return err
		}
		if cell.Err != nil {
			notify("failed: %s", printable(cell.Err.Error()))
		}
	}
	for _, verdict := range comparison.Verdicts() {
		notify("%s", verdict)
	}
	return cmp.Or(comparison.WriteCSV(os.Stdout), comparison.Failure())
}

func (c compareCmd) options() (compare.Options, error) {
	o := compare.Options{
		Dir: c.Output, Precisions: c.Precision, Seed: c.Seed, Epochs: int(c.Epochs),
		Load: c.load, Plan: c.plan, Settings: fmt.Sprintf("%#v %#v", c.tableFlags, c.foldFlags),
	}
	if c.Labels == "" {
		return o, errors.New("give the table of diagnoses with --labels")
	}
	program, err := os.Executable() // another build may train differently
	if err != nil {
		return o, err
	}
	o.Inputs = []string{program, c.Labels}
	if info, err := os.Stat(c.Folds); err == nil && !info.IsDir() {
		o.Inputs = append(o.Inputs, c.Folds)
	}
	var noModel, noSet error
	o.Models, noModel = c.models()
	o.Sets, noSet = compare.Find(c.Tree, compare.Choice{Pipelines: c.Pipeline, Strategies: c.Strategy, Atlases: c.Atlas})
	_, noLabels := os.Stat(c.Labels)
	if err := cmp.Or(noModel, noSet, noLabels); err != nil {
		return o, err
	}
	return o, cmp.Or(checkOutput(filepath.Join(c.Output, compare.CSVFile), o.Inputs...), checkOutput(filepath.Join(c.Output, compare.HTMLFile), o.Inputs...))
}

func (c compareCmd) models() ([]trainer.Model, error) {
	chosen := map[string]bool{}
	for _, name := range c.Model {
		model, err := trainer.FindModel(name)
		if err != nil {
			return nil, err
		}
		chosen[model.Name] = true
	}
	return slices.DeleteFunc(trainer.Models(), func(m trainer.Model) bool { return len(chosen) > 0 && !chosen[m.Name] }), nil
}
