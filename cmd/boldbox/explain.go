package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/filename"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer/report"
)

type explainCmd struct {
	Pack    string `arg:"" help:"A model pack."`
	Scan    string `arg:"" help:"A file that holds one scan."`
	By      string `enum:"contribution,saliency" default:"contribution" help:"Rank regions by contribution or by saliency."`
	Regions int    `default:"10" placeholder:"N" help:"How many regions to list."`
	Output  string `short:"o" placeholder:"PNG" help:"Draw the regions on views of the brain."`
}

func (c explainCmd) Run(ctx context.Context, h *home) error {
	if c.Regions < 1 {
		return fmt.Errorf("--regions is %d, and must be at least 1", c.Regions)
	}
	pack, err := h.openPack(c.Pack)
	if err := cmp.Or(err, checkOutput(c.Output, c.Pack, c.Scan)); err != nil {
		return err
	}
	result, note, explanation, err := explainFile(ctx, pack, c.Scan)
	if err != nil {
		return err
	}
	values := explanation.Contribution
	if c.By == "saliency" {
		values = explanation.Saliency
	}
	strongest := picture.Strongest(pack.Atlas, values, c.Regions)
	verdict := printable(fmt.Sprintf("%s %s: %s.", wording.ProbabilityOf(pack.Target), wording.Probability(result.Probability), pack.Target.Describe(result.Call)))
	if result.Validity == modelpack.NotValidated {
		verdict += " The pack is " + modelpack.NotValidatedNote + "."
	}
	warning := wording.Disclaimer
	if pack.Cohort.Simulated {
		warning += " " + wording.Simulated
	}

	fmt.Printf("%s, scored with %s\n%s\n", printable(filename.Text(c.Scan)), printable(pack.Name), verdict)
	if note != "" {
		fmt.Printf("Note: %s.\n", printable(note))
	}
	fmt.Println()
	if err := report.WriteRegions(os.Stdout, pack.Atlas, strongest, explanation); err != nil {
		return err
	}
	fmt.Printf("\nSaliency is how much the result depends on a region, as a multiple of the mean region's.\n"+
		"Contribution is how far it moved this scan's log-odds: + towards the %s group, - towards the %s group.\n\n%s\n", printable(pack.Target.String()), printable(pack.Target.Controls()), warning)
	return writeOutput(c.Output, func(w io.Writer) error { return c.draw(w, pack, strongest, verdict, warning) })
}

// explainFile scores a file's only scan. Contributions are in log-odds.
func explainFile(ctx context.Context, pack *modelpack.Pack, path string) (result modelpack.Result, note string, e network.Explanation, err error) {
	scorer, reader, scans := pack.NewScorer(), source.Reader{Atlas: pack.Atlas, Strategy: pack.MeasuredOn().Strategy}, 0
	for scan, err := range reader.Scans(ctx, source.File(path)) {
		if scans++; scans > 1 {
			return result, "", e, fmt.Errorf("%s holds several scans, and explain takes one", path)
		}
		if err == nil {
			result, err = scorer.Score(scan)
		}
		if err != nil {
			return result, "", e, fmt.Errorf("refused %s: %w", path, err)
		}
		note = wording.Join("; ", strings.Join(scan.Notes, "; "), wording.OtherNotes(pack.Note(result)))
	}
	e = scorer.Explain()
	kernel.Scale(e.Contribution, float32(pack.Calibration.Slope))
	return result, note, e, nil
}

func (c explainCmd) draw(w io.Writer, pack *modelpack.Pack, strongest []picture.Ranked, verdict, warning string) error {
	brain := picture.NewBrain(pack.Atlas, 1600, picture.Light)
	if brain == nil {
		return errors.New("the pack has no atlas image to draw on: train it with --atlas IMAGE")
	}
	lines := []string{verdict, "Orange regions moved the result towards the " + pack.Target.String() + " group, and blue ones towards the " + pack.Target.Controls() + " group."}
	if c.By == "saliency" {
		lines[1] = "The result depends most on these regions."
	}
	for i, region := range strongest[:min(len(strongest), picture.MaxMarked)] {
		mni := region.Millimetres()
		lines = append(lines, fmt.Sprintf("    %d. %s, at MNI %d, %d, %d", i+1, printable(region.Name), mni[0], mni[1], mni[2]))
	}
	return png.Encode(w, picture.Caption(brain.Draw(strongest), picture.Light, append(lines, warning)...))
}
