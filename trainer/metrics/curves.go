package metrics

import (
	"iter"
	"slices"
)

// ties yields the number of cases and controls at each probability.
func ties(sorted []Outcome) iter.Seq2[int, int] {
	return func(yield func(cases, controls int) bool) {
		cases, controls := 0, 0
		for i, o := range sorted {
			if o.Case {
				cases++
			} else {
				controls++
			}
			if i+1 < len(sorted) && sorted[i+1].Probability == o.Probability {
				continue
			}
			if !yield(cases, controls) {
				return
			}
			cases, controls = 0, 0
		}
	}
}

// AUC returns the area under the ROC curve. Any score may stand for the probability.
func AUC(outcomes []Outcome) float64 { return sortedAUC(byProbability(outcomes)) }

func sortedAUC(sorted []Outcome) float64 {
	var halfWins, positives, negatives int
	for cases, controls := range ties(sorted) {
		halfWins += cases * (2*negatives + controls)
		positives, negatives = positives+cases, negatives+controls
	}
	return ratio(halfWins, 2*positives*negatives)
}

// A Bin is a group of outcomes with neighbouring probabilities.
type Bin struct {
	Count     int
	Predicted float64
	Observed  Estimate
}

// Reliability returns the bins that are not empty, of ten of equal width.
func Reliability(outcomes []Outcome) []Bin {
	const bins = 10
	var counts, cases [bins]int
	var sums [bins]float64
	for _, o := range outcomes {
		bin := min(int(o.Probability*bins), bins-1)
		counts[bin]++
		cases[bin] += int(indicator(o.Case))
		sums[bin] += o.Probability
	}
	var filled []Bin
	proportion := proportionsOf(outcomes)
	for bin, count := range counts {
		if count > 0 {
			filled = append(filled, Bin{count, sums[bin] / float64(count), proportion(cases[bin], count-cases[bin])})
		}
	}
	return filled
}

// A Point is where one threshold lies on the ROC curve.
type Point struct{ FPR, Sensitivity float64 }

// ROC returns the curve from (0, 0) to (1, 1), or nil unless both groups are present.
func ROC(outcomes []Outcome) []Point {
	c := confuse(outcomes)
	positives, negatives := c.TP+c.FN, c.FP+c.TN
	if positives == 0 || negatives == 0 {
		return nil
	}
	curve, hits, alarms := []Point{{1, 1}}, positives, negatives
	for cases, controls := range ties(byProbability(outcomes)) {
		hits, alarms = hits-cases, alarms-controls
		curve = append(curve, Point{ratio(alarms, negatives), ratio(hits, positives)})
	}
	slices.Reverse(curve)
	return curve
}
