package appliance

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/printout"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// A job does all the I/O on one stick, and tells of it in events.
type job struct {
	*Config
	id     string
	stick  stick.Stick
	events chan<- event

	outcome         Outcome
	savedTo         []string
	done, total     int // files, over all volumes
	details         detailBudget
	trainingFolders []*training.Folder
}

// run ends early, and silently, when ctx does: the stick has gone.
func (j *job) run(ctx context.Context) {
	alone, release := j.Busy.Work()
	defer releaseBy(ctx, release)()
	if j.Training != nil {
		defer releaseBy(ctx, j.Training.Pause())()
	}

	volumes, mountErr := j.stick.Mount()
	for _, volume := range volumes {
		for _, run := range j.Maintenance {
			notices := run(ctx, volume, func(progress display.Progress) { j.report(ctx, progress) })
			j.outcome.Notices = append(j.outcome.Notices, notices...)
		}
	}

	stop := j.measure(alone)
	rows := j.scoreAll(ctx, volumes)
	stop()
	j.outcome.Run.ScanEnergy = commonEnergy(j.outcome.Rows)
	j.startTraining(ctx)

	j.outcome.Unmounted = true
	for i, volume := range volumes {
		j.finish(ctx, volume, rows[i])
	}
	j.conclude(mountErr)
	j.send(ctx, finished{j.id, j.outcome})
}

// releaseBy returns release, and also calls it when ctx ends: a stick that has gone may block its job for long.
func releaseBy(ctx context.Context, release func()) func() {
	context.AfterFunc(ctx, release)
	return release
}

func (j *job) conclude(mountErr error) {
	o := &j.outcome
	switch {
	case o.Fault != nil:
	case j.total == 0 && mountErr != nil && o.Cohort.Scans == 0:
		o.Fault = new(mountFault(mountErr))
	case j.total == 0 && len(o.Notices) == 0 && o.Cohort.Scans == 0:
		o.Fault = &noScansFault
	case mountErr != nil:
		o.Run.Refused = append(o.Run.Refused, display.Refusal{Name: "Another partition", Cause: mountFault(mountErr).Detail})
	}
	if j.total > 0 {
		o.Notices = slices.DeleteFunc(o.Notices, func(n display.Notice) bool { return n.Health == display.Absent })
	}
	if o.Run.NotSaved == "" {
		o.Run.SavedTo = strings.Join(slices.Compact(j.savedTo), ", ")
	}
}

// finish saves a volume's results beside its scans, and closes it.
func (j *job) finish(ctx context.Context, volume *stick.Volume, rows []batch.Row) {
	if len(rows) == 0 || ctx.Err() != nil {
		// Only a maintenance task can have written to it.
		if err := volume.Close(); err != nil && len(j.outcome.Notices) > 0 {
			j.outcome.Unmounted = false
		}
		return
	}
	j.Log.Print("saving")
	j.report(ctx, display.Progress{Step: stepSaving, Done: j.done, Total: j.total})
	run := printout.Run{Site: j.Site, Rows: rows}
	if len(rows) == len(j.outcome.Rows) { // the figures are the whole stick's
		run.Duration, run.Joules = j.outcome.Run.Duration, j.outcome.Run.Joules
	}
	for i := range rows {
		rows[i].RunJoules = run.Joules
	}
	dir, err := results.Save(ctx, volume, run, func(done, total int) {
		j.report(ctx, display.Progress{Step: stepSaving, Done: done, Total: total})
	})
	if missing, ok := errors.AsType[results.ReportError](err); ok {
		j.outcome.Notices = append(j.outcome.Notices, noReportNotice(missing))
		j.outcome.noReport, err = true, nil
	}
	if closeErr := volume.Close(); closeErr != nil {
		j.outcome.Unmounted = false
		if err == nil {
			err = closeErr
		}
	}
	if err != nil {
		j.outcome.Run.NotSaved = results.WhyNotSaved(err)
		return
	}
	j.savedTo = append(j.savedTo, dir)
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
