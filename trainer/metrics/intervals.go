package metrics

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// z is the reach of a 95% interval, in standard deviations.
const z = 1.959963984540054

// people gives each outcome its subject's number, from 0 to below count.
func people(outcomes []Outcome) (numbers []int, count int) {
	known := map[string]int{}
	for _, o := range outcomes {
		number, seen := known[o.Subject]
		if !seen || o.Subject == "" {
			number, known[o.Subject] = count, count
			count++
		}
		numbers = append(numbers, number)
	}
	return numbers, count
}

// groupSizes returns how many independent people each group is worth. That is
// fewer than it has if some of them have more scans than others.
func groupSizes(outcomes []Outcome) (cases, controls float64) {
	person, count := people(outcomes)
	scans := make([][2]float64, count)
	for i, o := range outcomes {
		scans[person[i]][o.group()]++
	}
	size := func(group int) float64 {
		var sum, squares float64
		for _, n := range scans {
			sum, squares = sum+n[group], squares+n[group]*n[group]
		}
		return sum * sum / squares
	}
	return size(1), size(0)
}

// wilson estimates a proportion of n.
func wilson(p, n float64) Estimate {
	centre, reach := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return Estimate{p, max(0, centre-reach), min(1, centre+reach)}
}

// proportionsOf returns the way to estimate hits/(hits+misses) among the outcomes.
func proportionsOf(outcomes []Outcome) func(hits, misses int) Estimate {
	_, subjects := people(outcomes)
	return func(hits, misses int) Estimate {
		return wilson(ratio(hits, hits+misses), ratio((hits+misses)*subjects, len(outcomes)))
	}
}

// balancedAccuracy adds the reaches of the two groups' Wilson intervals in
// quadrature. Each is a quarter of a person wider, or small groups would be too sure.
func balancedAccuracy(sensitivity, cases, specificity, controls float64) Estimate {
	below := func(p, n float64) float64 { return p - wilson(max(0, p-0.25/n), n).Low }
	mean := (sensitivity + specificity) / 2
	return Estimate{
		mean,
		mean - math.Hypot(below(sensitivity, cases), below(specificity, controls))/2,
		mean + math.Hypot(below(1-sensitivity, cases), below(1-specificity, controls))/2,
	}
}

// aucReach is how far a measured AUC may lie from a true one. It takes Hanley
// and McNeil's variance, made symmetric in the groups, and half a pair for
// continuity. At one half it is the Mann-Whitney test.
func aucReach(truth, cases, controls float64) float64 {
	shared := ((cases+controls)/2 - 1) * ((1-truth)/(2-truth) + truth/(1+truth))
	return z*math.Sqrt(truth*(1-truth)*(1+shared)/(cases*controls)) + 0.5/(cases*controls)
}

// aucInterval holds each true AUC that has the measured one within reach.
func aucInterval(auc, cases, controls float64) Estimate {
	limit := func(outside float64) float64 {
		inside := auc
		for range 50 {
			if middle := (inside + outside) / 2; math.Abs(middle-auc) <= aucReach(middle, cases, controls) {
				inside = middle
			} else {
				outside = middle
			}
		}
		return outside
	}
	return Estimate{auc, limit(0), limit(1)}
}

// SummariseFolds is [Summarise] for the outcomes of a cross-validation. There
// each of two people is scored by a model that learnt from the other, so a
// chance likeness counts twice, and doubles the variance of a useless model's
// AUC. The interval holds one half unless the AUC is beyond that too.
func SummariseFolds(outcomes []Outcome) Summary {
	s := Summarise(outcomes)
	if cases, controls := groupSizes(outcomes); math.Abs(s.AUC.Value-0.5) <= math.Sqrt2*aucReach(0.5, cases, controls) {
		s.AUC.Low, s.AUC.High = min(s.AUC.Low, 0.5), max(s.AUC.High, 0.5)
	}
	return s
}

// derived lists the figures that are not plain proportions.
func (s *Summary) derived() []*Estimate {
	return []*Estimate{
		&s.AUC, &s.F1, &s.MCC,
		&s.Macro.Precision, &s.Macro.Recall, &s.Macro.F1,
		&s.Weighted.Precision, &s.Weighted.Recall, &s.Weighted.F1,
	}
}

// derive computes those figures, in that order.
func derive(sorted []Outcome, c Confusion) []float64 {
	macro, weighted := c.average(0.5), c.average(ratio(c.TP+c.FN, c.Total()))
	return slices.Concat([]float64{sortedAUC(sorted), c.f1(), c.mcc()}, macro[:], weighted[:])
}

// bootstrap gives the derived figures percentile intervals.
func bootstrap(sorted []Outcome, s *Summary) {
	const draws = 1000
	random := rand.New(rand.NewPCG(1, 4))
	estimates := s.derived()
	samples := make([][]float64, len(estimates))
	person, subjects := people(sorted)
	times, resampled := make([]int, subjects), make([]Outcome, 0, len(sorted))
	// A mistake that was never seen can still happen, so each cell of a draw gains half a person on average.
	unseen := func() int {
		return int(distuv.Poisson{Lambda: 0.5, Src: random}.Rand()) * len(sorted) / max(subjects, 1)
	}
	for range draws {
		clear(times)
		for range subjects {
			times[random.IntN(subjects)]++
		}
		resampled = resampled[:0]
		for i, outcome := range sorted {
			for range times[person[i]] {
				resampled = append(resampled, outcome)
			}
		}
		c := confuse(resampled)
		for i, value := range derive(resampled, Confusion{c.TP + unseen(), c.FN + unseen(), c.FP + unseen(), c.TN + unseen()}) {
			if !math.IsNaN(value) {
				samples[i] = append(samples[i], value)
			}
		}
	}
	for i, value := range derive(sorted, s.Confusion) {
		*estimates[i] = Estimate{value, math.NaN(), math.NaN()}
		if slices.Sort(samples[i]); len(samples[i]) > 0 {
			estimates[i].Low = min(value, stat.Quantile(0.025, stat.Empirical, samples[i], nil))
			estimates[i].High = max(value, stat.Quantile(0.975, stat.Empirical, samples[i], nil))
		}
	}
}
