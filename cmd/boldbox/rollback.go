package main

import (
	"fmt"

	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/durable"
)

type rollbackCmd struct {
	Pack   string `arg:"" help:"The pack that your devices should go back to."`
	Output string `short:"o" required:"" placeholder:"FILE" help:"The order to write, such as back.rollback. It holds the pack."`
}

func (c rollbackCmd) Run(h *home) error {
	if !packstore.IsFileName(c.Output) {
		return fmt.Errorf("a device would not look at %s: end its name in .rollback", c.Output)
	}
	pack, data, err := h.testedPack(c.Pack)
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, c.Pack); err != nil {
		return err
	}
	serial, err := h.keys.NextSerial()
	if err != nil {
		return err
	}
	if err := durable.Replace(c.Output, packstore.RollBack(data, serial, h.keys.Owner), 0o644); err != nil {
		return err
	}
	if pack.Cohort.Simulated {
		notify("%s was trained on SIMULATED data, and this order lets it replace a real pack", pack.Name)
	}
	notify("wrote %s; on a stick, it returns a device to %s (%s)", c.Output, pack.Name, pack.ID())
	return nil
}
