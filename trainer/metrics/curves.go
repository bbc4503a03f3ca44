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
	// Weight is its share of all outcomes.
	Weight    float64
	Predicted float64
	Observed  Estimate
}

// Reliability returns the bins that are not empty, of ten of equal width, as
// they would be if the two groups were equally large.
func Reliability(outcomes []Outcome) []Bin {
	const bins = 10
	var counts [bins][2]int
	var sums [bins]float64
	weights, proportion := confuse(outcomes).equalWeights(), proportionsOf(outcomes)
	for _, o := range outcomes {
		bin := min(int(o.Probability*bins), bins-1)
		counts[bin][o.group()]++
		sums[bin] += weights[o.group()] * o.Probability
	}
	equalised := func(share float64) float64 { return weights[1] * share / (weights[1]*share + weights[0]*(1-share)) }
	var filled []Bin
	for bin, count := range counts {
		if weight := weights[0]*float64(count[0]) + weights[1]*float64(count[1]); weight > 0 {
			seen := proportion(count[1], count[0])
			filled = append(filled, Bin{weight, sums[bin] / weight, Estimate{equalised(seen.Value), equalised(seen.Low), equalised(seen.High)}})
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
