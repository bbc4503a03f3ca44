package register

import (
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"gonum.org/v1/gonum/mat"
)

// A Warp maps MNI millimetres to the scan's: a smooth displacement, and then an affine.
type Warp struct {
	Affine volume.Affine

	field   [3]volume.Volume // empty if there is no displacement
	toField volume.Affine
}

func (w *Warp) displace(at volume.Point) volume.Point {
	if w.field[0].Data == nil {
		return at
	}
	node := w.toField.Apply(at)
	for axis := range w.field {
		by, _ := w.field[axis].At(node)
		at[axis] += float64(by)
	}
	return at
}

// Apply returns where a point of MNI space lies in the scan.
func (w *Warp) Apply(at volume.Point) volume.Point { return w.Affine.Apply(w.displace(at)) }

const (
	nodeSpacing = 8
	// window is how far, in millimetres, a landmark's evidence reaches.
	window = 10
	// stiffness is the evidence that it takes to move a place away from the affine fit.
	stiffness = 0.012
	warpSteps = 8
)

// bend fits the displacement by the method of Lucas and Kanade: each node takes
// the one shift that best suits the landmarks near it.
func (f *fitter) bend(g *fit, scan *volume.Volume, l *level) {
	grid := volume.Box(f.low, f.high, nodeSpacing)
	g.toField = grid.Affine.Inverse()
	// The lower triangle of each node's normal equations, and then their right-hand side.
	var sums, smooth, scratch [9]volume.Volume
	for i := range sums {
		sums[i], smooth[i], scratch[i] = grid.New(), grid.New(), grid.New()
	}
	for range warpSteps {
		f.samples = g.observe(f.samples[:0], scan, l.landmarks, &g.Warp)
		g.cost = g.measure(f.samples)
		g.adjust(f.solve(f.samples, channels, func(row []float32, s *sample) { copy(row, s.tissue[:]) }, func(normal *mat.SymDense, _ *mat.VecDense) { hold(normal, false) }))
		for i := range sums {
			clear(sums[i].Data)
		}
		for i := range f.samples {
			s := &f.samples[i]
			moved, node := g.displace(s.at), g.toField.Apply(s.at)
			x, y, z := s.gradient[0], s.gradient[1], s.gradient[2]
			// The whole displacement is fitted anew at each step, so that roughness cannot pile up.
			aim := x*float32(moved[0]-s.at[0]) + y*float32(moved[1]-s.at[1]) + z*float32(moved[2]-s.at[2]) - (s.value - g.predict(s.landmark))
			at := int(node[0]+0.499) + grid.Size[0]*(int(node[1]+0.499)+grid.Size[1]*int(node[2]+0.499))
			for k, term := range [...]float32{x * x, y * x, y * y, z * x, z * y, z * z, x * aim, y * aim, z * aim} {
				sums[k].Data[at] += s.weight * term
			}
		}
		parallel.For(len(sums), func(_, k int) { sums[k].SmoothInto(smooth[k], scratch[k], window) })
		for at := range smooth[0].Data {
			var e [9]float32
			for k := range e {
				e[k] = smooth[k].Data[at]
			}
			sums[0].Data[at], sums[1].Data[at], sums[2].Data[at] = solveNode(e)
		}
		for axis := range g.field {
			g.field[axis] = sums[axis].Smooth(nodeSpacing / 2)
		}
	}
}

// solveNode solves three equations by Cramer's rule.
func solveNode(e [9]float32) (x, y, z float32) {
	const damping = 8 * stiffness // a node has eight landmarks
	a, b, c, d, f, g := e[0]+damping, e[1], e[2]+damping, e[3], e[4], e[5]+damping
	xx, xy, xz, yy, yz, zz := c*g-f*f, d*f-b*g, b*f-c*d, a*g-d*d, b*d-a*f, a*c-b*b
	determinant := a*xx + b*xy + d*xz
	return (xx*e[6] + xy*e[7] + xz*e[8]) / determinant, (xy*e[6] + yy*e[7] + yz*e[8]) / determinant, (xz*e[6] + yz*e[7] + zz*e[8]) / determinant
}
