package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/boldbox/boldbox/internal/trainer/fetch"
)

type fetchCmd struct {
	Dir string `arg:"" help:"The folder to download into. Files that are already there are kept."`

	Atlas     []string      `default:"cc200" help:"aal, cc200, cc400, dosenbach160, ez, ho or tt. May be repeated."`
	Pipeline  []string      `default:"cpac" help:"ccs, cpac, dparsf or niak. May be repeated."`
	Strategy  []string      `default:"filt_noglobal" help:"filt_global, filt_noglobal, nofilt_global or nofilt_noglobal. May be repeated."`
	Quality   bool          `help:"Take only the subjects whom the raters passed, as nilearn does."`
	MaxMotion float64       `placeholder:"MM" help:"Take only the subjects whose mean framewise displacement is under this."`
	BaseURL   *string       `name:"base-url" placeholder:"URL" help:"A mirror to use in place of the official server."`
	Parallel  uint8         `default:"8" help:"How many files to download at once."`
	Stall     time.Duration `default:"30s" help:"How long the server may be silent before a file is tried again."`
}

func (c fetchCmd) Run(ctx context.Context) error {
	sets, err := fetch.Sets(c.Pipeline, c.Strategy, c.Atlas)
	if err != nil {
		return err
	}
	tissue := fetch.OfficialTissue
	if c.BaseURL == nil {
		c.BaseURL = new(fetch.Official)
	} else {
		tissue = strings.TrimSuffix(*c.BaseURL, "/") + "/Resources"
	}
	fmt.Fprintf(os.Stderr, "%s\n\n", fetch.Terms)
	bar := startProgress("Downloading")
	result, err := fetch.Run(ctx, fetch.Options{
		Dir: c.Dir, BaseURL: *c.BaseURL, TissueURL: tissue, Sets: sets, Filter: fetch.Filter{Quality: c.Quality, MaxMotion: c.MaxMotion},
		Parallel: int(c.Parallel), Stall: c.Stall, Progress: bar.count,
		Replaced: func(path, movedTo string) {
			notify("%s could not be read and was downloaded again; the old one is %s", path, movedTo)
		},
	})
	bar.finish()
	if err != nil {
		return err
	}
	const listed = 20
	for _, failure := range result.Failures[:min(len(result.Failures), listed)] {
		notify("%s", printable(failure.Error()))
	}
	if result.NoTissue != nil {
		notify("without the tissue maps, a pack cannot read raw scans: %s", printable(result.NoTissue.Error()))
	}
	notify("%d subjects: %d files downloaded, %d already there", result.Subjects, result.Downloaded, result.Kept)
	c.suggestTraining(sets, result.Labels)
	if failed := len(result.Failures); failed > 0 {
		return fmt.Errorf("%d of %d files could not be downloaded: the same command will try just those", failed, failed+result.Downloaded+result.Kept)
	}
	return nil
}

// suggestTraining prints the next command for each set that has scans.
func (c fetchCmd) suggestTraining(sets []fetch.Set, labels string) {
	for _, set := range sets {
		scans := filepath.Join(c.Dir, set.Dir())
		if _, err := os.Stat(scans); err == nil {
			pack := strings.Join([]string{set.Pipeline, set.Strategy, set.Atlas}, "-") + ".pack"
			fmt.Println(shellescape.QuoteCommand([]string{"boldbox", "train", filepath.ToSlash(scans), "--labels", filepath.ToSlash(labels), "-o", pack}))
		}
	}
}
