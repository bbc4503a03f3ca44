// Package nn trains the networks, with simulated int8 quantisation. Make a
// [Net] with [New], improve it with a [Trainer], and take the int8 network from
// [Net.Export].
//
// The same seed and data give the same weights, whatever the number of cores.
package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// An Architecture lays out a network. It always ends in a dense layer with one
// output a class.
type Architecture struct {
	// Filters is the number of row convolutions of each height from 1 to MaxHeight.
	Filters, MaxHeight int
	// Hidden layers are dense, with ReLU.
	Hidden []Hidden
	// Dropout is the share of the last layer's inputs that training leaves out.
	Dropout float32
	// Pruned lets [Net.Prune] zero most of the first dense layer.
	Pruned bool
}

// A Hidden layer has a penalty of L1 times the sum of its weights' magnitudes.
type Hidden struct {
	Units int
	L1    float32
}

// QCNN is the network of the Q-CNN paper. Despite the name it has no convolution.
func QCNN() Architecture {
	return Architecture{Hidden: []Hidden{{128, 0}, {64, 0}, {32, 0.0026}, {16, 0}, {16, 0}, {8, 0}, {8, 0}}, Dropout: 0.4}
}

// PrunedQCNN is QCNN with a quarter of its first layer.
func PrunedQCNN() Architecture {
	arch := QCNN()
	arch.Pruned = true
	return arch
}

// RowCNN is the network of Sherkatghanad et al. 2020.
func RowCNN() Architecture {
	return Architecture{Filters: 400, MaxHeight: 7, Dropout: 0.75}
}

// Arithmetic says how a forward pass computes.
type Arithmetic bool

// Quantised passes round weights and activations as the int8 network will.
const (
	Float     Arithmetic = false
	Quantised Arithmetic = true
)

// A State is all that training changes.
type State struct {
	// Parameters holds each layer's weights, a row an output, and then its biases.
	Parameters packed.Slice[float32]
	// Ranges holds the moving average of each hidden activation's greatest
	// magnitude, and zero where none has been seen.
	Ranges []float32
}

// A Net is a network in training. It is not safe for concurrent use.
type Net struct {
	State

	input   Input
	filters *rowConvolution
	layers  []*dense
	dropout dropout
	blocks  []*weights
	batch   activations
	pruned  bool
	stale   bool // the int8 weights lag behind Parameters
}

// New returns a network with Glorot-uniform weights and no biases.
func New(arch Architecture, input Input, seed uint64) *Net {
	n, random := layOut(arch, input), rand.New(rand.NewPCG(seed, 1))
	for _, block := range n.blocks {
		block.randomise(random)
	}
	return n
}

// FromState returns a network with a copy of that state, pruned if its architecture is.
func FromState(arch Architecture, input Input, state State) (*Net, error) {
	n := layOut(arch, input)
	if len(state.Parameters) != len(n.Parameters) || len(state.Ranges) != len(n.Ranges) {
		return nil, fmt.Errorf("the weights have the wrong shape: %d and %d values, not %d and %d",
			len(state.Parameters), len(state.Ranges), len(n.Parameters), len(n.Ranges))
	}
	copy(n.Parameters, state.Parameters)
	copy(n.Ranges, state.Ranges)
	n.Prune()
	return n, nil
}

func layOut(arch Architecture, input Input) *Net {
	n := &Net{input: input, dropout: dropout{rate: arch.Dropout}, pruned: arch.Pruned, stale: true}
	width := connectome.Edges(input.Regions)
	if arch.Filters > 0 {
		n.input = input.uncentred()
		n.filters = &rowConvolution{regions: input.Regions, diagonal: n.input.diagonalLevel(), dropout: new(dropout)}
		if len(arch.Hidden) == 0 {
			n.filters.dropout = &n.dropout
		}
		for height := range min(arch.MaxHeight, input.Regions) {
			n.filters.banks = append(n.filters.banks, n.addBlock(arch.Filters, (height+1)*input.Regions))
		}
		width = n.filters.outputs()
	}
	for _, hidden := range arch.Hidden {
		n.layers = append(n.layers, &dense{weights: n.addBlock(hidden.Units, width), l1: hidden.L1})
		width = hidden.Units
	}
	n.layers = append(n.layers, &dense{weights: n.addBlock(network.Classes, width)})

	n.Parameters = make([]float32, n.blocks[len(n.blocks)-1].end())
	for _, block := range n.blocks {
		block.bind(n.Parameters)
	}
	n.Ranges = make([]float32, len(arch.Hidden), len(arch.Hidden)+1)
	for i := range arch.Hidden {
		n.layers[i].ceiling = &n.Ranges[i]
	}
	if n.filters != nil {
		n.Ranges = append(n.Ranges, 0)
		n.filters.reach = &n.Ranges[len(arch.Hidden)]
	}
	return n
}

