package trainer

import (
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// Summarise measures a set of predictions.
func Summarise(predictions []Prediction) metrics.Summary {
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
	s := Summarise(e.Predictions)
	record := modelpack.Record{
		Method:   e.Method,
		Accuracy: s.Accuracy.Value, Sensitivity: s.Sensitivity.Value, Specificity: s.Specificity.Value, AUC: s.AUC.Value,
		AccuracyInterval: [2]float64{s.Accuracy.Low, s.Accuracy.High},
		AUCInterval:      [2]float64{s.AUC.Low, s.AUC.High},
		CalibrationError: s.CalibrationError,
	}
	for _, p := range e.Predictions {
		tally := record.Calls.Of(p.Call)
		if p.Case {
			tally.Cases++
		} else {
			tally.Controls++
		}
	}
	return record
}
