package trainer

import (
	"slices"

	"github.com/x448/float16"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer/nn"
)

// A trainedNet is a finished network, to be run at one precision.
type trainedNet struct {
	net       *nn.Net
	precision Precision
	int8      *network.Network // nil unless it was trained with quantisation
}

func finish(net *nn.Net, precision Precision) (trained *trainedNet, err error) {
	trained = &trainedNet{net: net, precision: precision}
	if precision.quantised() {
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

// Int8Margins runs examples through the code that scores with a pack.
func Int8Margins(n *network.Network, examples []nn.Example) []float64 {
	margins, runners := make([]float64, len(examples)), make([]*network.Runner, kernel.Workers())
	for i := range runners {
		runners[i] = n.NewRunner()
	}
	kernel.Parallel(len(examples), func(worker, i int) {
		margins[i] = n.Margin(runners[worker].Run(examples[i].Features))
	})
	return margins
}
