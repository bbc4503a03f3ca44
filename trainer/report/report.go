package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Report is one model's evaluation on one cohort.
type Report struct {
	Model  string
	Seed   uint64
	Cohort *cohort.Cohort
	// Evaluation needs only its Method and Predictions. What it lacks is left out.
	Evaluation *trainer.Evaluation
	Confounds  []trainer.Confound

	validation *trainer.Validation // nil for a cross-validation
}

// warnings are what a reader must know before any figure.
func (r Report) warnings() (warnings []string) {
	if r.Cohort.Simulated {
		warnings = append(warnings, wording.Simulated)
	}
	if r.validation != nil {
		return append(warnings, r.validation.Cautions()...)
	}
	if warning := trainer.SiteWarning(r.Cohort, r.Evaluation); warning != "" {
		warnings = append(warnings, warning)
	}
	if !r.Evaluation.Comparable().Record().BeatsChance() {
		warnings = append(warnings, "This model is not shown to beat chance. A pack with this record would call every scan inconclusive.")
	}
	return warnings
}

// cases names the case group in a sentence, and casesTitle at the start of one.
func (r Report) cases() string      { return wording.Printable(r.Cohort.Target.String()) }
func (r Report) casesTitle() string { return wording.Capital(r.cases()) }

func (r Report) controls() string      { return wording.Printable(r.Cohort.Target.Controls()) }
func (r Report) controlsTitle() string { return wording.Capital(r.controls()) }

func (r Report) title() string {
	if r.validation != nil {
		return wording.Printable("Validation of " + r.validation.Pack.Name)
	}
	return wording.Printable(fmt.Sprintf("Evaluation of %s on the %s atlas", r.Model, r.Cohort.Atlas.Name))
}

func (r Report) method() string {
	if r.validation != nil {
		return r.validationMethod()
	}
	return fmt.Sprintf("%d scans tested by %s. Features: %s, over %d regions. Seed %d.",
		len(r.Evaluation.Predictions), r.Evaluation.Method, r.Cohort.Method.Describe(), len(r.Cohort.Atlas.Regions), r.Seed)
}

// WriteText writes the tables of figures for a terminal.
func (r Report) WriteText(w io.Writer) error {
	parts := []string{r.title() + "\n" + r.method() + "\n" + r.casesTitle() + " is the positive class. Brackets hold 95% confidence intervals.\n"}
	if verdict := r.verdict(); verdict != "" {
		parts[0] += "\n" + wording.Printable(verdict) + "\n"
	}
	for _, warning := range r.warnings() {
		parts[0] += wording.Printable(warning) + "\n"
	}
	for _, t := range slices.Concat([]*table{r.metricsTable(), r.callsTable(), r.confoundsTable()}, r.subgroupTables()) {
		if t != nil {
			parts = append(parts, t.text())
		}
	}
	for _, text := range []string{r.weakestSite(), r.permutation()} {
		if text != "" {
			parts = append(parts, text+"\n")
		}
	}
	_, err := io.WriteString(w, strings.Join(append(parts, wording.Disclaimer+"\n"), "\n"))
	return err
}

// WritePredictions writes a CSV row for each scan. The label is 1 for a case,
// and the probability is exact, so that the figures can be derived again.
func WritePredictions(w io.Writer, predictions []trainer.Prediction) error {
	rows := [][]string{{"subject", "site", "fold", "label", "probability"}}
	for _, p := range predictions {
		label := "0"
		if p.Case {
			label = "1"
		}
		rows = append(rows, []string{
			batch.Text(cmp.Or(p.ID, p.File)), batch.Text(p.Site), batch.Text(p.Fold), label, strconv.FormatFloat(p.Probability, 'f', -1, 64),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
