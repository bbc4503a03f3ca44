package nn

// Gradient sets dst to the gradient of the examples' mean cross-entropy,
// without dropout, and leaves the network as it is.
func (n *Net) Gradient(dst []float32, examples []Example, arithmetic Arithmetic) {
	p := pass{arithmetic: arithmetic}
	slopes := new(Trainer).lossGradient(n.forward(examples, p), examples)
	n.backward(slopes, p, func(offset int, gradient []float32) { copy(dst[offset:], gradient) })
}
