package main

import (
	"context"
	"fmt"

	"github.com/boldbox/boldbox"
	"github.com/boldbox/boldbox/image"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/version"
)

type firmwareCmd struct {
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write, such as update.firmware."`
}

func (c firmwareCmd) Run(ctx context.Context, h *home) error {
	if !firmware.IsFileName(c.Output) {
		return fmt.Errorf("a device would not look at %s: end its name in .firmware", c.Output)
	}
	if err := checkOutput(c.Output); err != nil {
		return err
	}
	kit, serial, err := h.buildKit(ctx)
	if err != nil {
		return err
	}
	data, err := kit.Firmware(serial, h.keys.Owner)
	if err != nil {
		return err
	}
	if err := durable.Replace(c.Output, data, 0o644); err != nil {
		return err
	}
	notify("wrote %s, version %s, serial %d; put it on a stick, or give it to `boldbox push`", c.Output, kit.Version, serial)
	return nil
}

// buildKit gets this version's appliance, and gives it a place in the owner's order.
func (h *home) buildKit(ctx context.Context) (kit *image.Kit, serial uint64, err error) {
	if kit, err = image.PrebuiltKit(); kit == nil && err == nil {
		notify("building the appliance; the first time, this fetches its kernel and takes a few minutes")
		kit, err = image.BuildKit(ctx, boldbox.Source, version.String())
	}
	if err != nil {
		return nil, 0, err
	}
	serial, err = h.keys.NextSerial()
	return kit, serial, err
}
