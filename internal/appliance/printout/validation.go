package printout

import (
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// Validation returns the report of a pack's test on a labelled cohort. It names no subject.
func Validation(site string, v *trainer.Validation) ([]byte, error) {
	r := &report{Run: Run{Site: site}, fonts: newFonts(), packs: []*modelpack.Pack{v.Pack}}
	blocks := []block{r.prose(headline, "Validation of "+v.Pack.Name), signature, r.prose(title, v.Headline()), r.prose(body, v.Gist())}
	for _, caution := range v.Cautions() {
		blocks = append(blocks, r.prose(body.Strong(), caution))
	}
	r.summary = paginate(slices.Concat(blocks,
		[]block{section("Results, with 95% intervals")}, r.factBlocks(validationFigures(v)), []block{curves(v)},
		[]block{section("Cohort")}, r.factBlocks(validationCohort(v)),
		[]block{section("Pack " + v.Pack.Name)}, r.factBlocks(wording.Card(v.Pack))))
	d := newDocument(r.fonts, 0)
	for page := range r.summary {
		r.summaryPage(d, page)
	}
	return d.finish()
}

func (r *report) prose(s style, text string) block {
	return block{height: r.height(s, text, width) + 1.5, draw: func(d *document, y float64) { d.paragraph(left, y, width, s, text, mostLines) }}
}

func validationFigures(v *trainer.Validation) []wording.Fact {
	s, calls := trainer.Summarise(v.Evaluation.Predictions), trainer.CountCalls(v.Evaluation.Predictions)
	percent := func(e metrics.Estimate) string {
		return fmt.Sprintf("%s%% (%s to %s)", wording.Percent(e.Value), wording.Percent(e.Low), wording.Percent(e.High))
	}
	facts := []wording.Fact{
		fact("AUC", wording.AUC(v.Evaluation.Record())),
		fact("Accuracy", percent(s.BalancedAccuracy)+", with both groups weighted equally"),
		fact("Sensitivity", fmt.Sprintf("%s: %d of %d scans", percent(s.Sensitivity), s.TP, s.TP+s.FN)),
		fact("Specificity", fmt.Sprintf("%s: %d of %d scans", percent(s.Specificity), s.TN, s.TN+s.FP)),
		fact("Calibration", "error "+wording.Fraction(s.CalibrationError)+", Brier score "+wording.Fraction(s.Brier)),
	}
	label := "Calls"
	for _, call := range wording.Calls {
		tally := calls.Of(call)
		facts, label = append(facts, fact(label, wording.Capital(v.Pack.Target.Label(call))+": "+wording.Groups(v.Pack.Target, tally.Cases, tally.Controls))), ""
	}
	return facts
}

func validationCohort(v *trainer.Validation) []wording.Fact {
	who := trainer.Describe(v.Cohort)
	facts := wording.Facts("Tested on", append(wording.Cohort(v.Pack.Target, who), wording.Scans(v.Cohort.Preparation, who))...)
	for _, omission := range v.Cohort.Omissions() {
		facts = append(facts, fact("", fmt.Sprintf("%s (%d)", omission.Cause, omission.Count)))
	}
	return facts
}

// curves draws the ROC curve beside the calibration.
func curves(v *trainer.Validation) block {
	var roc, reliability [][2]float64
	outcomes := trainer.Outcomes(v.Evaluation.Predictions)
	for _, p := range metrics.ROC(outcomes) {
		roc = append(roc, [2]float64{p.FPR, p.Sensitivity})
	}
	for _, bin := range metrics.Reliability(outcomes) {
		reliability = append(reliability, [2]float64{bin.Predicted, bin.Observed.Value})
	}
	return block{height: chartSide + 18, draw: func(d *document, y float64) {
		d.unitChart(left+6, y+8, "ROC curve: sensitivity", "False positive rate. The diagonal is chance.", roc)
		d.unitChart(left+6+width/2, y+8, "Calibration: share of cases, for equal groups", "Probability. The diagonal is ideal.", reliability)
	}}
}

const chartSide = 56.0

// unitChart joins points in a square from 0 to 1 both ways.
func (d *document) unitChart(x, y float64, above, below string, points [][2]float64) {
	d.text(x, y-5, width/2, body.Strong(), above)
	d.fill(x, y, chartSide, chartSide, wash)
	d.text(x-6, y-1, 4.5, caption.Right(), "1")
	d.text(x-6, y+chartSide, 4.5, caption.Right(), "0")
	d.text(x, y+chartSide, chartSide, caption.Right(), "1")
	d.text(x, y+chartSide+4, width/2, caption, below)
	d.pdf.SetDrawColor(int(band.R), int(band.G), int(band.B))
	d.pdf.Line(x, y+chartSide, x+chartSide, y)
	d.pdf.SetDrawColor(int(ink.R), int(ink.G), int(ink.B))
	d.setFill(ink)
	for i, to := range points {
		from := points[max(i-1, 0)]
		d.pdf.Line(x+chartSide*from[0], y+chartSide*(1-from[1]), x+chartSide*to[0], y+chartSide*(1-to[1]))
		d.pdf.Circle(x+chartSide*to[0], y+chartSide*(1-to[1]), 0.3, "F")
	}
}
