package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/cmd/boldbox/internal/prepare"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/wording"
)

type prepareCmd struct {
	Scans            []string `arg:"" sep:"none" help:"Scans, or folders of them."`
	Pack             string   `xor:"atlas" required:"" help:"The pack whose atlas and way of denoising to use."`
	Atlas            string   `xor:"atlas" required:"" placeholder:"IMAGE" help:"An atlas image, in place of a pack."`
	Strategy         string   `placeholder:"NAME" help:"The way to denoise, as for train. The default is the pack's."`
	ParticipantLabel []string `placeholder:"LABEL" help:"Prepare only these people, with or without sub-. Separate several with commas."`
	Output           string   `short:"o" required:"" placeholder:"DIR" help:"The folder to write, or to go on with."`
}

func (c prepareCmd) Run(ctx context.Context, h *home) error {
	dataset, err := c.dataset(h)
	if err != nil {
		return err
	}
	runs, err := c.runs()
	if err != nil {
		return err
	}
	bar := startProgress("Preparing")
	outcomes, err := dataset.Write(ctx, runs, bar.count)
	if bar.finish(); err != nil {
		return err
	}
	kept, refused := 0, 0
	for _, outcome := range outcomes {
		if outcome.Kept {
			kept++
		} else if outcome.Refusal != nil {
			refused++
			notify("refused %s: %s", printable(outcome.Run.Name), printable(outcome.Refusal.Error()))
		}
	}
	notify("prepared %s, and kept %d from before: see %s", wording.Count(len(runs)-kept-refused, "run"), kept, filepath.Join(c.Output, prepare.Page))
	if refused > 0 {
		return fmt.Errorf("%d of %d runs were refused", refused, len(runs))
	}
	return nil
}

func (c prepareCmd) dataset(h *home) (d prepare.Dataset, err error) {
	d.Dir, d.Strategy = c.Output, strings.ToLower(c.Strategy)
	if d.Strategy != "" && !slices.Contains(source.Strategies(), d.Strategy) {
		return d, fmt.Errorf("--strategy is %q, and must be one of %s", c.Strategy, strings.Join(source.Strategies(), ", "))
	}
	if c.Pack == "" {
		d.Atlas, err = atlasfile.Load(c.Atlas)
		return d, err
	}
	pack, err := h.openPack(c.Pack)
	if err == nil {
		d.Atlas, d.Strategy = pack.Atlas, cmp.Or(d.Strategy, pack.MeasuredOn().Strategy)
	}
	return d, err
}

// runs leaves out the output, which may lie within the scans' folder.
func (c prepareCmd) runs() ([]source.Run, error) {
	runs, err := source.FindPaths(c.Scans...)
	if err != nil {
		return nil, err
	}
	output, err := filepath.Abs(c.Output)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run source.Run) bool {
		path, _ := filepath.Abs(run.Name)
		return strings.HasPrefix(path, output+string(filepath.Separator))
	})
	if len(runs) == 0 {
		return nil, fmt.Errorf("every scan lies in %s: give prepare a folder of its own", c.Output)
	}
	return prepare.OfParticipants(runs, c.ParticipantLabel)
}
