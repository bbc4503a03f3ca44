package nuisance

import (
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A disturbance may change the standardised series that it is given, which has
// a row for each time point. Amounts are in standard deviations of a region.
var disturbances = [...]func(disturber, kernel.Matrix) kernel.Matrix{
	disturber.regressGlobalSignal,
	disturber.addGlobalArtefact,
	disturber.lowPass,
	disturber.highPass,
	disturber.smooth,
	disturber.smoothWidely,
	disturber.addWhiteNoise,
	disturber.addSmoothNoise,
	disturber.addDrifts,
	addGradient(0, -20), addGradient(0, 20),
	addGradient(1, -20), addGradient(1, 20),
	addGradient(2, -20), addGradient(2, 20),
	disturber.keepFirstHalf,
}

type disturber struct {
	neighbours neighbours
	geometry   geometry
	random     *rand.Rand
}

func (disturber) regressGlobalSignal(x kernel.Matrix) kernel.Matrix {
	global, loadings := kernel.NewMatrix(x.Rows, 1, nil), kernel.NewMatrix(1, x.Cols, nil)
	kernel.Mul(global, x, kernel.NewMatrix(x.Cols, 1, slices.Repeat([]float32{1}, x.Cols)))
	kernel.Mul(loadings, global.T(), x)
	power := max(kernel.Dot(global.Data, global.Data), 1e-20)
	for t, level := range global.Data {
		kernel.Axpy(x.Row(t), -level/power, loadings.Data)
	}
	return x
}

func (d disturber) addGlobalArtefact(x kernel.Matrix) kernel.Matrix {
	everywhere := slices.Repeat([]float32{0.6}, x.Cols)
	for t := range x.Rows {
		kernel.Axpy(x.Row(t), float32(d.random.NormFloat64()), everywhere)
	}
	return x
}

func (disturber) lowPass(x kernel.Matrix) kernel.Matrix { return filter(x, 0.25, 0.5, 0.25) }

func (disturber) highPass(x kernel.Matrix) kernel.Matrix { return filter(x, -1, 1) }

// smooth mixes in each region's neighbours, as blurring the images does.
func (d disturber) smooth(x kernel.Matrix) kernel.Matrix {
	return add(x, 0.4, d.neighbours.mean(x))
}

func (d disturber) smoothWidely(x kernel.Matrix) kernel.Matrix {
	if d.geometry.gaussian.Rows == 0 {
		return d.neighbours.blur(d.neighbours.blur(x))
	}
	smooth := kernel.NewMatrix(x.Rows, x.Cols, nil)
	kernel.Mul(smooth, x, d.geometry.gaussian)
	return smooth
}

func (d disturber) addWhiteNoise(x kernel.Matrix) kernel.Matrix {
	return add(x, 0.6, noise(d.random, x.Rows, x.Cols))
}

// addSmoothNoise adds noise that neighbouring regions share, as that of a blurred image.
func (d disturber) addSmoothNoise(x kernel.Matrix) kernel.Matrix {
	return add(x, 0.6, d.neighbours.blur(noise(d.random, x.Rows, x.Cols)))
}

// addDrifts imitates head motion: six random walks, each with a smooth pattern over the brain.
func (d disturber) addDrifts(x kernel.Matrix) kernel.Matrix {
	const parameters, blurs = 6, 4
	patterns := noise(d.random, parameters, x.Cols)
	for range blurs {
		patterns = d.neighbours.blur(patterns)
	}
	return add(x, 0.8, d.drift(x.Rows, patterns))
}

// addGradient imitates a head that moves along one axis, which brightens one end of the brain and dims the other.
// It changes sign at pivot millimetres from the middle. Two pivots span the effects of all others.
func addGradient(axis int, pivot float32) func(disturber, kernel.Matrix) kernel.Matrix {
	return func(d disturber, x kernel.Matrix) kernel.Matrix {
		if d.geometry.positions.Rows == 0 {
			return x
		}
		pattern := kernel.NewMatrix(1, x.Cols, slices.Repeat([]float32{-pivot}, x.Cols))
		kernel.Axpy(pattern.Data, 1, d.geometry.positions.Row(axis))
		return add(x, 0.5, d.drift(x.Rows, pattern))
	}
}

// drift gives each row of patterns a random walk through time, and adds them up.
func (d disturber) drift(timePoints int, patterns kernel.Matrix) kernel.Matrix {
	walks, sum := noise(d.random, timePoints, patterns.Rows), kernel.NewMatrix(timePoints, patterns.Cols, nil)
	for t := 1; t < walks.Rows; t++ {
		kernel.Axpy(walks.Row(t), 1, walks.Row(t-1))
	}
	standardise(walks)
	kernel.Mul(sum, walks, patterns)
	return sum
}

func (disturber) keepFirstHalf(x kernel.Matrix) kernel.Matrix {
	rows := max(x.Rows/2, 2)
	return kernel.NewMatrix(rows, x.Cols, x.Data[:rows*x.Cols])
}
