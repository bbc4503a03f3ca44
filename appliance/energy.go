package appliance

import (
	"context"
	"slices"

	"github.com/boldbox/boldbox/appliance/internal/energy"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// newScanMeter returns nil if there is no sensor.
func (j *job) newScanMeter(alone func() bool) *energy.Scans {
	if j.ScanMeter != nil {
		if meter := j.ScanMeter(); meter != nil {
			return &energy.Scans{Meter: meter, Gate: j.Busy, Alone: alone}
		}
	}
	return nil
}

// networkEnergy returns the one step of a typical scan that is the same work for every input, or nil.
func (j *job) networkEnergy(pack *modelpack.Pack) *batch.Energy {
	if j.ScanEnergy != nil {
		if typical := j.ScanEnergy(pack); typical != nil {
			return &batch.Energy{Network: typical.Network}
		}
	}
	return nil
}

// addEnergy gives each result the energy of its own input, if that can be measured.
func (j *job) addEnergy(ctx context.Context, rows [][]batch.Row) {
	if j.scans == nil || len(j.outcome.Rows) == 0 || ctx.Err() != nil {
		return
	}
	j.report(ctx, display.Progress{Step: stepEnergy})
	var all []*batch.Row
	for _, ofVolume := range rows {
		for i := range ofVolume {
			all = append(all, &ofVolume[i])
		}
	}
	j.scans.Finish(ctx, all)
	j.outcome.Rows = slices.Concat(rows...) // a new list, as the screen may be reading the old one
}
