package register

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// A model predicts a scan's brightness at a landmark, and says how far off it tends to be.
type model struct {
	weights [channels]float32
	spreads [zones]float32
}

func newModel() model {
	return model{weights: [channels]float32{0.9, 0.9, 0.9, 0.5, 0.1}, spreads: [zones]float32{0.15, 0.2, 0.35}}
}

func (m *model) predict(l *landmark) (value float32) {
	for channel, weight := range m.weights {
		value += weight * l.tissue[channel]
	}
	return value
}

// weight is that of a miss in least squares. It follows Student's t, so that a
// lost signal, an eye or a lesion does not pull the fit.
func (m *model) weight(z zone, miss float32) float32 {
	const freedom = 4
	return (freedom + 1) / (freedom*m.spreads[z]*m.spreads[z] + miss*miss)
}

// A sample is the scan at one landmark.
type sample struct {
	*landmark
	value, miss, weight float32
	gradient            [3]float32 // along the template's axes
}

// observe appends the scan's samples at the landmarks that lie in its field of view.
func (m *model) observe(dst []sample, scan *volume.Volume, marks []landmark, w *Warp) []sample {
	toVoxels := scan.Affine.Inverse().After(w.Affine)
	for i := range marks {
		l := &marks[i]
		value, slope, inside := scan.Slope(toVoxels.Apply(w.displace(l.at)))
		if inside && !math.IsNaN(float64(value)) {
			miss := value - m.predict(l)
			dst = append(dst, sample{l, value, miss, m.weight(l.zone, miss), toVoxels.PerMillimetre(slope)})
		}
	}
	return dst
}

// leastSpreads keep a featureless interior from outweighing the surface.
var leastSpreads = [zones]float32{0.04, 0.08, 0.15}

// measure updates the spreads, and returns the samples' cost: the less, the better the fit.
func (m *model) measure(samples []sample) (cost float64) {
	var squares, counts [zones]float32
	for _, s := range samples {
		squares[s.zone] += s.weight * s.miss * s.miss
		counts[s.zone]++
	}
	// Each zone has a fixed share, so that moving one out of view gains nothing.
	for z, share := range [zones]float64{0.4, 0.5, 0.1} {
		const prior = 10
		m.spreads[z] = max(m.spreads[z]*float32(math.Sqrt(float64((squares[z]+prior)/(counts[z]+prior)))), leastSpreads[z])
		cost += share * math.Log(float64(m.spreads[z]))
	}
	return cost
}

// A system is a weighted least-squares problem, with a row for each sample and the target last.
type system struct {
	rows []float32
}

// solve returns the step for so many unknowns. fill writes a sample's
// derivatives, and prior may add to the normal equations.
func (sys *system) solve(samples []sample, unknowns int, fill func(row []float32, s *sample), prior func(*mat.SymDense, *mat.VecDense)) []float64 {
	width := kernel.Padded(unknowns + 1)
	if len(sys.rows) < width*len(samples) {
		sys.rows = make([]float32, width*len(samples))
	}
	rows, product := kernel.NewMatrix(len(samples), width, sys.rows), kernel.NewMatrix(width, width, nil)
	for i := range samples {
		row, s := rows.Row(i), &samples[i]
		fill(row, s)
		row[unknowns] = s.miss
		kernel.Scale(row, float32(math.Sqrt(float64(s.weight))))
		clear(row[unknowns+1:])
	}
	kernel.MulSymmetric(product, rows.T(), rows, 1, 0)
	normal, target := mat.NewSymDense(unknowns, nil), mat.NewVecDense(unknowns, nil)
	for i := range unknowns {
		for j := range i + 1 {
			normal.SetSym(i, j, float64(product.Row(i)[j]))
		}
		normal.SetSym(i, i, normal.At(i, i)*(1+1e-4)+1e-3)
		target.SetVec(i, float64(product.Row(unknowns)[i]))
	}
	if prior != nil {
		prior(normal, target)
	}
	var cholesky mat.Cholesky
	step := mat.NewVecDense(unknowns, nil)
	if cholesky.Factorize(normal) {
		_ = cholesky.SolveVecTo(step, target) // the error only warns of the condition
	}
	return step.RawVector().Data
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
