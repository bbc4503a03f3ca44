package register

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A model predicts a scan's brightness at a landmark, and says how far off it tends to be.
type model struct {
	weights [channels]float32
	spreads [zones]float32
}

func newModel() model {
	return model{weights: [channels]float32{0.9, 0.9, 0.9, 0.5, 0.1}, spreads: [zones]float32{0.15, 0.2, 0.35}}
}

// leastSpreads keep a featureless interior from outweighing the surface.
var leastSpreads = [zones]float32{0.04, 0.08, 0.15}

// measure updates the spreads, and returns the cost: the less, the better the fit.
func (m *model) measure(e *evidence) (cost float64) {
	// Each zone has a fixed share, so that moving one out of view gains nothing.
	for z, share := range [zones]float64{0.4, 0.5, 0.1} {
		const prior = 10
		m.spreads[z] = max(m.spreads[z]*float32(math.Sqrt((e.squares[z]+prior)/(e.counts[z]+prior))), leastSpreads[z])
		cost += share * math.Log(float64(m.spreads[z]))
	}
	return cost
}

// hold keeps the air's brightness as it is, and with all the tissues' too. If
// the air could be bright, the best fit would shrink the template into the white matter.
func hold(normal *mat.SymDense, all bool) {
	for channel := range channels {
		if all || channel == constant {
			normal.SetSym(channel, channel, 1e6*normal.At(channel, channel))
		}
	}
}

func (m *model) adjust(step []float64) {
	for channel := range m.weights {
		m.weights[channel] += float32(step[channel])
	}
}
