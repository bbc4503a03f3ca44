package main

import (
	"context"
	"fmt"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/modelpack/vectors"
)

type featuresCmd struct {
	Pack   string   `arg:"" help:"The pack whose recipe to use."`
	Scans  []string `arg:"" help:"Scans, or folders of them."`
	Output string   `short:"o" required:"" placeholder:"DIR" help:"The folder to write to."`
	Format string   `enum:"npy,csv" default:"npy" help:"npy or csv."`
	visitFlags
}

func (c featuresCmd) Run(ctx context.Context, h *home) error {
	pack, err := h.openPack(c.Pack)
	if err != nil {
		return err
	}
	visits, passed, err := c.visits(c.Scans)
	if err != nil {
		return err
	}
	runs, unread, refusals := source.ChooseAll(ctx, visits, c.options().Preference(pack))
	notifyPassedOver(append(passed, unread...))
	bar := startProgress("Making features")
	written, refused, err := vectors.Write(ctx, pack, runs, vectors.Options{
		Dir: c.Output, Format: c.Format, Progress: bar.count, Remark: func(text string) { notify("%s", printable(text)) },
	})
	bar.finish()
	refusals = append(refusals, refused...)
	for _, refusal := range refusals {
		notify("%s", printable(refusal.Error()))
	}
	if err != nil {
		return err
	}
	notify("wrote %d feature vectors to %s", written, c.Output)
	if len(refusals) > 0 {
		return fmt.Errorf("%d of %d scans were refused", len(refusals), written+len(refusals))
	}
	return nil
}
