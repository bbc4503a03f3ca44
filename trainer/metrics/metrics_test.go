package metrics_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// draw makes outcomes whose probabilities are calibrated, and rounded to so many steps.
func draw(count int, steps float64, seed uint64) []metrics.Outcome {
	random, outcomes := rand.New(rand.NewPCG(seed, 0)), make([]metrics.Outcome, count)
	for i := range outcomes {
		p := math.Round(random.Float64()*steps) / steps
		outcomes[i] = metrics.Outcome{Probability: p, Case: random.Float64() < p}
	}
	return outcomes
}

func groups(cases, controls []float64) (outcomes []metrics.Outcome) {
	for i, p := range append(cases, controls...) {
		outcomes = append(outcomes, metrics.Outcome{Probability: p, Case: i < len(cases)})
	}
	return outcomes
}

func figures(s metrics.Summary) map[string]float64 {
	all := map[string]float64{
		"TP": float64(s.TP), "FN": float64(s.FN), "FP": float64(s.FP), "TN": float64(s.TN),
		"F1": s.F1.Value, "MCC": s.MCC.Value, "AUC": s.AUC.Value, "Brier": s.Brier, "CalibrationError": s.CalibrationError,
	}
	for name, e := range map[string]metrics.Estimate{
		"Accuracy": s.Accuracy, "Sensitivity": s.Sensitivity, "Specificity": s.Specificity, "Precision": s.Precision,
		"NPV": s.NPV, "FPR": s.FPR, "FDR": s.FDR, "FNR": s.FNR,
	} {
		all[name], all[name+" low"], all[name+" high"] = e.Value, e.Low, e.High
	}
	for name, a := range map[string]metrics.Averages{"macro": s.Macro, "weighted": s.Weighted} {
		all[name+" precision"], all[name+" recall"], all[name+" F1"] = a.Precision.Value, a.Recall.Value, a.F1.Value
	}
	return all
}

func same(a, b float64) bool { return scalar.Same(a, b) || scalar.EqualWithinAbs(a, b, 1e-9) }

func TestAgreesWithScikitLearnAndSciPy(t *testing.T) {
	cases := map[string][]metrics.Outcome{
		"many":           draw(500, 1e9, 1),
		"few":            draw(9, 1e9, 2),
		"ties":           draw(200, 10, 3),
		"all tied":       groups([]float64{0.5, 0.5}, []float64{0.5, 0.5, 0.5}),
		"perfect":        groups([]float64{1, 0.8}, []float64{0, 0.3, 0.4}),
		"reversed":       groups([]float64{0, 0.3, 0.4}, []float64{1, 0.8}),
		"all called":     groups([]float64{0.9, 0.6}, []float64{0.7}),
		"only autistic":  groups([]float64{0.9, 0.6, 0.2}, nil),
		"only controls":  groups(nil, []float64{0.9, 0.4, 0.2}),
		"one true alarm": groups([]float64{0.9}, nil),
	}
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	python := exec.CommandContext(t.Context(), need.Python(t, "sklearn", "scipy"), "testdata/sklearn_figures.py")
	python.Stdin, python.Stderr = bytes.NewReader(input), t.Output()
	output, err := python.Output()
	var theirs map[string]map[string]string
	if err := errors.Join(err, json.Unmarshal(output, &theirs)); err != nil {
		t.Fatal(err)
	}
	for name, outcomes := range cases {
		for figure, got := range figures(metrics.Summarise(outcomes)) {
			if want, err := strconv.ParseFloat(theirs[name][figure], 64); err != nil || !same(got, want) {
				t.Errorf("%s: %s is %v, want %q", name, figure, got, theirs[name][figure])
			}
		}
	}
}

func TestAWorkedExample(t *testing.T) {
	got := figures(metrics.Summarise(groups([]float64{0.9, 0.8, 0.6, 0.4}, []float64{0.8, 0.7, 0.5, 0.3, 0.2, 0.1})))
	for figure, want := range map[string]float64{
		"TP": 3, "FN": 1, "FP": 2, "TN": 4,
		"Accuracy": 0.7, "Sensitivity": 0.75, "Specificity": 4.0 / 6, "Precision": 0.6, "NPV": 0.8, "FPR": 2.0 / 6, "FDR": 0.4, "FNR": 0.25,
		"F1": 6.0 / 9, "MCC": 10 / math.Sqrt(600), "AUC": 18.5 / 24, "Brier": 0.57/8 + 1.52/12,
		"CalibrationError": (0.1+0.4+0.6)/8 + (0.7+0.5+0.3+0.2+0.1)/12 + 0.8/12 - 0.2/8,
		"macro precision":  0.7, "weighted precision": 0.72, "weighted recall": 0.7,
	} {
		if !same(got[figure], want) {
			t.Errorf("%s is %v, want %v", figure, got[figure], want)
		}
	}
}

