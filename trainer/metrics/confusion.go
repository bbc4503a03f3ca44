package metrics

import "math"

// A Confusion counts true and false positives and negatives.
type Confusion struct{ TP, FN, FP, TN int }

// Total counts all outcomes.
func (c Confusion) Total() int { return c.TP + c.FN + c.FP + c.TN }

func confuse(outcomes []Outcome) (c Confusion) {
	for _, o := range outcomes {
		switch predicted := o.Probability > 0.5; {
		case predicted && o.Case:
			c.TP++
		case predicted:
			c.FP++
		case o.Case:
			c.FN++
		default:
			c.TN++
		}
	}
	return c
}

// equalWeights returns the weight of a control and of a case. All add up to 1, and the groups that are present have equal shares.
func (c Confusion) equalWeights() [2]float64 {
	controls, cases := c.FP+c.TN, c.TP+c.FN
	groups := min(controls, 1) + min(cases, 1)
	return [2]float64{ratio(1, groups*max(controls, 1)), ratio(1, groups*max(cases, 1))}
}

func (c Confusion) f1() float64 { return ratio(2*c.TP, 2*c.TP+c.FP+c.FN) }

func (c Confusion) mcc() float64 {
	tp, fn, fp, tn := float64(c.TP), float64(c.FN), float64(c.FP), float64(c.TN)
	return (tp*tn - fp*fn) / math.Sqrt((tp+fp)*(tp+fn)*(tn+fp)*(tn+fn))
}

// average returns precision, recall and F1 over both classes, with that weight on the cases.
func (c Confusion) average(weight float64) (figures [3]float64) {
	controls := Confusion{TP: c.TN, FN: c.FP, FP: c.FN, TN: c.TP}
	for i, class := range []Confusion{c, controls} {
		share := [...]float64{weight, 1 - weight}[i]
		if share == 0 {
			continue // an absent class has no figures, and needs none
		}
		figures[0] += share * ratio(class.TP, class.TP+class.FP)
		figures[1] += share * ratio(class.TP, class.TP+class.FN)
		figures[2] += share * class.f1()
	}
	return figures
}
