package nn

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A rowGradient is the gradient of some columns of one output's weights. It is
// left as a sum of terms, so that it never has to go out to memory.
type rowGradient struct {
	block *weights
	// output is block.outputs for the biases, which follow the last row.
	output int
	runs   []kernel.Run
	terms  []kernel.Term
}

// offset is the row's place among the parameters.
func (g rowGradient) offset() int { return g.block.offset + g.output*g.block.inputs }

// A gradientSink is called concurrently for separate parameters.
type gradientSink func(worker int, g rowGradient)

// withTerm leaves out a term that is too small to count. Most are zero, from a
// ReLU or from dropout, and the rest could be denormal, which is slow.
func withTerm(terms []kernel.Term, factor float32, values []float32) []kernel.Term {
	if magnitude(factor) < 1e-15 {
		return terms
	}
	return append(terms, kernel.Term{Values: values, Factor: factor})
}

func magnitude(x float32) float32 { return math.Float32frombits(math.Float32bits(x) & math.MaxInt32) }

// Gradient sets dst to the gradient of the examples' mean cross-entropy,
// without dropout, and leaves the network as it is.
func (n *Net) Gradient(dst []float32, examples []Example, arithmetic Arithmetic) {
	p := pass{arithmetic: arithmetic}
	slopes := new(Trainer).lossGradient(n.forward(examples, p), examples)
	clear(dst)
	n.backward(slopes, p, addingTo(dst))
}

func addingTo(dst []float32) gradientSink {
	return func(_ int, g rowGradient) {
		for _, run := range g.runs {
			for _, term := range g.terms {
				kernel.Axpy(dst[g.offset()+run.From:], term.Factor, term.Values[run.From:run.To])
			}
		}
	}
}
