package register

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// What is observed at a landmark has these rows, after the tissue's channels.
// The derivative of any affine change is a weighted sum of the last twelve.
const (
	miss     = channels   // the scan's brightness less the model's
	slopes   = miss + 1   // along the scan's three axes
	moments  = slopes + 3 // each slope times each of the landmark's offsets
	observed = moments + 9
)

// Misses are taken to follow Student's t, so that a lost signal, an eye or a lesion does not pull the fit.
const freedom = 4

// evidence is a level's observations, weighted and summed.
type evidence struct {
	// products has the lower triangle of the sums of products, of so many rows.
	rows     int
	products [observed * observed]float64
	// counts has each zone's landmarks in view, and squares their squared misses.
	counts, squares [zones]float64
}

// An observer has the buffers for one block.
type observer struct {
	rows  [observed * blockSize]float32
	roots [blockSize]float32
}

// observe fills the first rows for a block whose landmarks lie at points. They are
// scaled by the root of each landmark's weight, which is 0 outside the field of view.
func (o *observer) observe(e *evidence, m *model, scan volume.Volume, toVoxels volume.Affine, points kernel.Matrix, l *level, b block) kernel.Matrix {
	count := b.to - b.from
	rows, roots := kernel.NewMatrix(observed, blockSize, o.rows[:]).Columns(0, count), o.roots[:count]
	scan.Slopes(rows.Window(miss, 0, 4, count), points, toVoxels)
	misses, floor := rows.Row(miss), freedom*m.spreads[b.zone]*m.spreads[b.zone]
	kernel.Combine(roots, m.weights[:], l.tissue.Data[b.from:], l.tissue.Stride)
	kernel.Axpy(misses, -1, roots)
	kernel.InverseHypot(roots, misses, floor)
	for row := miss; row < moments; row++ {
		kernel.Multiply(rows.Row(row), rows.Row(row), roots)
		kernel.ZeroMissing(rows.Row(row))
	}
	kernel.ZeroMissing(roots)
	for channel := range channels {
		kernel.Multiply(rows.Row(channel), l.tissue.Row(channel)[b.from:], roots)
	}
	for row := moments; row < e.rows; row++ {
		kernel.Multiply(rows.Row(row), rows.Row(slopes+(row-moments)/3), l.offsets.Row((row - moments) % 3)[b.from:])
	}
	kernel.AddGram(e.products[:], rows.Window(0, 0, e.rows, count))
	// For each landmark in view, the weight times (floor + miss²) is 1.
	squares := float64(kernel.Dot(misses, misses))
	e.counts[b.zone] += squares + float64(floor*kernel.Dot(roots, roots))
	e.squares[b.zone] += (freedom + 1) * squares
	return rows
}

// gather visits a level's blocks on all cores. They are summed in a fixed
// order, so that the result does not depend on the number of cores.
func (f *fitter) gather(l *level, rows int, visit func(*observer, *evidence, block)) *evidence {
	const blocksAtOnce = 12
	parts := make([]evidence, 1+len(l.blocks)/blocksAtOnce)
	parallel.Chunks(len(l.blocks), blocksAtOnce, func(worker, from, to int) {
		if f.observers[worker] == nil {
			f.observers[worker] = new(observer)
		}
		part := &parts[from/blocksAtOnce]
		part.rows = rows
		for _, b := range l.blocks[from:to] {
			visit(f.observers[worker], part, b)
		}
	})
	all := &parts[0]
	for i := 1; i < len(parts); i++ {
		floats.Add(all.products[:], parts[i].products[:])
		floats.Add(all.counts[:], parts[i].counts[:])
		floats.Add(all.squares[:], parts[i].squares[:])
	}
	all.rows = rows
	return all
}

// solve returns the least-squares step. Each row of derivatives gives an unknown's
// as a sum of the observed rows, and prior may add to the normal equations.
func (e *evidence) solve(derivatives *mat.Dense, prior func(*mat.SymDense, *mat.VecDense)) []float64 {
	unknowns, _ := derivatives.Dims()
	products := mat.NewDense(e.rows, e.rows, nil)
	for i := range e.rows {
		for j, sum := range e.products[i*e.rows:][:i+1] {
			products.Set(i, j, (freedom+1)*sum)
			products.Set(j, i, (freedom+1)*sum)
		}
	}
	var half, whole mat.Dense
	half.Mul(derivatives, products)
	whole.Mul(&half, derivatives.T())
	normal, target := mat.NewSymDense(unknowns, whole.RawMatrix().Data), mat.VecDenseCopyOf(half.ColView(miss))
	for i := range unknowns {
		normal.SetSym(i, i, normal.At(i, i)*(1+1e-4)+1e-3)
	}
	prior(normal, target)
	var cholesky mat.Cholesky
	step := mat.NewVecDense(unknowns, nil)
	if cholesky.Factorize(normal) {
		_ = cholesky.SolveVecTo(step, target) // the error only warns of the condition
	}
	return step.RawVector().Data
}

// byChannel returns derivatives whose first unknowns are the model's weights.
func byChannel(unknowns, rows int) *mat.Dense {
	d := mat.NewDense(unknowns, rows, nil)
	for channel := range channels {
		d.Set(channel, channel, 1)
	}
	return d
}
