// Package onnx writes a pack's network for other runtimes. Call [Encode].
//
// The model uses standard operators only, and its integer outputs are exactly
// the pack's own.
package onnx

import (
	"fmt"
	"math"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
)

// opset is the version of the standard operators that a model needs.
const opset = 13

// offset is added to every int8 before it is multiplied. On AVX2, ONNX Runtime
// saturates pairs of unsigned × signed products at 16 bits, but is exact for
// unsigned × unsigned.
const offset = 128

// Encode returns a model that maps "features" to "probability" and "outputs",
// with the pack's card among its metadata.
func Encode(p *modelpack.Pack, card string) []byte {
	g, n := new(graph), p.Network
	centred := g.op("Sub", "features", vector(g, n.Centre...))
	outputs := g.network(n, centred)
	g.output("outputs", outputs)
	// x − x is zero unless x is not finite, and then the probability is NaN too.
	g.output("probability", g.op("Add", g.probability(p, outputs), g.sumRows(g.op("Sub", centred, centred))))

	body := graphProto(p.Model, g,
		valueInfoProto("features", "Vectors from `boldbox features` with the same pack.", typeFloat, len(n.Centre)),
		valueInfoProto("probability", "The calibrated probability of the "+p.Target.String()+" group.", typeFloat),
		valueInfoProto("outputs", "The network's integers: "+p.Target.Controls()+", then "+p.Target.String()+".", typeInt32, network.Classes))
	return modelProto(version.String(), wording.Disclaimer, body, [][2]string{
		{"disclaimer", wording.Disclaimer},
		{"model_card", card},
		{"pack_id", p.ID()},
		{"atlas", p.Atlas.Name},
		{"features", string(p.Recipe.Method)},
		{"recipe", p.Recipe.Fingerprint()},
		{"inconclusive_from", fmt.Sprint(p.Calibration.Low)},
		{"inconclusive_to", fmt.Sprint(p.Calibration.High)},
	})
}

func (g *graph) network(n *network.Network, centred string) string {
	steps := g.op("Round", g.op("Mul", centred, scalar(g, 1/n.InputScale)))
	x := g.unsigned(g.op("Clip", steps, scalar[float32](g, -math.MaxInt8), scalar[float32](g, math.MaxInt8)))
	if len(n.Filters) > 0 {
		x = g.convolve(n, x)
	}
	last := len(n.Layers) - 1
	for i := range last {
		x = g.requantise(&n.Layers[i], g.dense(&n.Layers[i], x))
	}
	return g.dense(&n.Layers[last], x)
}

// unsigned adds the offset to values in the range of an int8.
func (g *graph) unsigned(x string) string {
	return g.cast(g.op("Add", g.cast(x, typeInt32), scalar[int32](g, offset)), typeUint8)
}

func (g *graph) dense(layer *kernel.Dense, x string) string {
	weights, zero := g.op("Transpose", g.unsigned(tensor(g, layer.Weights, layer.Outputs, layer.Inputs))), scalar[uint8](g, offset)
	return g.op("Add", g.op("MatMulInteger", x, weights, zero, zero), vector(g, layer.Bias...))
}

// requantise is [kernel.Dense.Requantize]. QuantizeLinear would round twice, in floating point.
func (g *graph) requantise(layer *kernel.Dense, sums string) string {
	var multipliers, divisors []int64
	for _, factor := range layer.Rescale {
		multipliers, divisors = append(multipliers, int64(factor.Multiplier)), append(divisors, 1<<factor.Shift)
	}
	divisor, two := vector(g, divisors...), scalar[int64](g, 2)
	product := g.op("Mul", g.cast(sums, typeInt64), vector(g, multipliers...))
	remainder := g.op("Mod", product, divisor) // never negative
	floor := g.op("Div", g.op("Sub", product, remainder), divisor)
	// An odd floor tips a tie upwards.
	up := g.op("Greater", g.op("Add", g.op("Mul", remainder, two), g.op("Mod", floor, two)), divisor)
	rounded := g.op("Add", g.op("Add", floor, g.cast(up, typeInt64)), scalar(g, int64(layer.OutputZero)))
	// A float holds every value that is not clipped exactly.
	return g.unsigned(g.op("Clip", g.cast(rounded, typeFloat), scalar[float32](g, math.MinInt8), scalar[float32](g, math.MaxInt8)))
}

func (g *graph) convolve(n *network.Network, x string) string {
	matrix, zero := g.unfold(n.Regions, n.Diagonal, x), scalar[uint8](g, offset)
	var banks []string
	for i := range n.Filters {
		bank := &n.Filters[i]
		weights := g.unsigned(tensor(g, bank.Weights, bank.Outputs, 1, bank.Inputs/n.Regions, n.Regions))
		responses := g.op("ConvInteger", matrix, weights, zero, zero)
		greatest := g.opWith("ReduceMax", []string{responses}, intsAttribute("axes", 2, 3), intAttribute("keepdims", 0))
		banks = append(banks, g.requantise(bank, g.op("Add", greatest, vector(g, bank.Bias...))))
	}
	pooled := g.opWith("Concat", banks, intAttribute("axis", 1))
	return g.op("Gather", g.unsigned(vector(g, n.Tanh...)), g.cast(pooled, typeInt32))
}

// unfold turns lower triangles into one-channel images of symmetric matrices.
func (g *graph) unfold(regions int, diagonal int8, x string) string {
	// The diagonal's level goes in front of each vector.
	padded := g.op("Pad", x, vector[int64](g, 0, 1, 0, 0), scalar(g, uint8(int(diagonal)+offset)))
	edges, sources := make([]int32, connectome.Edges(regions)), make([]int32, regions*regions)
	for i := range edges {
		edges[i] = int32(i + 1)
	}
	network.Unfold(sources, edges, 0, regions)
	return g.opWith("Gather", []string{padded, tensor(g, sources, 1, regions, regions)}, intAttribute("axis", 1))
}

func (g *graph) probability(p *modelpack.Pack, outputs string) string {
	scales := p.Network.OutputScales
	margin := g.sumRows(g.op("Mul", g.cast(outputs, typeDouble), vector(g, -scales[0], scales[1])))
	logit := g.op("Add", g.op("Mul", margin, scalar(g, p.Calibration.Slope)), scalar(g, p.Calibration.Intercept))
	return g.op("Sigmoid", g.cast(logit, typeFloat))
}
