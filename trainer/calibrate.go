package trainer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack"
)

// A call needs odds of about two to one.
const inconclusiveLow, inconclusiveHigh = 0.35, 0.65

// Calibrate fits Platt's logistic curve to the margins of subjects that were
// not trained on. The groups are weighted equally, so the probability is for a
// person who was as likely to be in either, whatever the mix of these subjects.
func Calibrate(margins []float64, targets []float64) modelpack.Calibration {
	calibration := modelpack.Calibration{Low: inconclusiveLow, High: inconclusiveHigh}
	if cases := floats.Sum(targets); cases == 0 || int(cases) == len(targets) {
		return calibration
	}
	weights := equalGroups(targets)
	mean, spread := stat.PopMeanStdDev(margins, weights)
	standard := make([]float64, len(margins))
	if spread > 0 {
		for i, margin := range margins {
			standard[i] = (margin - mean) / spread
		}
	}
	slope, intercept := fitLogistic(standard, targets, weights)
	if slope <= 0 {
		// The margins know nothing. Turning them round would only fit noise.
		return calibration
	}
	calibration.Slope, calibration.Intercept = slope/spread, intercept-slope*mean/spread
	return calibration
}

// equalGroups returns weights with a mean of 1 that give each group half of the total.
func equalGroups(targets []float64) []float64 {
	all, cases := float64(len(targets)), floats.Sum(targets)
	weights := make([]float64, len(targets))
	for i, target := range targets {
		weights[i] = all / 2 / (target*cases + (1-target)*(all-cases))
	}
	return weights
}

func fitLogistic(x, targets, weights []float64) (slope, intercept float64) {
	rows := make([][]float64, len(x))
	for i, value := range x {
		rows[i] = []float64{value, 1}
	}
	coefficients := regress(rows, targets, weights)
	return coefficients[0], coefficients[1]
}

// regress returns the coefficients of a weighted logistic regression. A weak prior towards
// zero keeps them finite and modest when a few subjects are perfectly separated.
func regress(rows [][]float64, targets, weights []float64) []float64 {
	const prior = 0.25
	objective := func(gradient, at []float64) float64 {
		total := prior * floats.Dot(at, at) / 2
		floats.ScaleTo(gradient, prior, at)
		for i, row := range rows {
			loss, derivative := nn.CrossEntropy(floats.Dot(at, row), targets[i])
			total += weights[i] * loss
			floats.AddScaled(gradient, weights[i]*derivative, row)
		}
		return total
	}
	problem := optimize.Problem{
		Func: func(at []float64) float64 { return objective(make([]float64, len(at)), at) },
		Grad: func(gradient, at []float64) { objective(gradient, at) },
		Hess: func(hessian *mat.SymDense, at []float64) { curvature(hessian, at, rows, weights, prior) },
	}
	// The problem is strictly convex, so the only error is a line search that
	// stalls on rounding at the minimum, and the result is then still right.
	result, _ := optimize.Minimize(problem, make([]float64, len(rows[0])), &optimize.Settings{GradientThreshold: 1e-6}, &optimize.Newton{})
	return result.X
}

// curvature sets the second derivatives of what regress minimises.
func curvature(hessian *mat.SymDense, at []float64, rows [][]float64, weights []float64, prior float64) {
	hessian.Zero()
	upper := hessian.RawSymmetric()
	for j := range at {
		hessian.SetSym(j, j, prior)
	}
	for i, row := range rows {
		_, p := nn.CrossEntropy(floats.Dot(at, row), 0)
		for j, x := range row {
			if x != 0 { // most columns mark other sites
				floats.AddScaled(upper.Data[j*upper.Stride:][j:len(row)], weights[i]*p*(1-p)*x, row[j:])
			}
		}
	}
}

// recalibrate corrects a calibration by how its like fared in the predictions.
func recalibrate(c modelpack.Calibration, predictions []Prediction) modelpack.Calibration {
	logits, targets := make([]float64, len(predictions)), make([]float64, len(predictions))
	for i, p := range predictions {
		probability := min(max(p.Probability, 1e-9), 1-1e-9)
		logits[i], targets[i] = math.Log(probability/(1-probability)), indicator(p.Case)
	}
	second := Calibrate(logits, targets)
	second.Slope, second.Intercept = second.Slope*c.Slope, second.Slope*c.Intercept+second.Intercept
	return second
}
