package report

import (
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer"
)

// A section is left out if it has nothing but its title.
type section struct {
	Title   string
	Figures []*figure
	Tables  []*table
	// Text comes first.
	Text string
}

// WriteHTML writes one page that needs no script and no other file. It names no subject.
func (r Report) WriteHTML(w io.Writer) error {
	s := trainer.Summarise(r.Evaluation.Predictions)
	views, regions := r.saliency()
	var sections []section
	add := func(title, text string, figures []*figure, tables ...*table) {
		if figures, tables = present(figures), present(tables); len(text)+len(figures)+len(tables) > 0 {
			sections = append(sections, section{title, figures, tables, text})
		}
	}
	add("Results", "", []*figure{r.rocFigure(s), r.confusionFigure(s)}, r.confoundsTable(), r.metricsTable())
	add("Permutation test", r.permutation(), []*figure{r.permutationFigure()})
	add("Calibration", "", []*figure{r.calibrationFigure(s), r.probabilitiesFigure()}, r.callsTable())
	add("Training", "", r.curveFigures("Epoch"), r.candidatesTable())
	add("Subgroups", r.weakestSite(), []*figure{r.siteFigure(s)}, r.subgroupTables()...)
	add("In the brain", r.whyNoRegions(regions), []*figure{r.connectomesFigure(), views}, regions)

	content := map[string]any{
		"Method": r.method(), "Names": headlineNames, "Headlines": headlines(s),
		"Cohort": r.cohortTable(), "LeftOut": r.leftOut(), "Sections": sections, "Warnings": r.warnings(), "Verdict": r.verdict(),
		"Methods": MethodsHTML(r.Methods()),
	}
	var body strings.Builder
	if err := templates.ExecuteTemplate(&body, "report.html", content); err != nil {
		return err
	}
	return Page(w, r.title(), template.HTML(body.String()))
}

// curveFigures caps the accuracy, since a federation's counts carry noise.
func (r Report) curveFigures(unit string) []*figure {
	return []*figure{
		r.curveFigure("Loss", unit, "Cross-entropy", func(s nn.Score) float64 { return s.Loss }),
		r.curveFigure("Accuracy", unit, "Accuracy, %", func(s nn.Score) float64 { return 100 * min(s.Accuracy, 1) }),
	}
}

func present[T any](items []*T) []*T {
	return slices.DeleteFunc(items, func(item *T) bool { return item == nil })
}
