package wording

import (
	"cmp"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack"
)

// Unproven goes with every result of a pack whose record does not beat chance.
const Unproven = "This pack is not shown to beat chance, so it calls every scan inconclusive."

// WhyUnproven gives the figures behind [Unproven].
func WhyUnproven(r modelpack.Record) string {
	if r.AUCInterval == [2]float64{} || r.AUCInterval == [2]float64{0, 1} {
		return "its AUC on held-out scans could not be measured"
	}
	return fmt.Sprintf("its AUC on held-out scans may be as low as %s, and guessing gives 0.5", Fraction(r.AUCInterval[0]))
}

// Length words a scan's length, as in "180 time points (6.0 minutes)". It is empty if that is unknown.
func Length(l modelpack.Length) string {
	switch {
	case l.TimePoints == 0:
		return ""
	case l.Minutes == 0:
		return Count(l.TimePoints, "time point")
	}
	return fmt.Sprintf("%s (%.1f minutes)", Count(l.TimePoints, "time point"), l.Minutes)
}

// TrainingScans says how a pack's training scans were prepared, and how long they were.
func TrainingScans(p *modelpack.Pack) string { return Scans(p.Preparation, p.Cohort) }

// Preparation names a pipeline and its strategy.
func Preparation(p connectome.Preparation) string {
	const unknown = "not recorded"
	return "pipeline " + cmp.Or(p.Pipeline, unknown) + ", strategy " + cmp.Or(p.Strategy, unknown)
}

// Scans says the same of any cohort.
func Scans(p connectome.Preparation, c modelpack.Cohort) string {
	text := Preparation(p)
	if length := Length(c.Usual); length != "" {
		text += "; usually " + length
	}
	return text
}
