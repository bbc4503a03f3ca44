package bench

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// filterBlock is how many filters are widened and applied at a time.
const filterBlock = 64

// A floatRunner holds the working memory for one goroutine's runs of a floatNetwork.
type floatRunner struct {
	*floatNetwork
	input, matrix, pooled []float32
	outputs               [][]float32 // of each layer
	block, responses      []float32
	winners               [filterBlock]int32
}

func (f *floatNetwork) newRunner() *floatRunner {
	regions := f.source.Regions
	r := &floatRunner{floatNetwork: f, input: make([]float32, len(f.source.Centre))}
	block := 0
	for _, layer := range f.layers {
		r.outputs = append(r.outputs, make([]float32, len(layer.bias)))
		block = max(block, layer.inputs)
	}
	for _, bank := range f.filters {
		block = max(block, filterBlock*bank.inputs)
	}
	if len(f.filters) > 0 {
		r.matrix, r.responses = make([]float32, regions*regions), make([]float32, regions*filterBlock)
		r.pooled = make([]float32, f.layers[0].inputs)
	}
	r.block = make([]float32, block)
	return r
}

// run returns the case logit less the control logit. It does not clip the
// features, as the int8 network must.
func (r *floatRunner) run(features []float32) float32 {
	x := r.input
	copy(x, features)
	kernel.Axpy(x, -1, r.source.Centre)
	kernel.Scale(x, 1/(levels*r.source.InputScale))
	if len(r.filters) > 0 {
		x = r.convolve()
	}
	for i, outputs := range r.outputs {
		layer := &r.layers[i]
		for o := range outputs {
			outputs[o] = layer.activate(o, kernel.Dot(x, layer.rows(o, 1, r.block)))
		}
		x = outputs
	}
	return x[1] - x[0]
}

func (r *floatRunner) convolve() []float32 {
	regions, pooled := r.source.Regions, r.pooled
	network.Unfold(r.matrix, r.input, float32(r.source.Diagonal)/levels, regions)
	for i := range r.filters {
		bank := &r.filters[i]
		windows := kernel.Matrix{Rows: network.Positions(regions, bank.inputs), Cols: bank.inputs, Stride: regions, Data: r.matrix}
		for first := 0; first < len(bank.bias); first += filterBlock {
			count := min(filterBlock, len(bank.bias)-first)
			responses := kernel.NewMatrix(windows.Rows, count, r.responses)
			kernel.Mul(responses, windows, kernel.NewMatrix(count, bank.inputs, bank.rows(first, count, r.block)).T())
			kernel.MaxPool(pooled[:count], r.winners[:], responses.Data)
			for j, greatest := range pooled[:count] {
				pooled[j] = r.tanh(bank.activate(first+j, greatest))
			}
			pooled = pooled[count:]
		}
	}
	return r.pooled
}

// tanh interpolates in the pack's table, which alone knows the responses' scale.
func (r *floatRunner) tanh(x float32) float32 {
	table := r.source.Tanh
	at := x*levels - math.MinInt8
	below := min(int(at), len(table)-2)
	low, high := float32(table[below]), float32(table[below+1])
	return (low + (at-float32(below))*(high-low)) / levels
}
