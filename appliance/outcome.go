package appliance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// An Outcome is what became of one stick: its rows, and what went wrong. The screen is derived from it.
type Outcome struct {
	Rows      []batch.Row    // of every volume, in order
	Duration  time.Duration  // of reading and scoring them
	Joules    float64        // over that time; 0 if not measured
	SavedTo   string         // the folder on the stick; empty unless every table was saved
	Cohort    display.Cohort // the scans that take part in training for as long as the stick is in
	Unmounted bool           // cleanly, so the stick is safe to remove

	crashed                    bool // it was in during a crash, so it was not read
	mountErr, taskErr, saveErr error
	trainingErrs, reportErrs   []error          // by folder, and by volume
	taskNotices                []display.Notice // from the maintenance tasks and validations
	passedOver                 []source.PassedOver
}

// Err is nil if there are rows and all were saved with their report. Without
// rows, it is nil if the stick asked for something else and all of that was done.
func (o Outcome) Err() error {
	switch fault := o.fault(); {
	case fault != nil:
		return fmt.Errorf("%s. %s", fault.Title, fault.Detail)
	case o.saveErr != nil:
		return errors.New("the results were not saved: " + results.WhyNotSaved(o.saveErr))
	case len(o.reportErrs) > 0:
		return errors.New("the table was saved, but not the report")
	case len(o.Rows) == 0 && cmp.Or(o.taskErr, errors.Join(o.trainingErrs...)) != nil:
		return errors.New("the stick holds no scans, and not all that it asked for was done")
	}
	return nil
}

// Counts returns how many scans were scored, and how many files and partitions were refused.
func (o Outcome) Counts() (scored, refused int) {
	run := o.run()
	return len(slices.DeleteFunc(run.Scans, func(s display.Scan) bool { return s.Further })), len(run.Refused)
}

// fault says why there is nothing else to show, or is nil.
func (o Outcome) fault() *display.Fault {
	switch {
	case o.crashed:
		return &crashedFault
	case len(o.Rows) > 0 || o.Cohort.Scans > 0:
		return nil
	case len(o.trainingErrs) == 1:
		return new(trainingFault(o.trainingErrs[0]))
	case o.mountErr != nil:
		return new(mountFault(o.mountErr))
	case len(o.taskNotices) == 0 && len(o.trainingErrs) == 0:
		return &noScansFault
	}
	return nil
}

// Notices tell what became of packs and the stick's other special contents.
func (o Outcome) Notices() []display.Notice {
	notices := slices.DeleteFunc(slices.Clone(o.taskNotices), func(n display.Notice) bool { return len(o.Rows) > 0 && n.Health == display.Absent })
	if len(o.trainingErrs) > 1 || o.fault() == nil { // a lone one may be the fault
		for _, err := range o.trainingErrs {
			fault := trainingFault(err)
			notices = append(notices, display.Notice{Health: display.Failing, Title: fault.Title, Detail: fault.Detail})
		}
	}
	var told []*modelpack.Pack
	for _, row := range o.Rows {
		if !row.Refused && !row.Pack.Record.BeatsChance() && !slices.Contains(told, row.Pack) {
			told, notices = append(told, row.Pack), append(notices, unprovenNotice(row.Pack))
		}
	}
	for _, err := range o.reportErrs {
		notices = append(notices, noReportNotice(err))
	}
	return append(notices, passedOverNotices(o.passedOver)...)
}

// run returns the screen's list of results.
func (o Outcome) run() display.Run {
	run := display.Run{SavedTo: o.SavedTo, Duration: o.Duration, Joules: o.Joules}
	var energies []display.Energy
	for _, row := range o.Rows {
		if row.Refused {
			run.Refused = append(run.Refused, display.Refusal{Name: wording.Refused(row.Subject, row.File), Cause: row.Note})
			continue
		}
		run.Scans = append(run.Scans, display.Scan{
			Name: row.Person(), File: row.File, Further: row.Further, Note: wording.Cautions(row.Note), Pack: describePack(row.Pack),
			Runs: row.Runs, Minutes: row.Minutes, MeanMotion: row.MeanMotion, NotValidated: row.Result.Validity == modelpack.NotValidated,
			Probability: row.Result.Probability, Call: row.Result.Call, Target: row.Pack.Target,
			Low: row.Pack.Calibration.Low, High: row.Pack.Calibration.High,
		})
		energies = append(energies, scanEnergy(&row))
	}
	if len(slices.Compact(energies)) == 1 { // the same for every scan
		run.ScanEnergy = energies[0]
	}
	if o.mountErr != nil && o.fault() == nil {
		run.Refused = append(run.Refused, display.Refusal{Name: "Another partition", Cause: mountFault(o.mountErr).Detail})
	}
	if o.saveErr != nil {
		run.NotSaved = results.WhyNotSaved(o.saveErr)
	}
	return run
}
