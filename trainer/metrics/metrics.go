// Package metrics measures predictions against the truth. Call [Summarise].
//
// Cases are the positive class, and a probability over one half predicts one.
// A figure whose denominator is zero is NaN.
package metrics

import (
	"cmp"
	"math"
	"slices"
)

// An Outcome is one prediction beside the truth.
type Outcome struct {
	Probability float64
	Case        bool
	// Subject is shared by the sessions of one person. Without it, the outcome stands alone.
	Subject string
}

// An Estimate is a figure with its 95% confidence interval.
type Estimate struct{ Value, Low, High float64 }

// Averages are over the two classes.
type Averages struct{ Precision, Recall, F1 Estimate }

// A Summary holds every figure for one set of outcomes. Its intervals count
// people and not scans, since a second session tells little that is new.
type Summary struct {
	Confusion
	Accuracy, Sensitivity, Specificity, Precision, NPV, FPR, FDR, FNR Estimate
	// BalancedAccuracy is the mean of sensitivity and specificity.
	BalancedAccuracy, F1, MCC, AUC Estimate
	// Macro weights the classes equally, and Weighted by their size.
	Macro, Weighted Averages
	// Brier is the mean squared error of the probability, and CalibrationError
	// the mean gap between predicted and observed over [Reliability]'s bins.
	// Both weight the groups equally, as a pack's probability does.
	Brier, CalibrationError float64
}

// Summarise returns all figures. The same outcomes give the same intervals.
func Summarise(outcomes []Outcome) Summary {
	sorted := byProbability(outcomes)
	c, proportion := confuse(sorted), proportionsOf(outcomes)
	cases, controls := groupSizes(outcomes)
	s := Summary{
		Confusion:   c,
		Accuracy:    proportion(c.TP+c.TN, c.FP+c.FN),
		Sensitivity: wilson(ratio(c.TP, c.TP+c.FN), cases),
		Specificity: wilson(ratio(c.TN, c.TN+c.FP), controls),
		Precision:   proportion(c.TP, c.FP),
		NPV:         proportion(c.TN, c.FN),
		FPR:         wilson(ratio(c.FP, c.TN+c.FP), controls),
		FDR:         proportion(c.FP, c.TP),
		FNR:         wilson(ratio(c.FN, c.TP+c.FN), cases),
	}
	s.BalancedAccuracy = balancedAccuracy(s.Sensitivity.Value, cases, s.Specificity.Value, controls)
	bootstrap(sorted, &s)
	s.Macro.Recall, s.Weighted.Recall = s.BalancedAccuracy, s.Accuracy // the same figures by other names
	// A bootstrap is too sure of a few people, and the score interval of groups that differ in spread.
	score := aucInterval(s.AUC.Value, cases, controls)
	s.AUC.Low, s.AUC.High = min(s.AUC.Low, score.Low), max(s.AUC.High, score.High)
	if len(outcomes) == 0 {
		s.Brier, s.CalibrationError = math.NaN(), math.NaN()
	}
	weights := c.equalWeights()
	for _, o := range outcomes {
		miss := o.Probability - indicator(o.Case)
		s.Brier += weights[o.group()] * miss * miss
	}
	for _, bin := range Reliability(outcomes) {
		s.CalibrationError += bin.Weight * math.Abs(bin.Predicted-bin.Observed.Value)
	}
	return s
}

// group is 0 for a control and 1 for a case.
func (o Outcome) group() int { return int(indicator(o.Case)) }

func byProbability(outcomes []Outcome) []Outcome {
	return slices.SortedStableFunc(slices.Values(outcomes), func(a, b Outcome) int { return cmp.Compare(a.Probability, b.Probability) })
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func ratio(part, whole int) float64 { return float64(part) / float64(whole) }
