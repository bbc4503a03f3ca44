package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

type trainCmd struct {
	modelFlags

	Name   string `help:"The pack's name on screens and reports. The default is the model and the atlas, after the target if that is not autism."`
	Public bool   `help:"Declare the cohort public: nothing is blurred, and the pack can be a private run's reference."`
	Force  bool   `help:"Train even if the diagnosis follows the sites."`
	Output string `short:"o" required:"" placeholder:"PACK" help:"The pack to write."`
}

func (c trainCmd) Run(ctx context.Context, h *home) error {
	pack, err := c.train(ctx, h)
	if err != nil {
		return err
	}
	notify("wrote %s", c.Output)
	return writeCard(os.Stdout, pack)
}

func (c trainCmd) train(ctx context.Context, h *home) (*modelpack.Pack, error) {
	options, err := c.options()
	if err := cmp.Or(err, options.Model.Packable(), checkOutput(c.Output, c.Labels, c.Scans, c.Atlas)); err != nil {
		return nil, err
	}
	cohort, err := c.cohort(ctx, options.Model)
	if err != nil {
		return nil, err
	}
	bar := startProgress("Training " + options.Model.Name)
	options.Public, options.Force, options.Progress = c.Public, c.Force, bar.share
	pack, _, err := trainer.Train(ctx, cohort, options)
	bar.finish()
	if errors.Is(err, trainer.ErrConfounded) {
		return nil, fmt.Errorf("%w, or add --force to learn only from the sites that have both", err)
	} else if err != nil {
		return nil, err
	}
	pack.Name = cmp.Or(c.Name, pack.Name)
	return pack, h.writePack(c.Output, pack)
}
