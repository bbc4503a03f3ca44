package network

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// An Explanation says what each region had to do with one margin.
type Explanation struct {
	// Saliency is the mean magnitude of the margin's gradient over a region's edges.
	Saliency []float32
	// Contribution is the gradient times the feature's departure from the
	// typical, shared between an edge's two regions.
	// A positive one pushed towards the case group.
	Contribution []float32
}

// Explain returns the Explanation of the last Run, against typical features.
// The features that Run was given must not have changed.
func (r *Runner) Explain(typical []float32) Explanation {
	regions := r.network.Regions
	e := Explanation{make([]float32, regions), make([]float32, regions)}
	gradient, first := r.Gradient(), 0
	for row := range regions {
		features, usual := r.features[first:][:row], typical[first:][:row]
		var sizes, shares float32
		for col, slope := range gradient[first:][:row] {
			size, share := math.Float32frombits(math.Float32bits(slope)&math.MaxInt32), slope*(features[col]-usual[col])
			sizes, shares = sizes+size, shares+share
			e.Saliency[col] += size
			e.Contribution[col] += share
		}
		e.Saliency[row], e.Contribution[row] = sizes, shares
		first += row
	}
	kernel.Scale(e.Saliency, 1/float32(regions-1))
	kernel.Scale(e.Contribution, 0.5)
	return e
}

// Gradient returns the derivative of the last Run's margin by each feature,
// taking rounding as the identity.
func (r *Runner) Gradient() []float32 {
	n := r.network
	gradient := []float32{-float32(n.OutputScales[0]), float32(n.OutputScales[1])}
	for i, layer := range slices.Backward(n.Layers) {
		before := make([]float32, layer.Inputs)
		for output, slope := range gradient {
			if hidden := i+1 < len(n.Layers); hidden {
				slope *= gain(&layer, output, r.activations[i+1][output])
			}
			addRow(before, &layer, output, slope)
		}
		gradient = before
	}
	if len(n.Filters) > 0 {
		gradient = r.throughFilters(gradient)
	}
	kernel.Scale(gradient, 1/n.InputScale)
	return gradient
}

// gain is the slope from an output's accumulator to its level, which is flat
// where that has saturated.
func gain(layer *kernel.Dense, output int, level int8) float32 {
	if level == math.MinInt8 || level == math.MaxInt8 {
		return 0
	}
	rescale := layer.Rescale[output]
	return float32(math.Ldexp(float64(rescale.Multiplier), -int(rescale.Shift)))
}

// addRow adds a multiple of one output's weights to dst.
func addRow(dst []float32, layer *kernel.Dense, output int, factor float32) {
	if factor == 0 {
		return
	}
	var scratch [1024]float32 // stays in the first-level cache
	for weights := range slices.Chunk(layer.Weights[output*layer.Inputs:][:layer.Inputs], len(scratch)) {
		kernel.Dequantize(scratch[:], weights, 1, 0)
		kernel.Axpy(dst, factor, scratch[:len(weights)])
		dst = dst[len(weights):]
	}
}

func (r *Runner) throughFilters(gradient []float32) []float32 {
	n := r.network
	matrix := make([]float32, len(r.matrix))
	filter := 0
	for _, bank := range n.Filters {
		for output := range bank.Outputs {
			level := r.pooled[filter]
			slope := gradient[filter] * n.tanhSlope(level) * gain(&bank, output, level)
			addRow(matrix[int(r.winners[filter])*n.Regions:], &bank, output, slope)
			filter++
		}
	}
	edges := make([]float32, 0, len(r.input))
	for row := range n.Regions {
		for col := range row {
			edges = append(edges, matrix[row*n.Regions+col]+matrix[col*n.Regions+row])
		}
	}
	return edges
}

// tanhSlope is taken over several entries, to see past the table's rounding.
func (n *Network) tanhSlope(level int8) float32 {
	low, high := max(int(level)+128-6, 0), min(int(level)+128+6, 255)
	return float32(int(n.Tanh[high])-int(n.Tanh[low])) / float32(high-low)
}