func TestAUCIsTheShareOfPairsInOrder(t *testing.T) {
	for seed := range uint64(200) {
		outcomes := draw(int(seed%40), float64(1+seed%7), seed)
		var wins, pairs float64
		for _, a := range outcomes {
			for _, c := range outcomes {
				if !a.Case || c.Case {
					continue
				}
				if pairs++; a.Probability > c.Probability {
					wins++
				} else if a.Probability == c.Probability {
					wins += 0.5
				}
			}
		}
		if got := metrics.AUC(outcomes); !same(got, wins/pairs) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, wins/pairs)
		}
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	// The figures of calibrated probabilities that are spread evenly.
	const accuracy, f1, mcc, auc = 0.75, 0.75, 0.5, 5.0 / 6
	const trials = 150
	misses := map[string]float64{"accuracy": 0, "F1": 0, "MCC": 0, "AUC": 0}
	for seed := range uint64(trials) {
		s := metrics.Summarise(draw(100, 1e9, seed))
		for name, c := range map[string]struct {
			metrics.Estimate
			truth float64
		}{"accuracy": {s.Accuracy, accuracy}, "F1": {s.F1, f1}, "MCC": {s.MCC, mcc}, "AUC": {s.AUC, auc}} {
			if !(c.Low <= c.truth && c.truth <= c.High) {
				misses[name]++
			}
		}
	}
	for name, count := range misses {
		if p := (distuv.Binomial{N: trials, P: 0.05}).CDF(count); p < 0.001 || p > 0.999 {
			t.Errorf("%s: %g of %d intervals miss", name, count, trials)
		}
	}
}

func TestNoOutcomesGiveNoFigures(t *testing.T) {
	counts := []string{"TP", "FN", "FP", "TN"}
	for figure, got := range figures(metrics.Summarise(nil)) {
		if !slices.Contains(counts, figure) && !math.IsNaN(got) {
			t.Errorf("%s is %v", figure, got)
		}
	}
}

func TestRepeatedSessionsDoNotNarrowTheIntervals(t *testing.T) {
	once := draw(60, 1e6, 7)
	for i := range once {
		once[i].Subject = strconv.Itoa(i)
	}
	want, got := metrics.Summarise(once), metrics.Summarise(slices.Repeat(once, 4))
	for name, pair := range map[string][2]metrics.Estimate{
		"accuracy": {got.Accuracy, want.Accuracy}, "sensitivity": {got.Sensitivity, want.Sensitivity}, "AUC": {got.AUC, want.AUC},
	} {
		if !scalar.EqualWithinAbs(pair[0].Low, pair[1].Low, 1e-9) || !scalar.EqualWithinAbs(pair[0].High, pair[1].High, 1e-9) {
			t.Errorf("%s is %v with each scan four times, and %v with it once", name, pair[0], pair[1])
		}
	}
}

func TestNoIntervalHasZeroWidth(t *testing.T) {
	high, low := slices.Repeat([]float64{0.9}, 40), slices.Repeat([]float64{0.1}, 40)
	for i, outcomes := range [][]metrics.Outcome{
		groups(high[:1:1], low[:1]), groups(low[:1:1], high[:1]), groups(high, low), groups(low, high), groups(high, high), groups(high[:1:1], nil),
	} {
		s := metrics.Summarise(outcomes)
		for j, e := range []metrics.Estimate{
			s.Accuracy, s.BalancedAccuracy, s.Sensitivity, s.Specificity, s.Precision, s.NPV, s.FPR, s.FDR, s.FNR, s.F1, s.MCC, s.AUC,
			s.Macro.Precision, s.Macro.Recall, s.Macro.F1, s.Weighted.Precision, s.Weighted.Recall, s.Weighted.F1,
		} {
			if !math.IsNaN(e.Value) && !(e.High-e.Low > 0.01 && e.Low <= e.Value+1e-12 && e.Value <= e.High+1e-12) {
				t.Errorf("set %d, figure %d: %+v", i, j, e)
			}
		}
	}
}

func TestSmallAndLopsidedCohortsKeepTheirCoverage(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(5, 5))
	for _, size := range [][2]int{{2, 2}, {3, 3}, {2, 30}, {5, 35}, {10, 10}} {
		for _, gap := range []float64{0, 1.5} {
			sample := func(count int, mean float64) (values []float64) {
				for range count {
					values = append(values, distuv.UnitNormal.CDF(mean+random.NormFloat64()))
				}
				return values
			}
			var aucTooHigh, accuracyMissed int
			auc, accuracy := distuv.UnitNormal.CDF(gap/math.Sqrt2), distuv.UnitNormal.CDF(gap/2)
			for range trials {
				s := metrics.Summarise(groups(sample(size[0], gap/2), sample(size[1], -gap/2)))
				if s.AUC.Low > auc {
					aucTooHigh++
				}
				if s.BalancedAccuracy.Low > accuracy || s.BalancedAccuracy.High < accuracy {
					accuracyMissed++
				}
			}
			if aucTooHigh > 0.04*trials || accuracyMissed > 0.08*trials {
				t.Errorf("%v, gap %v: of %d intervals, %d lie above the AUC and %d miss the accuracy", size, gap, trials, aucTooHigh, accuracyMissed)
			}
		}
	}
}

func TestTheMixOfGroupsMovesNoBalancedFigure(t *testing.T) {
	cases, controls := []float64{0.9, 0.75, 0.45}, []float64{0.7, 0.4, 0.2, 0.1}
	even, lopsided := metrics.Summarise(groups(cases, controls)), metrics.Summarise(groups(cases, slices.Repeat(controls, 7)))
	if !same(even.BalancedAccuracy.Value, lopsided.BalancedAccuracy.Value) || !same(even.Brier, lopsided.Brier) || !same(even.CalibrationError, lopsided.CalibrationError) {
		t.Errorf("%+v became %+v", even, lopsided)
	}
}
