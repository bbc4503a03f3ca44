package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// cells lists all of a summary's figures, each as a row of one cell.
func cells(s metrics.Summary) []row {
	var t table
	t.add("Balanced accuracy, %", percent.estimate(s.BalancedAccuracy))
	t.add("Accuracy, %", percent.estimate(s.Accuracy))
	t.add("Sensitivity (recall), %", percent.estimate(s.Sensitivity))
	t.add("Specificity, %", percent.estimate(s.Specificity))
	t.add("Precision (PPV), %", percent.estimate(s.Precision))
	t.add("Negative predictive value, %", percent.estimate(s.NPV))
	t.add("False positive rate, %", percent.estimate(s.FPR))
	t.add("False discovery rate, %", percent.estimate(s.FDR))
	t.add("False negative rate, %", percent.estimate(s.FNR))
	t.add("F1", fraction.estimate(s.F1))
	t.add("Matthews correlation", fraction.estimate(s.MCC))
	t.add("AUC", fraction.estimate(s.AUC))
	averages := func(kind string, a metrics.Averages) {
		t.add(kind+" precision, %", percent.estimate(a.Precision))
		t.add(kind+" recall, %", percent.estimate(a.Recall))
		t.add(kind+" F1", fraction.estimate(a.F1))
	}
	averages("Macro", s.Macro)
	averages("Weighted", s.Weighted)
	t.add("Brier score", fraction.plain(s.Brier))
	t.add("Calibration error", fraction.plain(s.CalibrationError))
	t.add("True positives", count(s.TP))
	t.add("False negatives", count(s.FN))
	t.add("False positives", count(s.FP))
	t.add("True negatives", count(s.TN))
	return t.Rows
}

// metricsTable has a column for each precision.
func (r Report) metricsTable() *table {
	t := &table{Title: "All metrics", Head: []string{"Metric"}, Note: r.casesTitle() + " is the positive class, and is predicted above a probability of one half. " +
		"Balanced accuracy, the Brier score and the calibration error weight the two groups equally. " +
		"Brackets hold 95% confidence intervals, which count subjects and not scans."}
	variants := r.Evaluation.Variants
	if len(variants) == 0 {
		variants = []trainer.Variant{{}}
	}
	if len(variants) > 1 {
		t.Note += " The columns are the same trained weights at each precision. All other results are for the first."
	}
	for i, v := range variants {
		t.Head = append(t.Head, cmp.Or(string(v.Precision), r.Model))
		column := cells(trainer.Summarise(r.Evaluation.At(v)))
		if variants[0].Bytes > 0 {
			column = append(column, row{Name: "Weights, kB", Cells: []cell{decimals(1).plain(float64(v.Bytes) / 1000)}})
		}
		if i == 0 {
			t.Rows = column
			continue
		}
		for j := range t.Rows {
			t.Rows[j].Cells = append(t.Rows[j].Cells, column[j].Cells...)
		}
	}
	return t
}

func (r Report) callsTable() *table {
	t := &table{
		Title: "Calls", Head: []string{"Call", "Scans", r.casesTitle(), r.controlsTitle(), "Right, %"},
		Note: "A pack words each probability as one of three calls. The share that is right weights the two groups equally. " +
			"Every other figure here counts the inconclusive scans too.",
	}
	calls := trainer.CountCalls(r.Evaluation.Predictions)
	for _, call := range []modelpack.Call{modelpack.Case, modelpack.Inconclusive, modelpack.Control} {
		tally, share := calls.Of(call), cell{Value: wording.Undefined}
		if call != modelpack.Inconclusive {
			share = percent.plain(calls.ShareRight(call))
		}
		t.add(r.Cohort.Target.Label(call), count(tally.Total()), count(tally.Cases), count(tally.Controls), share)
	}
	return t
}

var headlineNames = []string{"Balanced accuracy, %", "Sensitivity, %", "Specificity, %", "AUC"}

func headlines(s metrics.Summary) []cell {
	return []cell{percent.estimate(s.BalancedAccuracy), percent.estimate(s.Sensitivity), percent.estimate(s.Specificity), fraction.estimate(s.AUC)}
}

func (r Report) confoundsTable() *table {
	if len(r.Confounds) == 0 {
		return nil
	}
	t := &table{
		Title: "Confounds alone, without the scan", Head: slices.Concat([]string{"Predictor"}, headlineNames),
		Note: "Cross-validated logistic regressions on the same scans. The nearer one comes to the model, the more of the model’s result it might explain.",
	}
	t.add("The scan ("+r.Model+")", headlines(trainer.Summarise(r.Evaluation.Predictions))...)
	for _, confound := range r.Confounds {
		t.add(confound.Name, headlines(trainer.Summarise(confound.Predictions))...)
	}
	return t
}

// candidatesTable averages the settings that were tried over the folds.
func (r Report) candidatesTable() *table {
	const most = 12
	var means []trainer.Candidate
	var tried []float64
	for _, fold := range r.Evaluation.Folds {
		for _, c := range fold.Candidates {
			i := slices.IndexFunc(means, func(m trainer.Candidate) bool { return m.Name == c.Name })
			if i < 0 {
				i, means, tried = len(means), append(means, trainer.Candidate{Name: c.Name}), append(tried, 0)
			}
			tried[i]++
			means[i].AUC += (c.AUC - means[i].AUC) / tried[i]
			means[i].Weight += c.Weight / float64(len(r.Evaluation.Folds))
		}
	}
	if len(means) == 0 {
		return nil
	}
	slices.SortStableFunc(means, func(a, b trainer.Candidate) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(b.AUC, a.AUC))
	})
	t := &table{
		Title: "Settings tried", Head: []string{"Setting", "Inner AUC", "Share of the model, %"},
		Note: "Each was cross-validated inside the training fold, so no tested scan had a part in the choice. Figures are means over the folds.",
	}
	if len(means) > most {
		t.Note += fmt.Sprintf(" These are the first %d of %d.", most, len(means))
	}
	for _, c := range means[:min(most, len(means))] {
		t.add(c.Name, fraction.plain(c.AUC), percent.plain(c.Weight))
	}
	return t
}
