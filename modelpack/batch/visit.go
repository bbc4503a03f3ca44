package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/shortlist"
	"github.com/boldbox/boldbox/modelpack"
)

// Preference returns what a pack asks of a run's forms.
func (o Options) Preference(pack *modelpack.Pack) source.Preference {
	p := source.Preference{Atlas: pack.Atlas, Preparation: pack.MeasuredOn(), EachRun: o.EachRun, NoFlags: o.NoFlags}
	p.Preparation.Strategy = cmp.Or(o.Strategy, p.Preparation.Strategy)
	return p
}

// tryVisit scores the forms that suit a pack.
func (w *worker) tryVisit(ctx context.Context, pack *modelpack.Pack, visit source.Visit, checksumOf func(source.Run) *source.Checksum) (all attempt) {
	runs, passed, err := visit.Choose(ctx, w.Preference(pack))
	if err != nil {
		return attempt{rows: []Row{{File: visit.Files[0].Name, Pack: pack, Refused: true, Note: err.Error()}}}
	}
	all.passed = passed
	for _, run := range runs {
		a := w.try(ctx, pack, run, checksumOf(run))
		all.rows, all.read, all.accepted = append(all.rows, a.rows...), all.read+a.read, all.accepted+a.accepted
	}
	return all
}

// passedByAll returns the files that no attempt read.
func passedByAll(attempts []attempt) []source.PassedOver {
	passed := attempts[0].passed
	for _, a := range attempts[1:] {
		passed = slices.DeleteFunc(passed, func(p source.PassedOver) bool {
			return !slices.ContainsFunc(a.passed, func(other source.PassedOver) bool { return other.File == p.File })
		})
	}
	return passed
}

// A runResult is what one run of a pool gives alone.
type runResult struct {
	label       string
	probability float64
	call        modelpack.Call
}

// disagreement returns a note if the runs are called for opposite groups.
func disagreement(runs []runResult) []string {
	calls := map[modelpack.Call]bool{}
	var each []string
	for _, run := range runs {
		calls[run.call], each = true, append(each, fmt.Sprintf("%s gives %.2f", run.label, run.probability))
	}
	if !calls[modelpack.Case] || !calls[modelpack.Control] {
		return nil
	}
	return []string{"the runs disagree (" + shortlist.Join(each, ", ") + ")"}
}
