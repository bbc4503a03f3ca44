//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/internal/maintenance"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/modelpack"
)

// enableUpdates joins an updater to the appliance's sticks, heartbeat and screen. It
// returns nil if the card cannot be updated. If this firmware is on trial and
// unfit, it returns only when ctx ends, so that no stick is served.
func enableUpdates(ctx context.Context, c *appliance.Config, owner ed25519.PublicKey) *firmware.Updater {
	logger, store, gate := c.Log, c.Store, c.Busy
	workingPacks := func() int {
		return len(slices.DeleteFunc(store.Packs(), func(p *modelpack.Pack) bool { return p.SelfTest() != nil }))
	}
	var updater *firmware.Updater
	card, err := firmware.OpenCard()
	if err == nil {
		updater, err = firmware.Open(card, owner, workingPacks)
	}
	if err != nil {
		logger.Print("firmware cannot be updated: ", err)
		c.Maintenance = append(c.Maintenance, maintenance.RefuseFirmware(err))
		return nil
	}
	restart := func(why any) {
		logger.Print("restarting: ", why)
		_ = unix.Kill(1, unix.SIGTERM) // init stops this program, unmounts /perm and reboots
	}
	if err := updater.CheckTrial(os.Getenv("GOKRAZY_FIRST_START") == ""); err != nil {
		restart(err)
		<-ctx.Done()
		return updater
	}

	version, serial := updater.Current()
	logger.Print("firmware ", firmware.Release{Version: version, Serial: serial})
	if failed := updater.Status().Failed; failed.Serial != 0 {
		logger.Print("fell back from firmware ", failed)
		c.Card = withFallback(c.Card, display.Status{Health: display.Failing, Text: "an update failed, so the earlier version still runs"})
	}
	var alive atomic.Bool
	beat := c.Heartbeat
	c.Heartbeat = func() {
		beat()
		alive.Store(true)
	}
	c.Maintenance = append(c.Maintenance, maintenance.InstallFirmware(updater, logger))
	go func() {
		if updater.Run(ctx, firmware.Hooks{Alive: func() bool { return alive.Swap(false) }, Idle: gate.Idle, Log: logger}) {
			restart("to change the firmware")
		}
	}()
	return updater
}

// withFallback passes on the card's faults, and reports the lesser one while there are none.
func withFallback(changes <-chan display.Status, lesser display.Status) <-chan display.Status {
	merged := make(chan display.Status)
	go func() {
		merged <- lesser
		for status := range changes {
			merged <- cmp.Or(status, lesser)
		}
	}()
	return merged
}
