package appliance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/appliance/printout"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// An Outcome is what became of one stick.
type Outcome struct {
	Run       display.Run
	Rows      []batch.Row      // of every volume, in order
	Notices   []display.Notice // what became of packs and other special contents
	Fault     *display.Fault   // why there is no run, or nil
	Unmounted bool             // cleanly, so the stick is safe to remove
}

// Err is nil if there were results and all were saved.
func (o Outcome) Err() error {
	switch {
	case o.Fault != nil:
		return fmt.Errorf("%s. %s", o.Fault.Title, o.Fault.Detail)
	case o.Run.NotSaved != "":
		return errors.New("the results were not saved: " + o.Run.NotSaved)
	}
	return nil
}

// A job does all the I/O on one stick, and tells of it in events.
type job struct {
	id     string
	stick  stick.Stick
	packs  []*modelpack.Pack
	meter  Meter
	events chan<- event

	outcome     Outcome
	savedTo     []string
	done, total int // files, over all volumes
	details     detailBudget
}

// run ends early, and silently, when ctx does: the stick has gone.
func (j *job) run(ctx context.Context) {
	stop := j.measure(ctx)
	volumes, mountErr := j.stick.Mount()

	j.report(ctx, display.Progress{Step: stepFinding})
	inputs := make([][]batch.Input, len(volumes))
	for i, volume := range volumes {
		inputs[i] = batch.Find(volume.Root.FS())
		j.total += len(inputs[i])
	}
	j.outcome.Unmounted = true
	for i, volume := range volumes {
		j.serve(ctx, volume, inputs[i])
	}

	switch {
	case j.total == 0 && mountErr != nil:
		j.outcome.Fault = new(mountFault(mountErr))
	case j.total == 0:
		j.outcome.Fault = &noScansFault
	case mountErr != nil:
		refusal := display.Refusal{Name: "Another partition", Cause: mountFault(mountErr).Detail}
		j.outcome.Run.Refused = append(j.outcome.Run.Refused, refusal)
	}
	if j.outcome.Run.NotSaved == "" {
		j.outcome.Run.SavedTo = strings.Join(slices.Compact(j.savedTo), ", ")
	}
	stop()
	j.send(ctx, finished{j.id, j.outcome})
}

// measure starts to time and meter the run.
func (j *job) measure(ctx context.Context) (stop func()) {
	start := time.Now()
	stopClock := func() { j.outcome.Run.Duration = time.Since(start) }
	if j.meter == nil {
		return stopClock
	}
	stopMeter := j.meter()
	return func() {
		stopClock()
		energy, err := stopMeter()
		if err == nil {
			j.outcome.Run.Joules = energy.Joules
		}
		j.send(ctx, metered{err})
	}
}

// serve scores a volume's files, saves the results beside them, and closes it.
func (j *job) serve(ctx context.Context, volume *stick.Volume, inputs []batch.Input) {
	rows := j.score(ctx, inputs)
	if len(rows) == 0 || ctx.Err() != nil {
		_ = volume.Close() // it is still read-only, so nothing can be lost
		return
	}
	j.report(ctx, display.Progress{Step: stepSaving, Done: j.done, Total: j.total})
	dir, err := save(ctx, volume, printout.Run{Rows: rows}, func(int, int) {})
	if missing, ok := errors.AsType[reportError](err); ok {
		j.outcome.Notices, err = append(j.outcome.Notices, missing.notice()), nil
	}
	if closeErr := volume.Close(); closeErr != nil {
		j.outcome.Unmounted = false
		if err == nil {
			err = closeErr
		}
	}
	if err != nil {
		j.outcome.Run.NotSaved = whyNotSaved(err)
		return
	}
	j.savedTo = append(j.savedTo, dir)
}

func (j *job) score(ctx context.Context, inputs []batch.Input) []batch.Row {
	var rows []batch.Row
	for i := range inputs {
		inputs[i].Detailed = true
	}
	before := j.done
	j.report(ctx, display.Progress{Done: j.done, Total: j.total})
	for row := range batch.Score(ctx, j.packs, inputs) {
		row.Detail = j.details.keep(row.Detail)
		rows = append(rows, row)
		addRow(&j.outcome.Run, row)
		j.done = before + row.Input + 1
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

// A detailBudget counts the bytes of details that have been offered.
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

var displayCalls = map[modelpack.Call]display.Call{
	modelpack.Autism:       display.Autism,
	modelpack.Control:      display.Control,
	modelpack.Inconclusive: display.Inconclusive,
}

func addRow(run *display.Run, row batch.Row) {
	if row.Refused {
		run.Refused = append(run.Refused, display.Refusal{Name: row.File, Cause: row.Note})
		return
	}
	run.Scans = append(run.Scans, display.Scan{
		Name: row.File, Note: row.Note,
		Probability: row.Result.Probability, Call: displayCalls[row.Result.Call],
		Low: row.Pack.Calibration.Low, High: row.Pack.Calibration.High,
	})
}

func (j *job) report(ctx context.Context, progress display.Progress) {
	j.send(ctx, progressed{j.id, progress})
}

func (j *job) send(ctx context.Context, e event) {
	if ctx.Err() != nil {
		return // select would choose at random
	}
	select {
	case j.events <- e:
	case <-ctx.Done():
	}
}
