//go:build linux

package main

import (
	"context"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/internal/energy"
	"github.com/boldbox/boldbox/appliance/selftest"
	"github.com/boldbox/boldbox/internal/appliance/perm"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/display/framebuffer"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/sensors"
)

func newSelfTest(c appliance.Config, site settings.Settings, monitor *energy.Monitor) selftest.Device {
	return selftest.Device{
		Site: site.Site, Owner: site.Owner, Packs: c.Store.Packs, Log: c.Log,
		Board: soc.This(), Performance: soc.Performance,
		Screen: func() (string, error) { return framebuffer.Describe(framebuffers[:]...) }, Meter: monitor.WithMeter,
		Card: perm.Dir, CardFault: perm.Check,
	}
}

func watchEnergy(ctx context.Context, c appliance.Config, wiring settings.Sensor) *energy.Monitor {
	monitor := energy.New(energy.Config{
		Open:  func() (*sensors.Meter, error) { return sensors.Open(wiring.Bus, wiring.Address, wiring.ShuntOhms) },
		Packs: c.Store.Packs, Health: soc.Read, Gate: c.Busy, Log: c.Log,
	})
	go monitor.Run(ctx)
	return monitor
}
