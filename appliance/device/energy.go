//go:build linux

package main

import (
	"context"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/internal/energy"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/sensors"
)

func watchEnergy(ctx context.Context, c appliance.Config, wiring settings.Sensor) *energy.Monitor {
	monitor := energy.New(energy.Config{
		Open:  func() (*sensors.Meter, error) { return sensors.Open(wiring.Bus, wiring.Address, wiring.ShuntOhms) },
		Packs: c.Store.Packs, Health: soc.Read, Gate: c.Busy, Log: c.Log,
	})
	go monitor.Run(ctx)
	return monitor
}
