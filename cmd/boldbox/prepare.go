package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/cmd/boldbox/internal/prepare"
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/filename"
	"github.com/boldbox/boldbox/internal/wording"
)

type prepareCmd struct {
	Scans            []string `arg:"" sep:"none" help:"Scans, or folders of them."`
	Pack             string   `xor:"atlas" required:"" help:"The pack whose atlas and way of denoising to use."`
	Atlas            string   `xor:"atlas" required:"" placeholder:"IMAGE" help:"An atlas image, in place of a pack."`
	Strategy         string   `placeholder:"NAME" help:"The way to denoise, as for train. The default is the pack's."`
	ParticipantLabel []string `placeholder:"LABEL" help:"Prepare only these people, with or without sub-. Separate several with commas."`
	Output           string   `short:"o" required:"" placeholder:"DIR" help:"The folder to write, or to go on with."`
	tissueFlags
	taskFlags
}

func (c prepareCmd) Run(ctx context.Context, h *home) error {
	runs, err := c.runs()
	if err != nil {
		return err
	}
	dataset, err := c.dataset(h, runs)
	if err != nil {
		return err
	}
	if err := atlasfile.UseTissue(dataset.Atlas, c.Tissue); err != nil {
		return err
	}
	visits, passed := source.Selection{AnyTask: c.AnyTask}.Visits(runs)
	bar := startProgress("Preparing")
	outcomes, unread, err := dataset.Write(ctx, visits, bar.count)
	if bar.finish(); err != nil {
		return err
	}
	notifyPassedOver(append(passed, unread...))
	kept, refused := 0, 0
	for _, outcome := range outcomes {
		if outcome.Kept {
			kept++
		} else if outcome.Refusal != nil {
			refused++
			notify("refused %s: %s", printable(outcome.Run.Name), printable(outcome.Refusal.Error()))
		}
	}
	notify("prepared %s, and kept %d from before: see %s", wording.Count(len(outcomes)-kept-refused, "run"), kept, filepath.Join(c.Output, prepare.Page))
	if refused > 0 {
		return fmt.Errorf("%d of %d runs were refused", refused, len(outcomes))
	}
	return nil
}

func (c prepareCmd) dataset(h *home, runs []source.Run) (d prepare.Dataset, err error) {
	d.Dir = c.Output
	if d.Preparation, err = connectome.NewPreparation("", c.Strategy); err != nil {
		return d, err
	}
	// It may also name the strategy of series that a pipeline has denoised.
	if name := d.Preparation.Strategy; name != "" && !slices.Contains(source.Strategies(), name) &&
		!slices.ContainsFunc(runs, func(run source.Run) bool { return run.Preparation().Strategy == name }) {
		return d, fmt.Errorf("--strategy is %q, which no scan has: it must be one of %s", c.Strategy, strings.Join(source.Strategies(), ", "))
	}
	if c.Pack == "" {
		d.Atlas, err = atlasfile.Load(c.Atlas)
		return d, err
	}
	pack, err := h.openPack(c.Pack)
	if err == nil {
		measured := pack.MeasuredOn()
		measured.Strategy = cmp.Or(d.Preparation.Strategy, measured.Strategy)
		d.Atlas, d.Preparation = pack.Atlas, measured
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
		path, _ := filepath.Abs(filename.Raw(run.Name))
		return strings.HasPrefix(path, output+string(filepath.Separator))
	})
	if len(runs) == 0 {
		return nil, fmt.Errorf("every scan lies in %s: give prepare a folder of its own", c.Output)
	}
	return prepare.OfParticipants(runs, c.ParticipantLabel)
}
