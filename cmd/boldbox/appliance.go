package main

import (
	"context"
	"fmt"
	"image"
	"log"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/results"
)

type applianceCmd struct {
	Pack   []string `required:"" sep:"none" placeholder:"PACK" help:"A model pack. Repeat it for each target and atlas."`
	Stick  string   `required:"" placeholder:"DIR" help:"A folder that stands in for a USB stick. Move it away and back to plug it in again."`
	Screen string   `placeholder:"PNG" help:"A picture that stands in for the screen."`
	Site   string   `default:"Workstation" help:"The site's name on the screen."`
	State  bool     `help:"Keep packs installed from the stick, under $$BOLDBOX_HOME, for later runs with this flag."`
	Once   bool     `help:"Score the stick, print the path of its results, and stop."`
}

func (c applianceCmd) Run(ctx context.Context, h *home) error {
	config, err := c.config(h)
	if err != nil {
		return err
	}
	if !c.Once {
		config.Log = log.New(os.Stderr, "boldbox: ", 0)
		config.Done = func(o appliance.Outcome) {
			c.printResults(o)
			if err := o.Err(); err != nil {
				notify("%v", err)
			}
		}
		appliance.Run(ctx, config)
		return nil
	}
	// Nobody is going to plug in a folder that is missing.
	if _, err := os.ReadDir(c.Stick); err != nil {
		return err
	}
	outcome, err := appliance.RunOnce(ctx, config)
	scored, refused := outcome.Counts()
	notify("%d scored, %d refused", scored, refused)
	c.printResults(outcome)
	return err
}

func (c applianceCmd) config(h *home) (appliance.Config, error) {
	config := appliance.Config{Site: c.Site, Sticks: stick.Folder(c.Stick)}
	for _, path := range c.Pack {
		pack, err := h.openPack(path)
		if err != nil {
			return config, err
		}
		config.Packs = append(config.Packs, pack)
	}
	trusted, err := h.keys.Trusted()
	if err != nil {
		return config, err
	}
	var disk packstore.Disk
	if c.State {
		disk = packstore.Folder(filepath.Join(h.dir, "appliance", "packs"))
	}
	config.Store = packstore.Open(disk, config.Packs, trusted...)
	if err := config.Store.Damage(); err != nil {
		notify("%v", err)
	}
	if c.Screen != "" {
		config.OpenScreen = appliance.PNGScreen(c.Screen, image.Pt(1280, 720))
	}
	return config, checkOutput(c.Screen, c.Pack...)
}

func printNotices(o appliance.Outcome) {
	for _, notice := range o.Notices() {
		notify("%s: %s", notice.Title, notice.Detail)
	}
}

func (c applianceCmd) printResults(o appliance.Outcome) {
	printNotices(o)
	if o.SavedTo != "" {
		fmt.Println(filepath.Join(c.Stick, o.SavedTo, results.Table))
	}
}
