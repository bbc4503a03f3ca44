package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/report"
)

// runReport names each site with the part that it took.
func runReport(run coordinator.Run, pack *modelpack.Pack) report.Federation {
	r := report.Federation{Title: fmt.Sprintf("Federated run %s: %s", run.ID, pack.Name), Pack: pack, Curve: run.Curve, Privacy: run.Privacy}
	steps, causes := map[string]int{}, map[string]string{}
	for _, step := range run.Steps {
		for _, name := range step.Sites {
			steps[name]++
		}
		for _, d := range step.Dropped {
			steps[d.Site], causes[d.Site] = max(steps[d.Site], 0), "; "+sharedCause(d.Cause)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		r.Sites = append(r.Sites, wording.Fact{Label: name, Value: fmt.Sprintf("In %d of %s%s", steps[name], wording.Count(len(run.Steps), "step"), causes[name])})
	}
	if text := run.Comparison.Text; text != "" {
		r.Notes = append(r.Notes, wording.Capital(text)+".")
	}
	if run.Problem != "" {
		r.Warnings = append(r.Warnings, sharedProblem(run))
	}
	return r
}

// sharedCause never repeats free text, since an error may name a file or a subject.
func sharedCause(cause string) string {
	if learn.FailedCheck(cause) { // one of a few fixed sentences
		return cause
	}
	for _, known := range []string{
		"it did not answer in time", "it went silent", "it was revoked", "its key was replaced", "its scans were prepared with another pipeline",
	} {
		if strings.HasPrefix(cause, known) {
			return known
		}
	}
	return "it declined or dropped out, and the command’s messages say why"
}

// sharedProblem likewise words a finished run's problem from its figures alone.
func sharedProblem(run coordinator.Run) string {
	switch {
	case !run.Push:
		return "The run met a problem, which the command’s messages give."
	case !run.Force && !run.Record.BeatsChance():
		return "The pack was not pushed, as it is not shown to beat chance."
	case !run.Force && run.Comparison.Worse:
		return "The pack was not pushed, as it is clearly worse than the current pack."
	}
	return "The pack was not pushed. The command’s messages say why."
}

// writeValidation gives what validate would, as far as the sites' summed counts can.
func (c federateCmd) writeValidation(h *home, run coordinator.Run, pack *modelpack.Pack) error {
	if pack == nil || pack.ID() != run.Validates {
		return fmt.Errorf("run %s validated the pack %s: give that pack with --validate", run.ID, run.Validates)
	}
	r := runReport(run, pack)
	r.Title, r.Validation = fmt.Sprintf("Validation of %s across the sites", pack.Name), run.Counts.Validation(pack, run.Preparation)
	summary := report.ForValidation(r.Validation)
	summary.Confounds = nil // counts hold no ages, sexes or sites
	if err := cmp.Or(writeOutput(c.Report, r.WriteHTML), summary.WriteText(os.Stdout)); err != nil || c.Output == "" {
		return err
	}
	return h.writeCalibrated(c.Output, c.Name, r.Validation)
}
