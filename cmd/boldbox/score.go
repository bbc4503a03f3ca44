package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

type scoreCmd struct {
	Pack  string   `arg:"" help:"A model pack."`
	Scans []string `arg:"" sep:"none" help:"Scans, or folders of them."`
	visitFlags
}

// taskFlags say which runs count.
type taskFlags struct {
	AnyTask bool `help:"Take the runs of a task too, and not only those at rest."`
}

// visitFlags say what a pack is given of each visit.
type visitFlags struct {
	taskFlags
	EachRun  bool   `help:"Take each run by itself, and do not pool those of a visit."`
	Strategy string `placeholder:"NAME" help:"The denoising strategy to take, where a folder holds several and the pack's is not among them."`
}

func (f visitFlags) visits(paths []string) ([]source.Visit, []source.PassedOver, error) {
	runs, err := source.FindPaths(paths...)
	visits, passed := source.Selection{AnyTask: f.AnyTask}.Visits(runs)
	return visits, passed, err
}

func (f visitFlags) options() batch.Options {
	return batch.Options{EachRun: f.EachRun, Strategy: strings.ToLower(f.Strategy)}
}

func notifyPassedOver(passed []source.PassedOver) {
	for _, line := range source.Summarize(passed) {
		notify("%s", printable(line))
	}
}

func (c scoreCmd) Run(ctx context.Context, h *home) error {
	pack, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	visits, passed, err := c.visits(c.Scans)
	if err != nil {
		return err
	}
	scans, refused, err := writeScores(ctx, pack, visits, passed, c.options())
	if err != nil {
		return err
	}
	if pack.Cohort.Simulated {
		notify("%s", wording.Simulated)
	}
	if !pack.Record.BeatsChance() {
		notify("%s %s.", wording.Unproven, wording.Capital(wording.WhyUnproven(pack.Record)))
	}
	notify("%s", wording.Disclaimer)
	if refused > 0 {
		return fmt.Errorf("%d of %d scans were refused: the note column says why", refused, scans)
	}
	return nil
}

func writeScores(ctx context.Context, pack *modelpack.Pack, visits []source.Visit, passed []source.PassedOver, o batch.Options) (scans, refused int, err error) {
	defer func() { notifyPassedOver(passed) }()
	watched := term.IsTerminal(int(os.Stdout.Fd())) // then the rows are the progress
	bar := startProgress("Scoring")
	defer bar.finish()
	table := batch.NewCSV(os.Stdout)
	for row := range batch.ScoreVisits(ctx, []*modelpack.Pack{pack}, visits, o) {
		scans, passed = scans+1, append(passed, row.PassedOver...)
		if row.Refused {
			refused++
		}
		if watched {
			row.File, row.Note = printable(row.File), printable(row.Note)
			row.Subject, row.Session = printable(row.Subject), printable(row.Session)
		} else {
			bar.count(row.Run+1, len(visits))
		}
		if err := cmp.Or(table.Write(row), table.Flush()); err != nil {
			return scans, refused, err
		}
	}
	return scans, refused, ctx.Err()
}
