package kernel

import "math"

// Without a gradient the moments decay into denormal numbers, which some
// processors handle a hundred times slower. These limits stop them short.
const (
	negligible    = 1e-15 // a smaller gradient or mean becomes zero
	varianceFloor = negligible * negligible
)

// AdamStep holds the settings of one update. Rate is already bias-corrected,
// and Decay times the weight is added to each gradient first.
type AdamStep struct{ Rate, Beta1, Beta2, Epsilon, Decay float32 }

// Adam updates the weights w from their gradient g, along with the gradient's
// running mean m and running mean square v.
func Adam(w, m, v, g []float32, s AdamStep) { active.adam(w, m, v, g, s) }

func (k *backend) adam(w, m, v, g []float32, s AdamStep) {
	m, v, g = m[:len(w):len(m)], v[:len(w):len(v)], g[:len(w):len(g)]
	gain1, gain2 := 1-s.Beta1, 1-s.Beta2
	n := k.vectorPart(len(w))
	if n > 0 {
		constants := [...]float32{s.Decay, s.Beta1, gain1, s.Beta2, gain2, s.Rate, s.Epsilon, negligible, varianceFloor}
		adamSIMD(&w[0], &m[0], &v[0], &g[0], n, &constants)
	}
	// The conversions forbid fused multiply-adds, so all processors round alike.
	for i := n; i < len(w); i++ {
		grad := flush(g[i] + float32(s.Decay*w[i]))
		m[i] = flush(float32(s.Beta1*m[i]) + float32(gain1*grad))
		v[i] = max(float32(s.Beta2*v[i])+float32(gain2*(grad*grad)), varianceFloor)
		w[i] -= s.Rate * m[i] / (float32(math.Sqrt(float64(v[i]))) + s.Epsilon)
	}
}

func flush(x float32) float32 {
	if -negligible < x && x < negligible {
		return 0
	}
	return x
}
