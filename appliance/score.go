package appliance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/energy"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// score returns each volume's rows. A pack that arrives meanwhile waits for the next stick.
// The time and energy leave out the saving, since the report gives both.
func (j *job) score(ctx context.Context, volumes []*stick.Volume, alone func() bool) [][]batch.Row {
	if j.Meter != nil {
		stop := j.Meter()
		defer func() {
			if run, err := stop(); err == nil && alone() {
				j.outcome.Joules = run.Joules
			}
		}()
	}
	start := time.Now()
	j.report(ctx, display.Progress{Step: stepFinding})
	j.passedOver, j.toValidate = map[*stick.Volume][]source.PassedOver{}, map[*stick.Volume][]*training.Folder{}
	visits := make([][]source.Visit, len(volumes))
	for i, volume := range volumes {
		visits[i], j.passedOver[volume] = source.Selection{NoFlags: true}.Visits(j.findScans(volume))
		j.total += len(visits[i])
	}
	scoreVisits, checksumsLater := batch.ScoreVisits, true
	if j.scans = j.newScanMeter(alone); j.scans != nil {
		scoreVisits, checksumsLater = j.scans.ScoreVisits, !slices.ContainsFunc(slices.Concat(visits...), energy.HasVoxels)
	}
	packs, rows := j.Store.Packs(), make([][]batch.Row, len(volumes))
	for i, volume := range volumes {
		before := j.done
		j.report(ctx, display.Progress{Done: j.done, Total: j.total})
		var done atomic.Int64 // the stages are reported from other goroutines
		done.Store(int64(before))
		options := batch.Options{Detailed: true, NoFlags: true, ChecksumsLater: checksumsLater, Progress: func(run source.Run, stage string, share float64) {
			if share > 0 {
				stage += fmt.Sprintf(", %.0f%%", 100*share)
			}
			j.report(ctx, display.Progress{Done: int(done.Load()), Total: j.total, File: cmp.Or(wording.Person(run.Subject, run.Session), run.Name) + ": " + stage})
		}}
		for row := range scoreVisits(ctx, packs, visits[i], options) {
			j.passedOver[volume] = append(j.passedOver[volume], row.PassedOver...)
			row.Detail = j.details.keep(row.Detail)
			row.Energy = j.networkEnergy(row.Pack)
			rows[i], j.done = append(rows[i], row), before+row.Run+1
			done.Store(int64(j.done))
			j.report(ctx, display.Progress{Done: j.done, Total: j.total, File: row.Person()})
		}
		j.outcome.passedOver = append(j.outcome.passedOver, j.passedOver[volume]...)
	}
	j.outcome.Rows, j.outcome.Duration = slices.Concat(rows...), time.Since(start)
	j.addChecksums(ctx, rows)
	return rows
}

// addChecksums puts the results on the screen first, since only the saved files need checksums.
func (j *job) addChecksums(ctx context.Context, rows [][]batch.Row) {
	if len(j.outcome.Rows) == 0 {
		return
	}
	j.report(ctx, display.Progress{Step: stepChecksums})
	j.send(ctx, scored{j.id, j.outcome})
	for _, ofVolume := range rows {
		batch.AddChecksums(ofVolume, func(done, total int) {
			j.report(ctx, display.Progress{Step: stepChecksums, Done: done, Total: total})
		})
	}
	j.outcome.Rows = slices.Concat(rows...) // a new list, as the screen is reading the old one
}

// passedOverNotices says which files were not read, and why.
func passedOverNotices(passed []source.PassedOver) []display.Notice {
	if len(passed) == 0 {
		return nil
	}
	var counts []string
	for _, files := range source.ByCause(passed) {
		counts = append(counts, fmt.Sprintf("%s (%d)", wording.Capital(files[0].Cause), len(files)))
	}
	return []display.Notice{{Health: display.Absent, Title: "Some files were passed over", Detail: strings.Join(counts, ". ") + "."}}
}

// What one stick's details may take: about 1,200 connectomes of 200 regions,
// and the regions' contributions for 10,000 scans.
const (
	correlationBytes  = 24 << 20
	contributionBytes = 8 << 20
	motionBytes       = 4 << 20
	registrationBytes = 32 << 20 // about 500 pictures
)

// A detailBudget counts the bytes of all details so far, kept or not.
type detailBudget struct{ correlations, contributions, motion, registrations int }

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
	if detail.Registration != nil {
		if b.registrations += len(detail.Registration.Pix); b.registrations > registrationBytes {
			detail.Registration = nil
		}
	}
	if b.correlations += len(detail.Correlations); b.correlations > correlationBytes {
		detail.Correlations = nil
	}
	return detail
}
