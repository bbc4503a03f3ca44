package appliance

import (
	"errors"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// An Outcome is what became of one stick.
type Outcome struct {
	Run       display.Run
	Rows      []batch.Row      // of every volume, in order
	Notices   []display.Notice // what became of packs and other special contents
	Fault     *display.Fault   // why there is no run, or nil
	Cohort    display.Cohort   // the scans that take part in training for as long as the stick is in
	Unmounted bool             // cleanly, so the stick is safe to remove

	noReport bool // a table was saved without its report, as a notice tells
}

// Err is nil if there were results and all were saved, or else every maintenance task went well.
func (o Outcome) Err() error {
	switch {
	case o.Fault != nil:
		return fmt.Errorf("%s. %s", o.Fault.Title, o.Fault.Detail)
	case o.Run.NotSaved != "":
		return errors.New("the results were not saved: " + o.Run.NotSaved)
	case o.noReport:
		return errors.New("the table was saved, but not the report")
	case len(o.Rows) == 0 && slices.ContainsFunc(o.Notices, func(n display.Notice) bool { return n.Health == display.Failing }):
		return errors.New("the stick holds no scans, and not all that it asked for was done")
	}
	return nil
}
