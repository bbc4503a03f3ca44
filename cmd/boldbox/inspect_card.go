package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/modelpack"
)

// writeCard prints what a pack is, whom it was trained on, and how well it does.
func writeCard(w io.Writer, p *modelpack.Pack) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", label, printable(fmt.Sprintf(format, args...)))
	}
	line("Pack", "%s (id %s, serial %d, format %d)", p.Name, p.ID(), p.Serial, modelpack.FormatVersion)
	line("Signed with", "key %s", signed.KeyID(p.Signer()))
	line("Network", "%s, %d int8 parameters", p.Model, p.Network.Parameters())
	if pruned := p.Network.Pruned(); pruned > 0 {
		line("", "%d of them are pruned to zero and skipped, which leaves %d", pruned, p.Network.Parameters()-pruned)
	}
	line("Atlas", "%s, %d regions", p.Atlas.Name, len(p.Atlas.Regions))
	line("Features", "%s (recipe %s)", p.Recipe.Method.Describe(), p.Recipe.Fingerprint())
	for i, fact := range describeCohort(p.Cohort) {
		line([]string{"Trained on", ""}[min(i, 1)], "%s", fact)
	}
	r := p.Record
	line("Tested by", "%s", r.Method)
	line("Accuracy", "%.1f%% (95%% interval %.1f to %.1f)", 100*r.Accuracy, 100*r.AccuracyInterval[0], 100*r.AccuracyInterval[1])
	line("", "sensitivity %.1f%%, specificity %.1f%%", 100*r.Sensitivity, 100*r.Specificity)
	line("AUC", "%.3f (%.3f to %.3f)", r.AUC, r.AUCInterval[0], r.AUCInterval[1])
	line("Calibration", "error %.3f; inconclusive from %.2f to %.2f", r.CalibrationError, p.Calibration.Low, p.Calibration.High)
	for i, call := range []modelpack.Call{modelpack.Case, modelpack.Control} {
		right, total := r.Right(call)
		line([]string{"Calls", ""}[i], "%s: right for %d of %d", p.Target.Describe(call), right, total)
	}
	line("", "%s: %d", p.Target.Label(modelpack.Inconclusive), r.Calls.Of(modelpack.Inconclusive).Total())
	fmt.Fprintf(table, "\n%s\n", modelpack.Disclaimer)
	return table.Flush()
}

func describeCohort(c modelpack.Cohort) []string {
	kind := "subjects"
	if c.Simulated {
		kind = "SIMULATED subjects"
	}
	facts := []string{fmt.Sprintf("%d %s: %d autism, %d control", c.Subjects, kind, c.Cases, c.Subjects-c.Cases)}
	facts = append(facts, c.SexAndAge()...)
	if c.TimePoints.Max > 0 {
		facts = append(facts, fmt.Sprintf("scans of %v time points", c.TimePoints))
	}
	var sites []string
	for _, site := range c.Sites {
		if site.Subjects > 0 { // a federation does not learn each site's number
			site.Name += fmt.Sprintf(" (%d)", site.Subjects)
		}
		sites = append(sites, site.Name)
	}
	for row := range slices.Chunk(sites, 6) {
		facts = append(facts, "at "+strings.Join(row, ", "))
	}
	return facts
}
