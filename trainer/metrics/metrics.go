// Package metrics measures predictions against the truth. Call [Summarise].
//
// Cases are the positive class, and a probability over one half predicts one.
// A figure whose denominator is zero is NaN.
package metrics

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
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

// A Summary holds every figure for one set of outcomes. Proportions have Wilson
// intervals, and the others bootstrap percentile intervals. Both count people
// and not scans, since a second session tells little that is new.
type Summary struct {
	Confusion
	Accuracy, Sensitivity, Specificity, Precision, NPV, FPR, FDR, FNR Estimate
	F1, MCC, AUC                                                      Estimate
	// Macro weights the classes equally, and Weighted by their size.
	Macro, Weighted Averages
	// Brier is the mean squared error of the probability.
	Brier float64
	// CalibrationError is the mean gap between predicted and observed over [Reliability]'s bins.
	CalibrationError float64
}

// Summarise returns all figures. The same outcomes give the same intervals.
func Summarise(outcomes []Outcome) Summary {
	sorted := byProbability(outcomes)
	c, proportion := confuse(sorted), proportionsOf(outcomes)
	s := Summary{
		Confusion:   c,
		Accuracy:    proportion(c.TP+c.TN, c.FP+c.FN),
		Sensitivity: proportion(c.TP, c.FN),
		Specificity: proportion(c.TN, c.FP),
		Precision:   proportion(c.TP, c.FP),
		NPV:         proportion(c.TN, c.FN),
		FPR:         proportion(c.FP, c.TN),
		FDR:         proportion(c.FP, c.TP),
		FNR:         proportion(c.FN, c.TP),
	}
	bootstrap(sorted, &s)
	for _, o := range outcomes {
		miss := o.Probability - indicator(o.Case)
		s.Brier += miss * miss
	}
	for _, bin := range Reliability(outcomes) {
		s.CalibrationError += math.Abs(bin.Predicted-bin.Observed.Value) * float64(bin.Count)
	}
	s.Brier, s.CalibrationError = s.Brier/float64(len(outcomes)), s.CalibrationError/float64(len(outcomes))
	return s
}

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

// proportionsOf returns the way to estimate hits/(hits+misses) among the outcomes, with Wilson's interval.
func proportionsOf(outcomes []Outcome) func(hits, misses int) Estimate {
	const z = 1.959963984540054
	_, subjects := people(outcomes)
	return func(hits, misses int) Estimate {
		n, p := ratio((hits+misses)*subjects, len(outcomes)), ratio(hits, hits+misses)
		centre, reach := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
		return Estimate{p, max(0, centre-reach), min(1, centre+reach)}
	}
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
func derive(sorted []Outcome) []float64 {
	c := confuse(sorted)
	macro, weighted := c.average(0.5), c.average(ratio(c.TP+c.FN, c.Total()))
	return slices.Concat([]float64{sortedAUC(sorted), c.f1(), c.mcc()}, macro[:], weighted[:])
}

func bootstrap(sorted []Outcome, s *Summary) {
	const draws = 1000
	random := rand.New(rand.NewPCG(1, 4))
	estimates := s.derived()
	samples := make([][]float64, len(estimates))
	person, subjects := people(sorted)
	times, resampled := make([]int, subjects), make([]Outcome, 0, len(sorted))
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
		for i, value := range derive(resampled) {
			if !math.IsNaN(value) {
				samples[i] = append(samples[i], value)
			}
		}
	}
	for i, value := range derive(sorted) {
		*estimates[i] = Estimate{value, math.NaN(), math.NaN()}
		if slices.Sort(samples[i]); len(samples[i]) > 0 {
			estimates[i].Low = stat.Quantile(0.025, stat.Empirical, samples[i], nil)
			estimates[i].High = stat.Quantile(0.975, stat.Empirical, samples[i], nil)
		}
	}
}
