package learn

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

// Noisy counts are not subjects, and cannot be scored as if they were. This file
// weighs every way that the margins might be spread by how well it explains them.

// A binormal spreads each group's margins normally, with the same deviation.
type binormal struct{ auc, separation, centre, deviation float64 }

// separationAt returns the distance between the groups' means, in deviations, that gives an AUC.
func separationAt(auc float64) float64 { return math.Sqrt2 * distuv.UnitNormal.Quantile(auc) }

// below returns the share of a group whose margins are under a limit.
func (b binormal) below(group int, limit float64) float64 {
	return distuv.UnitNormal.CDF((limit-b.centre)/b.deviation - (float64(group)-0.5)*b.separation)
}

func (b binormal) calibration() modelpack.Calibration {
	slope := b.separation / b.deviation
	return modelpack.Calibration{Slope: slope, Intercept: -slope * b.centre}
}

// A posterior holds binormals in order of AUC, with weights that add up to 1.
type posterior struct {
	models  []binormal
	weights []float64
}

const aucStep = 0.01

// weigh takes every AUC to be as likely as any other before the counts.
func (h Histogram) weigh(counts []float64, noise float64) (p posterior) {
	limits, shares := make([]float64, h.Bins), make([]float64, h.Bins)
	for bin := range limits {
		limits[bin] = h.at(float64(bin + 1))
	}
	for auc := aucStep / 2; auc < 1; auc += aucStep {
		separation := separationAt(auc)
		for centre := -20; centre <= 20; centre++ {
			for width := -12; width <= 8; width++ {
				b := binormal{auc, separation, h.Scale * float64(centre) / 10, h.Scale * math.Exp2(float64(width)/4)}
				fit := 0.0
				for group := range 2 {
					under := 0.0
					for bin, limit := range limits {
						shares[bin] = b.below(group, limit) - under
						under += shares[bin]
					}
					fit += logLikelihood(counts[group*h.Bins:][:h.Bins], shares, noise)
				}
				p.models, p.weights = append(p.models, b), append(p.weights, fit)
			}
		}
	}
	return p.normalised()
}

// logLikelihood is that of a group's counts, at the size of group that fits them best.
func logLikelihood(counts, shares []float64, noise float64) float64 {
	const misfit = 0.05 // real margins are not quite normal, which shows in large counts
	size, variances := max(floats.Sum(counts), 1), 1.0
	var cc, cs, ss float64
	for bin, count := range counts {
		expected := size * shares[bin]
		variance := noise*noise + 1 + expected + misfit*misfit*expected*expected
		cc, cs, ss = cc+count*count/variance, cs+count*shares[bin]/variance, ss+shares[bin]*shares[bin]/variance
		variances *= variance
	}
	return -(cc - max(cs, 0)*cs/ss + math.Log(variances)) / 2
}

// normalised takes weights that are logarithms, and drops the models that have next to none.
func (p posterior) normalised() (kept posterior) {
	total := floats.LogSumExp(p.weights)
	for i, weight := range p.weights {
		if weight-total > -20 {
			kept.models, kept.weights = append(kept.models, p.models[i]), append(kept.weights, math.Exp(weight-total))
		}
	}
	return kept
}

func (p posterior) mean(of func(binormal) float64) (mean float64) {
	for i, b := range p.models {
		mean += p.weights[i] * of(b)
	}
	return mean
}

// interval holds a share with a probability of 95%. It is widened by the grid's step.
func (p posterior) interval(of func(binormal) float64) [2]float64 {
	values, weights := make([]float64, len(p.models)), slices.Clone(p.weights)
	for i, b := range p.models {
		values[i] = of(b)
	}
	stat.SortWeighted(values, weights)
	at := func(q float64) float64 { return stat.Quantile(q, stat.Empirical, values, weights) }
	return [2]float64{max(at(0.025)-aucStep/2, 0), min(at(0.975)+aucStep/2, 1)}
}

// calibration leans on the margins being logits already, as the reference's were.
// The counts move it only as far as they stand out from their noise.
func (p posterior) calibration(scale float64) modelpack.Calibration {
	slope, centre := distuv.Normal{Mu: 1, Sigma: 0.3}, distuv.Normal{Sigma: 0.3 * scale}
	leaning := posterior{models: p.models}
	for i, b := range p.models {
		leaning.weights = append(leaning.weights, math.Log(p.weights[i])+slope.LogProb(b.calibration().Slope)+centre.LogProb(b.centre))
	}
	leaning = leaning.normalised()
	c := trainer.Calibrate(nil, nil) // for the usual inconclusive band
	c.Slope = max(leaning.mean(func(b binormal) float64 { return b.calibration().Slope }), 0)
	c.Intercept = -c.Slope * leaning.mean(func(b binormal) float64 { return b.centre })
	return c
}

// estimate returns a calibration and a record for counts that each have noise of
// that deviation. The record owes nothing to the reference's.
func (h Histogram) estimate(counts []float64, noise float64) (modelpack.Calibration, modelpack.Record) {
	p := h.weigh(counts, noise)
	c := p.calibration(h.Scale)
	// under gives the share of a group that gets less than a probability.
	under := func(group int, probability float64) func(binormal) float64 {
		limit := (math.Log(probability/(1-probability)) - c.Intercept) / cmp.Or(c.Slope, 1e-9)
		return func(b binormal) float64 { return b.below(group, limit) }
	}
	rightControls, wrongCases := under(0, 0.5), under(1, 0.5)
	accuracy := func(b binormal) float64 { return (rightControls(b) + 1 - wrongCases(b)) / 2 }
	auc := func(b binormal) float64 { return b.auc }
	record := modelpack.Record{
		Balanced: true, Estimated: true,
		Accuracy: p.mean(accuracy), AccuracyInterval: p.interval(accuracy), AUC: p.mean(auc), AUCInterval: p.interval(auc),
		Sensitivity: 1 - p.mean(wrongCases), Specificity: p.mean(rightControls),
		CalibrationError: p.mean(func(b binormal) float64 { return b.calibrationError(c) }),
	}
	each := max(floats.Sum(counts)/2, 1)
	tally := func(probability float64) modelpack.Tally {
		return modelpack.Tally{Controls: whole(each * p.mean(under(0, probability))), Cases: whole(each * p.mean(under(1, probability)))}
	}
	low, high, all := tally(c.Low), tally(c.High), whole(each)
	if !record.BeatsChance() { // the pack will make no call
		low, high = modelpack.Tally{}, modelpack.Tally{Cases: all, Controls: all}
	}
	record.Calls = modelpack.Calls{
		Control:      low,
		Inconclusive: modelpack.Tally{Cases: high.Cases - low.Cases, Controls: high.Controls - low.Controls},
		Case:         modelpack.Tally{Cases: all - high.Cases, Controls: all - high.Controls},
	}
	return c, record
}

// calibrationError is the mean distance from c's probability to the true one, at the middle of each third of each group.
func (b binormal) calibrationError(c modelpack.Calibration) (distance float64) {
	for _, side := range [...]float64{-0.5, 0.5} {
		for _, z := range [...]float64{-0.97, 0, 0.97} {
			margin := b.centre + (side*b.separation+z)*b.deviation
			distance += math.Abs(c.Probability(margin)-b.calibration().Probability(margin)) / 6
		}
	}
	return distance
}
