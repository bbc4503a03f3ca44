package trainer

import (
	"slices"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// Summarise measures a set of predictions.
func Summarise(predictions []Prediction) metrics.Summary {
	if slices.ContainsFunc(predictions, func(p Prediction) bool { return p.Fold != predictions[0].Fold }) {
		return metrics.SummariseFolds(Outcomes(predictions))
	}
	return metrics.Summarise(Outcomes(predictions))
}

// Outcomes pairs each prediction with the truth.
func Outcomes(predictions []Prediction) []metrics.Outcome {
	paired := make([]metrics.Outcome, len(predictions))
	for i, p := range predictions {
		paired[i] = metrics.Outcome{Probability: p.Probability, Case: p.Case, Subject: p.ID}
	}
	return paired
}

// Record returns the figures that a pack carries.
func (e *Evaluation) Record() modelpack.Record {
	if len(e.Predictions) == 0 {
		return modelpack.Record{Method: e.Method, Balanced: true, Accuracy: 0.5, AUC: 0.5, AccuracyInterval: [2]float64{0, 1}, AUCInterval: [2]float64{0, 1}}
	}
	return newRecord(e.Method, Summarise(e.Predictions), CountCalls(e.Predictions))
}

func newRecord(method string, s metrics.Summary, calls modelpack.Calls) modelpack.Record {
	record := modelpack.Record{
		Method: method, Balanced: true,
		Accuracy: s.BalancedAccuracy.Value, Sensitivity: s.Sensitivity.Value, Specificity: s.Specificity.Value, AUC: s.AUC.Value,
		AccuracyInterval: [2]float64{s.BalancedAccuracy.Low, s.BalancedAccuracy.High},
		AUCInterval:      [2]float64{s.AUC.Low, s.AUC.High},
		CalibrationError: s.CalibrationError,
		Calls:            calls,
	}
	if !record.BeatsChance() { // the pack will make no other call
		record.Calls = modelpack.Calls{Inconclusive: calls.All()}
	}
	return record
}

// CountCalls says who received each call.
func CountCalls(predictions []Prediction) (calls modelpack.Calls) {
	for _, p := range predictions {
		if tally := calls.Of(p.Call); p.Case {
			tally.Cases++
		} else {
			tally.Controls++
		}
	}
	return calls
}

// SiteWarning is empty unless an evaluation's figures may come from telling sites apart.
func SiteWarning(c *cohort.Cohort, e *Evaluation) string {
	warning, fair := "Warning: the share of cases differs between the sites, which can flatter these figures.", e.Comparable()
	if err := CheckSites(c); err != nil {
		warning = "Warning: " + err.Error() + "."
	} else if fair == e {
		return ""
	}
	if len(fair.Predictions) == 0 {
		return warning + " No site has both groups, so these figures say nothing of the diagnosis."
	}
	return warning + " On equally many of each group from each site, the AUC is " + wording.AUC(fair.Record()) + "."
}
