package appliance

import (
	"context"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// scoreAll returns each volume's rows. A pack that arrives meanwhile waits for the next stick.
func (j *job) scoreAll(ctx context.Context, volumes []*stick.Volume) [][]batch.Row {
	j.report(ctx, display.Progress{Step: stepFinding})
	inputs := make([][]source.Run, len(volumes))
	for i, volume := range volumes {
		inputs[i] = j.findScans(volume.Root.FS())
		j.total += len(inputs[i])
	}
	packs, rows := j.Store.Packs(), make([][]batch.Row, len(volumes))
	for i := range volumes {
		rows[i] = j.score(ctx, packs, inputs[i])
	}
	return rows
}

func (j *job) score(ctx context.Context, packs []*modelpack.Pack, inputs []source.Run) []batch.Row {
	var rows []batch.Row
	before := j.done
	j.report(ctx, display.Progress{Done: j.done, Total: j.total})
	for row := range batch.Score(ctx, packs, inputs, true) {
		row.Detail = j.details.keep(row.Detail)
		if j.ScanEnergy != nil {
			row.Energy = j.ScanEnergy(row.Pack)
		}
		rows = append(rows, row)
		j.done = before + row.Run + 1
		j.report(ctx, display.Progress{Done: j.done, Total: j.total, File: row.File})
	}
	j.outcome.Rows = append(j.outcome.Rows, rows...)
	return rows
}

// What one stick's details may take: about 1,200 connectomes of 200 regions,
// and the regions' contributions for 10,000 scans.
const (
	correlationBytes  = 24 << 20
	contributionBytes = 8 << 20
)

// A detailBudget counts the bytes of all details so far, kept or not.
type detailBudget struct{ correlations, contributions int }

// keep returns as much of a detail as there is room for.
func (b *detailBudget) keep(detail *batch.Detail) *batch.Detail {
	if detail == nil {
		return nil
	}
	if b.contributions += 4 * len(detail.Contribution); b.contributions > contributionBytes {
		return nil
	}
	if b.correlations += len(detail.Correlations); b.correlations > correlationBytes {
		detail.Correlations = nil
	}
	return detail
}

func addRow(run *display.Run, row batch.Row) {
	if row.Refused {
		run.Refused = append(run.Refused, display.Refusal{Name: row.File, Cause: row.Note})
		return
	}
	run.Scans = append(run.Scans, display.Scan{
		Name: row.File, Note: row.Note,
		Probability: row.Result.Probability, Call: row.Result.Call, Target: row.Pack.Target,
		Low: row.Pack.Calibration.Low, High: row.Pack.Calibration.High,
	})
}
