package bench

import (
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// A floatNetwork computes what an int8 network does, with nothing rounded on the
// way. A pack keeps only the ratios of its scales, so each activation is taken
// to run over a range of about one, which suits float16.
type floatNetwork struct {
	source          *network.Network
	filters, layers []floatLayer
}

// levels is the number of int8 steps in one unit of an activation.
const levels = 128

// A floatLayer holds its weights in float32s or in float16s, a row an output.
type floatLayer struct {
	inputs   int
	float32s []float32
	float16s []float16.Float16
	bias     []float32
	// An output saturates at low and high, where the int8 one does.
	low, high float32
}

func dequantise(n *network.Network) *floatNetwork {
	f := &floatNetwork{source: n}
	for i := range n.Filters {
		f.filters = append(f.filters, dequantiseLayer(&n.Filters[i], 0, nil))
	}
	var inputZero int8
	for i := range n.Layers {
		var logitScales []float64
		if i == len(n.Layers)-1 {
			logitScales = n.OutputScales[:]
		}
		f.layers = append(f.layers, dequantiseLayer(&n.Layers[i], inputZero, logitScales))
		inputZero = n.Layers[i].OutputZero
	}
	return f
}

// dequantiseLayer takes the input's zero point out of the bias again. Only the
// last layer has logitScales.
func dequantiseLayer(d *kernel.Dense, inputZero int8, logitScales []float64) floatLayer {
	l := floatLayer{inputs: d.Inputs, float32s: make([]float32, len(d.Weights)), low: -math.MaxFloat32, high: math.MaxFloat32}
	scales := logitScales
	if scales == nil {
		l.low, l.high = (math.MinInt8-float32(d.OutputZero))/levels, (math.MaxInt8-float32(d.OutputZero))/levels
		for _, factor := range d.Rescale {
			scales = append(scales, math.Ldexp(float64(factor.Multiplier), -int(factor.Shift))/levels)
		}
	}
	for o, scale := range scales {
		row, bias := d.Weights[o*d.Inputs:][:d.Inputs], int(d.Bias[o])
		for _, weight := range row {
			bias += int(inputZero) * int(weight)
		}
		kernel.Dequantize(l.float32s[o*d.Inputs:][:d.Inputs], row, float32(scale*levels), 0)
		l.bias = append(l.bias, float32(float64(bias)*scale))
	}
	return l
}

// toFloat16 returns the network with its weights stored as float16.
func (f *floatNetwork) toFloat16() *floatNetwork {
	h := &floatNetwork{f.source, slices.Clone(f.filters), slices.Clone(f.layers)}
	for _, layers := range [][]floatLayer{h.filters, h.layers} {
		for i := range layers {
			l := &layers[i]
			l.float16s = make([]float16.Float16, len(l.float32s))
			for j, weight := range l.float32s {
				l.float16s[j] = float16.Fromfloat32(weight)
			}
			l.float32s = nil
		}
	}
	return h
}

func (f *floatNetwork) bytes() (total int) {
	for _, l := range slices.Concat(f.filters, f.layers) {
		total += 4*len(l.float32s) + 2*len(l.float16s) + 4*len(l.bias)
	}
	return total
}

// rows returns the weights of some outputs, widened into block if they are
// float16s, on which the Pi 4 cannot do arithmetic.
func (l *floatLayer) rows(first, count int, block []float32) []float32 {
	from, to := first*l.inputs, (first+count)*l.inputs
	if l.float16s == nil {
		return l.float32s[from:to]
	}
	kernel.FromHalves(block, l.float16s[from:to])
	return block[:to-from]
}

// activate adds the bias of an output, and saturates it.
func (l *floatLayer) activate(output int, sum float32) float32 {
	return min(max(sum+l.bias[output], l.low), l.high)
}
