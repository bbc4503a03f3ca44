package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/pkg/browser"
	"golang.org/x/term"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/simulate"
)

type demoCmd struct {
	Output string `short:"o" default:"boldbox-demo" placeholder:"DIR" help:"The folder to work in."`
	NoOpen bool   `help:"Do not open the screen and the report on the desktop."`
}

// demoMark tells a folder that the demo made, and may write over, from the user's own.
const demoMark = "SIMULATED.txt"

func (c demoCmd) Run(ctx context.Context, h *home) error {
	if err := c.claimFolder(); err != nil {
		return err
	}
	const subjects, newcomers = 300, 12
	cohortDir, stickDir, screen := filepath.Join(c.Output, "cohort"), filepath.Join(c.Output, "stick"), filepath.Join(c.Output, "screen.png")

	notify("1/3 simulating %d subjects, and for a USB stick %d more and one scanner's export", subjects, newcomers)
	study := simulate.New(simulate.Config{Subjects: subjects, Seed: 1})
	if err := errors.Join(study.Write(cohortDir), atlasfile.WriteTissue(cohortDir, simulate.Tissue()), study.WriteRaw(filepath.Join(stickDir, "DICOM"), subjects+newcomers)); err != nil {
		return err
	}
	for i := range newcomers {
		if err := study.WriteScan(filepath.Join(stickDir, fmt.Sprintf("simulated-%02d.1D", i+1)), subjects+i); err != nil {
			return err
		}
	}

	notify("2/3 training and signing a pack")
	train := trainCmd{Name: "simulated-demo", Output: filepath.Join(c.Output, "simulated.pack")}
	train.modelFlags = modelFlags{Scans: cohortDir, Model: "compact", Seed: 1}
	train.Labels = filepath.Join(cohortDir, simulate.Table)
	pack, err := train.train(ctx, h)
	if err != nil {
		return err
	}

	notify("3/3 running the appliance on the stick")
	outcome, err := appliance.RunOnce(ctx, appliance.Config{
		Site:       "Demo",
		Packs:      []*modelpack.Pack{pack},
		Sticks:     stick.Folder(stickDir),
		OpenScreen: appliance.PNGScreen(screen, image.Pt(1280, 720)),
	})
	printNotices(outcome)
	if err != nil {
		return err
	}
	if err := writeCard(os.Stdout, pack); err != nil {
		return err
	}
	run := filepath.Join(stickDir, outcome.SavedTo)
	report := filepath.Join(run, results.Report)
	fmt.Printf("\nScreen   %s\nReport   %s\nResults  %s\n", screen, report, filepath.Join(run, results.Table))
	if !c.NoOpen && term.IsTerminal(int(os.Stdout.Fd())) && hasDesktop() {
		show(screen)
		show(report)
	}
	return nil
}

func hasDesktop() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.Getenv("SSH_CONNECTION") == ""
	}
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// show opens a file in the desktop's viewer. It waits only briefly, since some
// openers do not return until the viewer is closed.
func show(path string) {
	opened := make(chan error, 1)
	go func() { opened <- browser.OpenFile(path) }()
	select {
	case err := <-opened:
		if err != nil {
			notify("could not open %s: %v", path, err)
		}
	case <-time.After(time.Second):
	}
}

func (c demoCmd) claimFolder() error {
	mark := filepath.Join(c.Output, demoMark)
	entries, err := os.ReadDir(c.Output)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(mark); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s already holds other files: choose another folder with -o", c.Output)
	}
	if err := os.MkdirAll(c.Output, 0o755); err != nil {
		return err
	}
	return os.WriteFile(mark, []byte("Everything in this folder is simulated, by `boldbox demo`. It says nothing about autism.\n"), 0o644)
}
