// Package network runs a pack's int8 network. Check a [Network] with Validate,
// Prepare it, and give each goroutine its own [Runner].
package network

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/kernel"
)

// Classes is the number of outputs: the control group's, then the case group's.
const Classes = 2

// A Network maps a feature vector to two integers. Everything after the
// input's quantisation is integer arithmetic.
type Network struct {
	Regions int
	// Centre is subtracted from the features, and InputScale is the size of
	// one int8 step of what remains.
	Centre     packed.Slice[float32]
	InputScale float32
	// Filters, if any, are banks of full-width convolutions over the rows of
	// the feature matrix. Each filter's greatest response goes through Tanh.
	Filters []kernel.Dense
	// Diagonal is the level on that matrix's diagonal.
	Diagonal int8
	// Tanh is indexed by an int8 plus 128.
	Tanh []int8
	// Layers are dense with ReLU, but for the last, whose accumulators are the outputs.
	Layers []kernel.Dense
	// OutputScales turn the outputs into logits.
	OutputScales [Classes]float64
}

// Margin returns the case logit less the control logit.
func (n *Network) Margin(outputs [Classes]int32) float64 {
	// The conversions forbid a fused multiply-add, which only some processors would use.
	return float64(float64(outputs[1])*n.OutputScales[1]) - float64(float64(outputs[0])*n.OutputScales[0])
}

// Parameters counts the weights and biases.
func (n *Network) Parameters() (total int) {
	for _, layer := range slices.Concat(n.Filters, n.Layers) {
		total += len(layer.Weights) + len(layer.Bias)
	}
	return total
}

// Pruned counts the weights among the Parameters that lie in blocks of zeros,
// which a prepared network never reads.
func (n *Network) Pruned() (total int) {
	for i := range n.Layers {
		total += n.Layers[i].Pruned()
	}
	return total
}

// Prepare speeds up a valid network, most of all a pruned one. Call it before any
// Runner runs. It changes no result, but the weights must not change afterwards.
func (n *Network) Prepare() {
	for i := range n.Filters {
		n.Filters[i].Prepare()
	}
	for i := range n.Layers {
		n.Layers[i].Prepare()
	}
}

// Bytes is the size of the weights that are not pruned, the biases and their factors.
func (n *Network) Bytes() (total int) {
	for _, layer := range slices.Concat(n.Filters, n.Layers) {
		total += len(layer.Weights) + 4*len(layer.Bias) + 5*len(layer.Rescale)
	}
	return total + len(n.Tanh) - n.Pruned()
}

// Validate reports whether the parts fit each other, so that a Runner can
// neither fail nor overflow.
func (n *Network) Validate() error {
	width := connectome.Edges(n.Regions)
	if n.Regions < 2 || len(n.Centre) != width || len(n.Layers) == 0 {
		return errors.New("the network's input does not fit its regions")
	}
	for _, scale := range []float64{float64(n.InputScale), n.OutputScales[0], n.OutputScales[1]} {
		if !(scale > 0) || math.IsInf(scale, 0) {
			return fmt.Errorf("the network has a scale of %v", scale)
		}
	}
	if energy := float64(kernel.Dot(n.Centre, n.Centre)); math.IsNaN(energy) || math.IsInf(energy, 0) {
		return errors.New("the network's centre is not finite")
	}
	if len(n.Filters) > 0 {
		if err := n.validateFilters(); err != nil {
			return err
		}
		width = n.pooled()
	}
	for i := range n.Layers {
		layer := &n.Layers[i]
		if err := layer.Validate(); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
		if hidden := i < len(n.Layers)-1; layer.Inputs != width || hidden && len(layer.Rescale) != layer.Outputs {
			return fmt.Errorf("layer %d does not fit its neighbours", i+1)
		}
		width = layer.Outputs
	}
	if width != Classes {
		return fmt.Errorf("the network has %d outputs, not %d", width, Classes)
	}
	return nil
}

func (n *Network) validateFilters() error {
	if len(n.Tanh) != 256 {
		return errors.New("the network's tanh table is incomplete")
	}
	for i := range n.Filters {
		bank := &n.Filters[i]
		if err := bank.Validate(); err != nil {
			return fmt.Errorf("filter bank %d: %w", i+1, err)
		}
		if bank.Inputs%n.Regions != 0 || Positions(n.Regions, bank.Inputs) < 1 || len(bank.Rescale) != bank.Outputs {
			return fmt.Errorf("filter bank %d does not fit %d regions", i+1, n.Regions)
		}
	}
	return nil
}

// pooled is the number of filters in all banks.
func (n *Network) pooled() int {
	total := 0
	for _, bank := range n.Filters {
		total += bank.Outputs
	}
	return total
}
