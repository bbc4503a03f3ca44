package report

import (
	"html/template"
	"io"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Federation reports a run across sites, of whom only sums are known.
type Federation struct {
	Title string
	// Pack is the one trained, or the one tested if there is a Validation.
	Pack       *modelpack.Pack
	Validation *trainer.Validation
	Curve      []trainer.Epoch
	// Sites says what part each site took.
	Sites    []wording.Fact
	Notes    []string
	Warnings []string
	// Privacy describes the run's budget, if it had one.
	Privacy string
}

// WriteHTML writes one page that needs no script and no other file.
func (f Federation) WriteHTML(w io.Writer) error {
	content := map[string]any{"Run": f, "Card": wording.Card(f.Pack)}
	if v := f.Validation; v != nil {
		r := Report{Model: f.Pack.Model, Cohort: v.Cohort, Evaluation: v.Evaluation, validation: v}
		s := trainer.Summarise(r.Evaluation.Predictions)
		content["Verdict"], content["Warnings"], content["Tables"] = r.verdict(), r.warnings(), []*table{r.metricsTable(), r.callsTable()}
		content["Figures"] = present([]*figure{r.rocFigure(s), r.confusionFigure(s), r.calibrationFigure(s), r.probabilitiesFigure()})
	} else {
		r := Report{Evaluation: &trainer.Evaluation{Folds: make([]trainer.FoldReport, 1)}}
		r.Evaluation.Folds[0].Curve = f.Curve
		curves := present(r.curveFigures("Round"))
		for _, curve := range curves {
			curve.Note = "Summed over the sites, for the model that each round began with."
		}
		content["Figures"] = curves
		if f.Pack.Cohort.Simulated {
			content["Warnings"] = []string{wording.Simulated}
		}
	}
	shown := Report{Cohort: &cohort.Cohort{Atlas: f.Pack.Atlas, Target: f.Pack.Target}, Evaluation: &trainer.Evaluation{
		Saliency:  trainer.SaliencyAtCentre(f.Pack.Network),
		Procedure: trainer.Procedure{Saliency: "Saliency is the size of the network’s gradient over a region’s connections. No scan leaves its site, so it is taken at the average training scan."},
	}}
	views, regions := shown.saliency()
	content["Views"], content["Regions"], content["NoRegions"], content["Methods"] = views, regions, shown.whyNoRegions(regions), MethodsHTML(f.methods())
	var body strings.Builder
	if err := templates.ExecuteTemplate(&body, "federation.html", content); err != nil {
		return err
	}
	return Page(w, wording.Printable(f.Title), template.HTML(body.String()))
}
