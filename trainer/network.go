package trainer

import (
	"slices"

	"github.com/x448/float16"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// A trainedNet is a finished network, to be run at one precision.
type trainedNet struct {
	net       *nn.Net
	precision Precision
	int8      *network.Network // nil unless it was trained with quantisation
	linear    bool
}

func finish(net *nn.Net, o Options) (trained *trainedNet, err error) {
	trained = &trainedNet{net: net, precision: o.precision(), linear: o.Model.Linear()}
	if trained.precision.quantised() {
		trained.int8, err = net.Export()
	}
	return trained, err
}

func (t *trainedNet) Margins(features kernel.Matrix) []float64 {
	return t.marginsAt(t.precision, unlabelled(features))
}

func (t *trainedNet) marginsAt(precision Precision, examples []nn.Example) []float64 {
	switch precision {
	case Int8:
		return Int8Margins(t.int8, examples)
	case QAT:
		return t.net.Margins(examples, nn.Quantised)
	case Float16:
		exact := slices.Clone(t.net.Parameters)
		defer func() { copy(t.net.Parameters, exact) }()
		for i, value := range exact {
			t.net.Parameters[i] = float16.Fromfloat32(value).Float32()
		}
	}
	return t.net.Margins(examples, nn.Float)
}

// bytes is the size of the weights and biases. QAT keeps them as float32.
func (t *trainedNet) bytes(precision Precision) int {
	switch precision {
	case Int8:
		return t.int8.Bytes()
	case Float16:
		return 2 * len(t.net.Parameters)
	}
	return 4 * len(t.net.Parameters)
}

// Int8Margins runs examples through the code that scores with a pack.
func Int8Margins(n *network.Network, examples []nn.Example) []float64 {
	margins := make([]float64, len(examples))
	runEach(n, examples, func(i int, _ *network.Runner, outputs [network.Classes]int32) { margins[i] = n.Margin(outputs) })
	return margins
}

// runEach runs the examples on all cores, and calls use straight after each.
func runEach(n *network.Network, examples []nn.Example, use func(i int, runner *network.Runner, outputs [network.Classes]int32)) {
	runners := make([]*network.Runner, parallel.Workers())
	for i := range runners {
		runners[i] = n.NewRunner()
	}
	parallel.For(len(examples), func(worker, i int) {
		use(i, runners[worker], runners[worker].Run(examples[i].Features))
	})
}
