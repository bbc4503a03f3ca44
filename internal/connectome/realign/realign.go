// Package realign measures how the head moved between volumes. Call [New] with
// a reference volume, and then [Aligner.AlignAll].
//
// It is the inverse compositional method of Baker and Matthews: the reference's
// gradients are found once, so that a step costs one interpolation at each point.
package realign

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// The unknowns are three shifts, three turns and a change of brightness.
const (
	unknowns = 7
	// radius is Power's, and makes turns comparable with shifts.
	radius = 50
)

// A level is the reference at one smoothing.
type level struct {
	sigma   float64
	voxels  []volume.Point
	values  []float32
	slopes  kernel.Matrix // a row for each unknown, and a column for each voxel
	inverse mat.SymDense  // of slopes·slopesᵀ
}

// An Aligner aligns volumes to one reference.
type Aligner struct {
	grid         volume.Grid
	toVoxels     volume.Affine
	centre       volume.Point
	fine, coarse level
	workers      []*worker
}

// New prepares a reference volume.
func New(v volume.Volume) (*Aligner, error) {
	threshold := v.Threshold()
	head := v.Map(func(_ int, value float32) float32 {
		return min(max(value/threshold, 0), 1) * min(max(value/threshold-0.5, 0), 1)
	})
	r := &Aligner{grid: v.Grid, toVoxels: v.Affine.Inverse(), workers: make([]*worker, parallel.Workers())}
	r.centre, _ = head.Centre()
	head = head.Smooth(4)
	return r, cmp.Or(r.prepare(&r.fine, v, head, 1.4, 12_000), r.prepare(&r.coarse, v, head, 7, 2000))
}

// prepare takes about that many voxels, evenly from the head and its edge.
func (r *Aligner) prepare(l *level, v, head volume.Volume, sigma float64, count int) error {
	l.sigma = sigma
	smooth := v.Smooth(sigma)
	var candidates []int
	for i, near := range head.Data {
		if near > 0.15 && r.awayFromEdge(v.Index(i), sigma) {
			candidates = append(candidates, i)
		}
	}
	count = min(count, len(candidates))
	l.slopes = kernel.NewMatrix(unknowns, count, nil)
	random := rand.New(rand.NewPCG(1, 1))
	for k := range count {
		from, to := k*len(candidates)/count, (k+1)*len(candidates)/count
		// Between voxels, interpolation blurs the reference as much as it does any moved volume.
		at := v.Index(candidates[from+random.IntN(to-from)])
		for axis := range at {
			at[axis] += random.Float64() - 0.5
		}
		value, _ := smooth.At(at)
		var perVoxel [3]float32
		for axis := range perVoxel {
			ahead, behind := at, at
			ahead[axis], behind[axis] = at[axis]+0.5, at[axis]-0.5
			after, _ := smooth.At(ahead)
			before, _ := smooth.At(behind)
			perVoxel[axis] = after - before
		}
		g, mm := r.toVoxels.PerMillimetre(perVoxel), v.Affine.Apply(at)
		x, y, z := float32(mm[0]-r.centre[0])/radius, float32(mm[1]-r.centre[1])/radius, float32(mm[2]-r.centre[2])/radius
		for i, slope := range [unknowns]float32{g[0], g[1], g[2], y*g[2] - z*g[1], z*g[0] - x*g[2], x*g[1] - y*g[0], value} {
			l.slopes.Row(i)[k] = slope
		}
		l.voxels, l.values = append(l.voxels, at), append(l.values, value)
	}
	normal := mat.NewSymDense(unknowns, nil)
	for i := range unknowns {
		for j := range i + 1 {
			normal.SetSym(i, j, float64(kernel.Dot(l.slopes.Row(i), l.slopes.Row(j))))
		}
	}
	var cholesky mat.Cholesky
	if count < 100 || !cholesky.Factorize(normal) {
		return errors.New("its images show too little of a head to follow its movement")
	}
	_ = cholesky.InverseTo(&l.inverse) // the error only warns of the condition
	return nil
}

// awayFromEdge leaves out the voxels whose smoothing reaches past the slab, since that part does not move with the head.
func (r *Aligner) awayFromEdge(at volume.Point, sigma float64) bool {
	for axis, index := range at {
		margin := min(1.5+sigma/r.grid.Spacing(axis), float64(r.grid.Size[axis])/4)
		if index < margin || index > float64(r.grid.Size[axis]-1)-margin {
			return false
		}
	}
	return true
}

// A worker has one goroutine's buffers.
type worker struct {
	*Aligner
	smooth, scratch volume.Volume
	misses          []float32
}

// AlignAll works on all cores. Each motion goes in as a guess, and comes out as
// the rigid map, in millimetres, from where each part of the head is in the
// reference to where it is in that volume.
func (r *Aligner) AlignAll(volumes []volume.Volume, motions []volume.Affine) {
	parallel.For(len(volumes), func(core, i int) {
		if r.workers[core] == nil {
			r.workers[core] = &worker{r, r.grid.New(), r.grid.New(), make([]float32, len(r.fine.voxels))}
		}
		motions[i] = r.workers[core].align(volumes[i], motions[i])
	})
}

func (a *worker) align(v volume.Volume, start volume.Affine) volume.Affine {
	if motion, settled := a.descend(&a.fine, v, start, 6); settled {
		return motion
	}
	motion, _ := a.descend(&a.coarse, v, start, 30)
	motion, _ = a.descend(&a.fine, v, motion, 20)
	return motion
}

func (a *worker) descend(l *level, v volume.Volume, motion volume.Affine, steps int) (_ volume.Affine, settled bool) {
	const tolerance = 0.02 // millimetres; the step after is a tenth of that
	v.SmoothInto(a.smooth, a.scratch, l.sigma)
	misses, gain := a.misses[:len(l.voxels)], float32(1)
	for range steps {
		toMoved := a.toVoxels.After(motion).After(a.grid.Affine)
		for k, at := range l.voxels {
			misses[k] = 0
			if value, inside := a.smooth.At(toMoved.Apply(at)); inside {
				misses[k] = value/gain - l.values[k]
			}
		}
		var sums, step mat.VecDense
		sums.ReuseAsVec(unknowns)
		for i := range unknowns {
			sums.SetVec(i, float64(kernel.Dot(l.slopes.Row(i), misses)))
		}
		step.MulVec(&l.inverse, &sums)
		s := step.RawVector().Data
		if !(math.Abs(s[6]) < 0.9) { // a blank or wrecked volume
			return motion, true
		}
		gain *= float32(1 + s[6])
		undo := volume.Translation(volume.Point{-s[0], -s[1], -s[2]}).After(volume.Rotation(volume.Point{-s[3] / radius, -s[4] / radius, -s[5] / radius}))
		motion = motion.After(undo.About(a.centre))
		if max(slices.Max(s[:6]), -slices.Min(s[:6])) < tolerance {
			return motion, true
		}
	}
	return motion, false
}

// Parameters returns how far the head's centre moved along each axis, in
// millimetres, and then how far it turned about each, in radians.
func (r *Aligner) Parameters(m volume.Affine) [6]float64 {
	moved := m.Apply(r.centre)
	return [6]float64{
		moved[0] - r.centre[0], moved[1] - r.centre[1], moved[2] - r.centre[2],
		math.Atan2(m[2][1], m[2][2]), -math.Asin(m[2][0]), math.Atan2(m[1][0], m[0][0]),
	}
}
