package appliance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/appliance/internal/energy"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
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
	done, total     int           // files, over all volumes
	scans           *energy.Scans // nil without a sensor
	details         detailBudget
	trainingFolders []*training.Folder
	toValidate      map[*stick.Volume][]*training.Folder
	passedOver      map[*stick.Volume][]source.PassedOver
}

// run ends early, and silently, when ctx does: the stick has gone.
func (j *job) run(ctx context.Context) {
	alone, release := j.Busy.Work()
	defer releaseBy(ctx, release)()
	if j.Training != nil {
		defer releaseBy(ctx, j.Training.Pause())()
	}

	o := &j.outcome
	var volumes []*stick.Volume
	volumes, o.mountErr = j.stick.Mount()
	for _, volume := range volumes {
		for _, run := range j.Maintenance {
			notices, err := run(ctx, volume, func(progress display.Progress) { j.report(ctx, progress) })
			o.taskNotices, o.taskErr = append(o.taskNotices, notices...), errors.Join(o.taskErr, err)
		}
	}

	rows := j.score(ctx, volumes, alone)
	j.addEnergy(ctx, rows)
	for _, volume := range volumes {
		j.validate(ctx, volume)
	}
	j.startTraining(ctx)

	o.Unmounted = true
	for i, volume := range volumes {
		j.finish(ctx, volume, rows[i])
	}
	if o.saveErr == nil {
		o.SavedTo = strings.Join(slices.Compact(j.savedTo), ", ")
	}
	j.send(ctx, finished{j.id, j.outcome})
}

// releaseBy returns release, and also calls it when ctx ends: a stick that has gone may block its job for long.
func releaseBy(ctx context.Context, release func()) func() {
	context.AfterFunc(ctx, release)
	return release
}

// finish saves a volume's results beside its scans, and closes it.
func (j *job) finish(ctx context.Context, volume *stick.Volume, rows []batch.Row) {
	if len(rows) == 0 || ctx.Err() != nil {
		// Only a maintenance task or a validation can have written to it.
		if err := volume.Close(); err != nil && len(j.outcome.Notices()) > 0 {
			j.outcome.Unmounted = false
		}
		return
	}
	j.Log.Print("saving")
	j.report(ctx, display.Progress{Step: stepSaving, Done: j.done, Total: j.total})
	run := printout.Run{Site: j.Site, Rows: rows, PassedOver: j.passedOver[volume], TypicalEnergy: j.ScanEnergy}
	if len(rows) == len(j.outcome.Rows) { // the figures are the whole stick's
		run.Duration, run.Joules = j.outcome.Duration, j.outcome.Joules
	}
	for i := range rows {
		rows[i].RunJoules = run.Joules
	}
	dir, err := results.Save(ctx, volume, run, func(done, total int) {
		j.report(ctx, display.Progress{Step: stepSaving, Done: done, Total: total})
	})
	if missing, ok := errors.AsType[results.ReportError](err); ok {
		j.outcome.reportErrs, err = append(j.outcome.reportErrs, missing), nil
	}
	if closeErr := volume.Close(); closeErr != nil {
		j.outcome.Unmounted, err = false, cmp.Or(err, closeErr)
	}
	if err != nil {
		j.outcome.saveErr = err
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
