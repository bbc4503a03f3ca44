package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

type scoreCmd struct {
	Pack  string   `arg:"" help:"A model pack."`
	Scans []string `arg:"" sep:"none" help:"Scans, or folders of them."`
}

func (c scoreCmd) Run(ctx context.Context, h *home) error {
	pack, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	runs, err := source.FindPaths(c.Scans...)
	if err != nil {
		return err
	}
	scans, refused, err := writeScores(ctx, pack, runs)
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

func writeScores(ctx context.Context, pack *modelpack.Pack, runs []source.Run) (scans, refused int, err error) {
	watched := term.IsTerminal(int(os.Stdout.Fd())) // then the rows are the progress
	bar := startProgress("Scoring")
	defer bar.finish()
	table := batch.NewCSV(os.Stdout)
	for row := range batch.Score(ctx, []*modelpack.Pack{pack}, runs, false) {
		scans++
		if row.Refused {
			refused++
		}
		if watched {
			row.File, row.Note = printable(row.File), printable(row.Note)
		} else {
			bar.count(row.Run+1, len(runs))
		}
		if err := cmp.Or(table.Write(row), table.Flush()); err != nil {
			return scans, refused, err
		}
	}
	return scans, refused, ctx.Err()
}
