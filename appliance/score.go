package appliance

import (
	"context"
	"slices"
	"time"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// score returns each volume's rows. A pack that arrives meanwhile waits for the next stick.
// The time and energy leave out the saving, since the report gives both.
func (j *job) score(ctx context.Context, volumes []*stick.Volume, alone func() bool) [][]batch.Row {
	if j.Meter != nil {
		stop := j.Meter()
		defer func() {
			if energy, err := stop(); err == nil && alone() {
				j.outcome.Joules = energy.Joules
			}
		}()
	}
	start := time.Now()
	j.report(ctx, display.Progress{Step: stepFinding})
	runs := make([][]source.Run, len(volumes))
	for i, volume := range volumes {
		runs[i] = j.findScans(volume.Root.FS())
		j.total += len(runs[i])
	}
	packs, rows := j.Store.Packs(), make([][]batch.Row, len(volumes))
	for i := range volumes {
		before := j.done
		j.report(ctx, display.Progress{Done: j.done, Total: j.total})
		for row := range batch.Score(ctx, packs, runs[i], true) {
			row.Detail = j.details.keep(row.Detail)
			if j.ScanEnergy != nil {
				row.Energy = j.ScanEnergy(row.Pack)
			}
			rows[i], j.done = append(rows[i], row), before+row.Run+1
			j.report(ctx, display.Progress{Done: j.done, Total: j.total, File: row.File})
		}
	}
	j.outcome.Rows, j.outcome.Duration = slices.Concat(rows...), time.Since(start)
	return rows
}

// What one stick's details may take: about 1,200 connectomes of 200 regions,
// and the regions' contributions for 10,000 scans.
const (
	correlationBytes  = 24 << 20
	contributionBytes = 8 << 20
	motionBytes       = 4 << 20
)

// A detailBudget counts the bytes of all details so far, kept or not.
type detailBudget struct{ correlations, contributions, motion int }

// keep returns as much of a detail as there is room for.
func (b *detailBudget) keep(detail *batch.Detail) *batch.Detail {
	if detail == nil {
		return nil
	}
	if b.contributions += 4 * len(detail.Contribution); b.contributions > contributionBytes {
		return nil
	}
	if b.motion += 4 * len(detail.Motion); b.motion > motionBytes {
		detail.Motion = nil
	}
	if b.correlations += len(detail.Correlations); b.correlations > correlationBytes {
		detail.Correlations = nil
	}
	return detail
}