func (n *Net) addBlock(outputs, inputs int) *weights {
	block := &weights{outputs: outputs, inputs: inputs}
	if len(n.blocks) > 0 {
		block.offset = n.blocks[len(n.blocks)-1].end()
	}
	n.blocks = append(n.blocks, block)
	return block
}

// SetLinear makes a network without hidden layers give the margin
// direction·(features − centre) + bias.
func (n *Net) SetLinear(direction []float32, bias float32) {
	last := n.layers[0].weights
	for class, sign := range []float32{-0.5, 0.5} {
		copy(last.row(class), direction)
		kernel.Scale(last.row(class), sign)
		last.bias[class] = sign * bias
	}
	n.stale = true
}

// ChangeInputWeights calls change with each matrix of the weights that multiply the input, a row an output.
func (n *Net) ChangeInputWeights(change func(index int, weights kernel.Matrix)) {
	first := []*weights{n.layers[0].weights}
	if n.filters != nil {
		first = n.filters.banks
	}
	for i, block := range first {
		change(i, block.matrix())
	}
	n.stale = true
}

// A pass says how one batch goes through the layers.
type pass struct {
	arithmetic Arithmetic
	// random is set while training, which also drops out and tracks ranges.
	random *rand.Rand
}

func (p pass) training() bool { return p.random != nil }

// forward returns the logits, a row an example.
func (n *Net) forward(batch []Example, p pass) kernel.Matrix {
	if p.arithmetic == Quantised {
		n.quantiseWeights()
	}
	n.input.load(&n.batch, batch, p.arithmetic)
	n.dropout.draw(len(batch)*n.layers[len(n.layers)-1].inputs, p)
	x := &n.batch
	if n.filters != nil {
		x = n.filters.forward(x, p)
	}
	for i, layer := range n.layers {
		if i == len(n.layers)-1 {
			n.dropout.forward(x)
		}
		x = layer.forward(x, p)
	}
	return x.values
}

// backward hands every parameter's gradient to sink, given that of the last
// forward pass's logits. A layer's weights are not used again once sink has seen them.
func (n *Net) backward(gradient kernel.Matrix, p pass, sink gradientSink) {
	for i, layer := range slices.Backward(n.layers) {
		propagate := i > 0 || n.filters != nil
		gradient = layer.backward(gradient, p, propagate, sink)
		if i == len(n.layers)-1 && propagate {
			n.dropout.backward(gradient)
		}
	}
	if n.filters != nil {
		n.filters.backward(gradient, p, sink)
	}
}

func (n *Net) quantiseWeights() {
	if n.stale {
		for _, block := range n.blocks {
			block.quantise()
		}
		n.stale = false
	}
}

// BatchUpTo returns size, or fewer if the atlas is so large that a batch would take over 40 MiB.
func (n *Net) BatchUpTo(size int) int {
	const mostValues = 8 << 20
	return max(1, min(size, mostValues/len(n.input.Centre)))
}

// Margins returns each example's case logit less its control logit.
func (n *Net) Margins(examples []Example, arithmetic Arithmetic) []float64 {
	margins := make([]float64, 0, len(examples))
	for batch := range slices.Chunk(examples, n.BatchUpTo(32)) {
		logits := n.forward(batch, pass{arithmetic: arithmetic})
		for i := range batch {
			margins = append(margins, margin(logits.Row(i)))
		}
	}
	return margins
}

func margin(logits []float32) float64 { return float64(logits[1]) - float64(logits[0]) }

// Export returns the int8 network that a quantised pass simulates.
func (n *Net) Export() (*network.Network, error) {
	n.quantiseWeights()
	out := &network.Network{Regions: n.input.Regions, Centre: n.input.Centre, InputScale: n.input.Scale}
	in := grid{step: n.input.Scale}
	if n.filters != nil {
		for _, bank := range n.filters.banks {
			out.Filters = append(out.Filters, bank.export(in, n.filters.responseGrid()))
		}
		out.Diagonal, out.Tanh, in = n.filters.diagonal, n.filters.tanhTable(), n.filters.outputGrid()
	}
	hidden, last := n.layers[:len(n.layers)-1], n.layers[len(n.layers)-1]
	for _, layer := range hidden {
		out.Layers = append(out.Layers, layer.export(in, layer.outputGrid()))
		in = layer.outputGrid()
	}
	out.Layers = append(out.Layers, last.export(in, grid{}))
	for class := range out.OutputScales {
		out.OutputScales[class] = last.unit(class, in)
	}
	if err := out.Validate(); err != nil {
		return nil, err
	}
	out.Prepare()
	return out, nil
}

// CrossEntropy returns the loss of one margin, and its derivative.
func CrossEntropy(margin, target float64) (loss, slope float64) {
	softplus := max(margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
	return softplus - target*margin, 1/(1+math.Exp(-margin)) - target
}
