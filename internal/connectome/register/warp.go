package register

import (
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"gonum.org/v1/gonum/mat"
)

// A Warp maps MNI millimetres to the scan's: a smooth displacement, and then an affine.
type Warp struct {
	Affine volume.Affine

	field   [3]volume.Volume // empty if there is no displacement
	toField volume.Affine
}

// displacement writes how far each point moves, along each axis.
func (w *Warp) displacement(dst, points kernel.Matrix) {
	for axis, field := range w.field {
		if field.Data == nil {
			clear(dst.Row(axis))
			continue
		}
		field.Values(dst.Row(axis), points, w.toField)
		kernel.ZeroMissing(dst.Row(axis))
	}
}

// Displace returns points of MNI space after the displacement, and before the affine.
func (w *Warp) Displace(points kernel.Matrix) kernel.Matrix {
	moved := kernel.NewMatrix(3, points.Cols, nil)
	w.displacement(moved, points)
	for axis := range 3 {
		kernel.Axpy(moved.Row(axis), 1, points.Row(axis))
	}
	return moved
}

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
func (f *fitter) bend(g *fit, scan volume.Volume, l *level) {
	grid := volume.Box(f.low, f.high, nodeSpacing)
	g.toField = grid.Affine.Inverse()
	nodes := make([]int32, l.at.Cols)
	for i := range nodes {
		node := g.toField.Apply(volume.Column(l.at, i))
		nodes[i] = int32(int(node[0]+0.499) + grid.Size[0]*(int(node[1]+0.499)+grid.Size[1]*int(node[2]+0.499)))
	}
	// The lower triangle of each node's normal equations, and then their right-hand side.
	pairs := [9][2]int{{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {2, 2}, {0, aim}, {1, aim}, {2, aim}}
	var sums, smooth [len(pairs)]volume.Volume
	var smoothers [len(pairs)]*volume.Smoother
	for k := range pairs {
		sums[k], smooth[k], smoothers[k] = grid.New(), grid.New(), grid.NewSmoother(window)
	}
	equations := kernel.NewMatrix(aim+1, l.at.Cols, nil)
	for range warpSteps {
		e := f.equations(equations, g, scan, l)
		g.cost = g.measure(e)
		g.adjust(e.solve(byChannel(channels, e.rows), func(normal *mat.SymDense, _ *mat.VecDense) { hold(normal, false) }))
		parallel.For(len(pairs), func(_, k int) {
			sum, a, b := sums[k].Data, equations.Row(pairs[k][0]), equations.Row(pairs[k][1])
			clear(sum)
			for i, node := range nodes {
				sum[node] += a[i] * b[i]
			}
			smoothers[k].Smooth(smooth[k], sums[k])
		})
		parallel.Chunks(grid.Voxels(), 2048, func(_, from, to int) {
			for at := from; at < to; at++ {
				var e [len(pairs)]float32
				for k := range e {
					e[k] = smooth[k].Data[at]
				}
				sums[0].Data[at], sums[1].Data[at], sums[2].Data[at] = solveNode(&e)
			}
		})
		parallel.For(len(g.field), func(_, axis int) { g.field[axis] = sums[axis].Smooth(nodeSpacing / 2) })
	}
}

// aim is the row of equations that follows the gradient's three.
const aim = 3

// equations writes one for each landmark: its gradient times its displacement should be its aim.
// The whole displacement is fitted anew at each step, so that roughness cannot pile up.
func (f *fitter) equations(dst kernel.Matrix, g *fit, scan volume.Volume, l *level) *evidence {
	toVoxels := scan.Affine.Inverse().After(g.Affine)
	return f.gather(l, miss+1, func(o *observer, e *evidence, b block) {
		var buffer [3 * blockSize]float32
		at, own := l.at.Columns(b.from, b.to), dst.Columns(b.from, b.to)
		by := kernel.NewMatrix(3, at.Cols, buffer[:])
		g.displacement(by, at)
		for axis := range 3 {
			copy(own.Row(axis), at.Row(axis))
			kernel.Axpy(own.Row(axis), 1, by.Row(axis))
		}
		rows := o.observe(e, &g.model, scan, toVoxels, own.Window(0, 0, 3, at.Cols), l, b)
		kernel.Combine(own.Row(aim), []float32{-1}, rows.Row(miss), 0)
		for axis := range 3 {
			along := [3]float32{float32(toVoxels[0][axis]), float32(toVoxels[1][axis]), float32(toVoxels[2][axis])}
			kernel.Combine(own.Row(axis), along[:], rows.Data[slopes*rows.Stride:], rows.Stride)
			kernel.Multiply(by.Row(axis), by.Row(axis), own.Row(axis))
			kernel.Axpy(own.Row(aim), 1, by.Row(axis))
		}
	})
}

// solveNode solves three equations by Cramer's rule.
func solveNode(e *[9]float32) (x, y, z float32) {
	const damping = 8 * stiffness / (freedom + 1) // a node has eight landmarks, whose weights lack that factor
	a, b, c, d, f, g := e[0]+damping, e[1], e[2]+damping, e[3], e[4], e[5]+damping
	xx, xy, xz, yy, yz, zz := c*g-f*f, d*f-b*g, b*f-c*d, a*g-d*d, b*d-a*f, a*c-b*b
	determinant := a*xx + b*xy + d*xz
	return (xx*e[6] + xy*e[7] + xz*e[8]) / determinant, (xy*e[6] + yy*e[7] + yz*e[8]) / determinant, (xz*e[6] + yz*e[7] + zz*e[8]) / determinant
}
