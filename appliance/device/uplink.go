//go:build linux

package main

import (
	"context"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/internal/link"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/perm"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/site"
)

const ledgerFile = perm.Dir + "/" + perm.Ledger

// federate lets sticks take part in training, and dials the servers. It returns the link to the coordinator, if any.
func federate(ctx context.Context, c *appliance.Config, enrolled settings.Uplink, updater *firmware.Updater) *link.Link {
	limit := trainingMemoryLimit()
	debug.SetMemoryLimit(limit)
	c.Training = training.New(training.Config{
		Packs: c.Store.Packs, Policy: site.Policy(enrolled, ledgerFile), CardFault: perm.Check,
		Memory: limit / 3, // the rest is for the network being trained, and for scoring
		Meter:  c.Meter, Busy: c.Busy, Log: c.Log,
	})
	if enrolled.Flower != nil { // first, so that the screen prefers its terms, which reveal more
		go link.NewFlower(enrolled, c.Training, c.Log).Run(ctx)
	}
	if !enrolled.Enrolled() {
		return nil
	}
	uplink := link.New(link.Config{Settings: enrolled, Host: c.Training, Store: c.Store, Updater: updater, Log: c.Log})
	go uplink.Run(ctx)
	return uplink
}

// trainingMemoryLimit is two thirds of the board's memory.
func trainingMemoryLimit() int64 {
	var system unix.Sysinfo_t
	_ = unix.Sysinfo(&system) // cannot fail with a valid pointer
	return max(memoryLimit, int64(system.Totalram)*int64(system.Unit)/3*2)
}
