package learn

import (
	"math"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
)

// dequantise undoes [nn.Net.Export]: it returns float weights that export as the same network.
func dequantise(n *network.Network) (input nn.Input, state nn.State) {
	input = nn.Input{Regions: n.Regions, Centre: n.Centre, Scale: n.InputScale}
	step, zero := float64(n.InputScale), 0 // the grid of the next layer's input
	var reach []float32
	if len(n.Filters) > 0 {
		// A convolution narrows the scale that it is given to two thirds.
		input.Scale, input.Diagonal = 1.5*n.InputScale, float32(n.Diagonal)*n.InputScale
		limit := tanhLimit(n.Tanh)
		for _, bank := range n.Filters {
			state.Parameters = appendLayer(state.Parameters, bank, units(bank, limit/127), step, zero)
		}
		step, reach = math.Tanh(limit)/127, []float32{float32(limit)}
	}
	last := len(n.Layers) - 1
	for _, layer := range n.Layers[:last] {
		next := hiddenStep(layer, step)
		state.Parameters = appendLayer(state.Parameters, layer, units(layer, next), step, zero)
		state.Ranges = append(state.Ranges, float32(255*next))
		step, zero = next, -128
	}
	state.Parameters = appendLayer(state.Parameters, n.Layers[last], n.OutputScales[:], step, zero)
	state.Ranges = append(state.Ranges, reach...)
	return input, state
}

// calibrateWeights makes the linear network's margin the logit that a gradient
// needs, which one that was fitted by least squares is not.
func calibrateWeights(weights []float32, c modelpack.Calibration) {
	kernel.Scale(weights, float32(c.Slope))
	weights[len(weights)-2] -= float32(c.Intercept / 2)
	weights[len(weights)-1] += float32(c.Intercept / 2)
}

// units returns the value of one count in each accumulator, given the output's step.
func units(layer kernel.Dense, step float64) (units []float64) {
	for _, r := range layer.Rescale {
		units = append(units, step*math.Ldexp(float64(r.Multiplier), -int(r.Shift)))
	}
	return units
}

func appendLayer(parameters []float32, layer kernel.Dense, units []float64, step float64, zero int) []float32 {
	biases := make([]float32, layer.Outputs)
	for output, unit := range units {
		bias := int(layer.Bias[output])
		for _, level := range layer.Weights[output*layer.Inputs:][:layer.Inputs] {
			parameters = append(parameters, float32(float64(level)*unit/step))
			bias += zero * int(level)
		}
		biases[output] = float32(float64(bias) * unit)
	}
	return append(parameters, biases...)
}

// hiddenStep chooses the step of a ReLU's output, which a pack does not keep
// since any gives the same results. This one gives the weights the size that
// they had at the start of training, which suits the learning rate.
func hiddenStep(layer kernel.Dense, inputStep float64) float64 {
	weights := appendLayer(nil, layer, units(layer, 1), inputStep, 0)[:len(layer.Weights)]
	variance := max(float64(kernel.Dot(weights, weights))/float64(len(weights)), 1e-30)
	return math.Sqrt(2 / float64(layer.Inputs+layer.Outputs) / variance)
}

// tanhLimit finds the range of responses that a table of tanh was made for.
func tanhLimit(table []int8) (best float64) {
	least := math.Inf(1)
	for i := 1; i <= 3200; i++ {
		limit, squares := float64(i)/1000, 0.0
		for level, got := range table[128:] {
			miss := 127*math.Tanh(float64(level)*limit/127)/math.Tanh(limit) - float64(got)
			squares += miss * miss
		}
		if squares < least {
			best, least = limit, squares
		}
	}
	return best
}
