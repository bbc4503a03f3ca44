package nn

import "github.com/boldbox/boldbox/kernel"

// Keras's constants.
const beta1, beta2, epsilon = 0.9, 0.999, 1e-7

// adam is the optimiser's state.
type adam struct {
	moments []kernel.AdamMoments
	steps   int
	terms   scratch[kernel.Term]
}

// step updates the network from the gradient of its last forward pass's logits.
// The same pass over memory rounds the new weights for the next batch.
func (t *Trainer) step(gradient kernel.Matrix, p pass) {
	t.steps++
	t.terms.prepare()
	settings := kernel.NewAdamStep(t.steps, float64(t.Rate), beta1, beta2, epsilon)
	t.Net.backward(gradient, p, func(worker int, g rowGradient) {
		w, at := g.block, g.offset()
		row := kernel.AdamRow{
			Weights: t.Net.Parameters[at:], Moments: t.moments[at:], Gradient: g.terms,
			Levels: w.levels[at-w.offset:], InverseScale: 1 / stepFor(w.largest[g.output]), Ahead: w.inputs,
		}
		if t.Pull != 0 {
			t.terms[worker] = append(t.terms[worker][:0], g.terms...)
			t.terms[worker] = withTerm(withTerm(t.terms[worker], t.Pull, row.Weights), -t.Pull, t.Anchor[at:])
			row.Gradient = t.terms[worker]
		}
		seen := &w.seen[worker][g.output]
		*seen = max(*seen, row.Update(g.runs, settings))
	})
	for _, block := range t.Net.blocks {
		block.settle(p.arithmetic)
	}
}
