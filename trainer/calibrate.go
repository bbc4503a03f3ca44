package trainer

import (
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/nn"
)

// A call needs odds of about two to one.
const inconclusiveLow, inconclusiveHigh = 0.35, 0.65

// Calibrate fits Platt's logistic curve to the margins of subjects that were
// not trained on.
func Calibrate(margins []float64, targets []float64) modelpack.Calibration {
	calibration := modelpack.Calibration{Low: inconclusiveLow, High: inconclusiveHigh}
	mean, spread := stat.PopMeanStdDev(margins, nil)
	standard := make([]float64, len(margins))
	if spread > 0 {
		for i, margin := range margins {
			standard[i] = (margin - mean) / spread
		}
	}
	slope, intercept := fitLogistic(standard, targets)
	if slope <= 0 {
		// The margins know nothing. Turning them round would only fit noise.
		_, calibration.Intercept = fitLogistic(make([]float64, len(margins)), targets)
		return calibration
	}
	calibration.Slope, calibration.Intercept = slope/spread, intercept-slope*mean/spread
	return calibration
}

// fitLogistic has a weak prior towards zero, which keeps it finite and modest
// when a few subjects are perfectly separated.
func fitLogistic(x []float64, targets []float64) (slope, intercept float64) {
	const prior = 0.25
	objective := func(gradient, at []float64) float64 {
		total := prior * (at[0]*at[0] + at[1]*at[1]) / 2
		gradient[0], gradient[1] = prior*at[0], prior*at[1]
		for i, value := range x {
			loss, derivative := nn.CrossEntropy(at[0]*value+at[1], targets[i])
			total += loss
			gradient[0] += derivative * value
			gradient[1] += derivative
		}
		return total
	}
	problem := optimize.Problem{
		Func: func(at []float64) float64 { return objective(make([]float64, 2), at) },
		Grad: func(gradient, at []float64) { objective(gradient, at) },
	}
	// The problem is strictly convex, so the only error is a line search that
	// stalls on rounding at the minimum, and the result is then still right.
	result, _ := optimize.Minimize(problem, []float64{0, 0}, &optimize.Settings{GradientThreshold: 1e-8}, &optimize.BFGS{})
	return result.X[0], result.X[1]
}
