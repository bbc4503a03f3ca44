// Package realign measures how the head moved between volumes. Call [New] with
// a reference volume, and then [Aligner.AlignAll].
//
// It is the inverse compositional method of Baker and Matthews: the reference's
// gradients are found once, so that a step costs one interpolation at each point.
package realign

import (
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// The unknowns are three shifts, three turns and a change of brightness.
const (
	unknowns   = 7
	brightness = 6
	// radius is Power's, and makes turns comparable with shifts.
	radius = 50
)

// The fine smoothing evens out interpolation, and the coarse one catches a jerk. Both are in millimetres.
const fineSigma, coarseSigma = 1.4, 7

// A level is the reference at one smoothing.
type level struct {
	voxels  kernel.Matrix // a column of indices for each point
	slopes  kernel.Matrix // a row for each unknown. The last has the reference's values.
	inverse mat.SymDense  // of slopes·slopesᵀ
}

// An Aligner aligns volumes to one reference.
type Aligner struct {
	grid     volume.Grid
	toVoxels volume.Affine
	centre   volume.Point
	// The sparse level finds the motion, and one step on the dense one averages out its choice of points.
	sparse, dense *level
	// coarse is made when a volume first needs it, which few do.
	coarse  func() (*level, error)
	workers []*worker
}

// New prepares a reference volume.
func New(reference volume.Volume) (r *Aligner, err error) {
	v, threshold := reference.Clone(), reference.Threshold()
	head := v.Map(func(_ int, value float32) float32 {
		return volume.Clamp(value/threshold, 0, 1) * volume.Clamp(value/threshold-0.5, 0, 1)
	})
	r = &Aligner{grid: v.Grid, toVoxels: v.Affine.Inverse(), workers: make([]*worker, parallel.Workers())}
	r.centre, _ = head.Centre()
	head = head.Smooth(4)
	r.coarse = sync.OnceValues(func() (*level, error) { return r.prepare(v.Smooth(coarseSigma), head, coarseSigma, 9) })
	smooth := v.Smooth(fineSigma)
	if r.sparse, err = r.prepare(smooth, head, fineSigma, 7); err != nil {
		return nil, err
	}
	r.dense, err = r.prepare(smooth, head, fineSigma, 3.3)
	return r, err
}

// prepare finds the reference's values and slopes at points about that many millimetres apart.
func (r *Aligner) prepare(smooth, head volume.Volume, sigma, spacing float64) (*level, error) {
	l := &level{voxels: lattice(head, sigma, spacing)}
	count := l.voxels.Cols
	perVoxel, behind := kernel.NewMatrix(3, count, nil), make([]float32, count)
	l.slopes = kernel.NewMatrix(unknowns, count, nil)
	smooth.Values(l.slopes.Row(brightness), l.voxels, volume.Identity)
	for axis := range 3 {
		var half volume.Point
		half[axis] = 0.5
		smooth.Values(perVoxel.Row(axis), l.voxels, volume.Translation(half))
		half[axis] = -0.5
		smooth.Values(behind, l.voxels, volume.Translation(half))
		kernel.Axpy(perVoxel.Row(axis), -1, behind)
	}
	for axis := range 3 {
		kernel.Combine(l.slopes.Row(axis), []float32{float32(r.toVoxels[0][axis]), float32(r.toVoxels[1][axis]), float32(r.toVoxels[2][axis])}, perVoxel.Data, count)
	}
	kernel.ZeroMissing(l.slopes.Data)
	toOffset := volume.Scaling(1.0 / radius).After(volume.Translation(volume.Point{-r.centre[0], -r.centre[1], -r.centre[2]})).After(r.grid.Affine)
	for k := range count {
		p, s := toOffset.Apply(volume.Column(l.voxels, k)), l.slopes.Data[k:]
		x, y, z, gx, gy, gz := float32(p[0]), float32(p[1]), float32(p[2]), s[0], s[count], s[2*count]
		s[3*count], s[4*count], s[5*count] = y*gz-z*gy, z*gx-x*gz, x*gy-y*gx
	}
	normal := mat.NewSymDense(unknowns, nil)
	for i := range unknowns {
		for j := range i + 1 {
			normal.SetSym(i, j, float64(kernel.Dot(l.slopes.Row(i), l.slopes.Row(j))))
		}
	}
	var cholesky mat.Cholesky
	if count < 100 || !cholesky.Factorize(normal) {
		return nil, errors.New("its images show too little of a head to follow its movement")
	}
	_ = cholesky.InverseTo(&l.inverse) // the error only warns of the condition
	return l, nil
}

// A worker has one goroutine's buffers.
type worker struct {
	*Aligner
	smoother *volume.Smoother // for the fine level
	smooth   volume.Volume
	misses   []float32
}

// AlignAll works on all cores. Each motion goes in as a guess, and comes out as
// the rigid map, in millimetres, from where each part of the head is in the
// reference to where it is in that volume.
func (r *Aligner) AlignAll(volumes []volume.Volume, motions []volume.Affine) {
	parallel.For(len(volumes), func(core, i int) {
		if r.workers[core] == nil {
			r.workers[core] = &worker{r, r.grid.NewSmoother(fineSigma), r.grid.New(), make([]float32, r.dense.voxels.Cols)}
		}
		motions[i] = r.workers[core].align(volumes[i], motions[i])
	})
}

func (a *worker) align(v volume.Volume, start volume.Affine) volume.Affine {
	a.smoother.Smooth(a.smooth, v)
	found, settled := a.descend(a.sparse, a.smooth, estimate{start, 1}, 6)
	if !settled {
		if coarse, err := a.coarse(); err == nil {
			found, _ = a.descend(coarse, v.Smooth(coarseSigma), estimate{start, 1}, 30)
		}
		found, _ = a.descend(a.sparse, a.smooth, found, 20)
	}
	found, _ = a.descend(a.dense, a.smooth, found, 1)
	return found.motion
}

// An estimate says where a volume's head is, and how bright it is beside the reference.
type estimate struct {
	motion volume.Affine
	gain   float32
}

func (a *worker) descend(l *level, smooth volume.Volume, e estimate, steps int) (_ estimate, settled bool) {
	const tolerance = 0.02 // millimetres; the step after is a tenth of that
	misses := a.misses[:l.voxels.Cols]
	sums, step := mat.NewVecDense(unknowns, nil), mat.NewVecDense(unknowns, nil)
	for range steps {
		smooth.Values(misses, l.voxels, a.toVoxels.After(e.motion).After(a.grid.Affine))
		kernel.Axpy(misses, -e.gain, l.slopes.Row(brightness))
		kernel.ZeroMissing(misses)
		for i := range unknowns {
			sums.SetVec(i, float64(kernel.Dot(l.slopes.Row(i), misses)/e.gain))
		}
		step.MulVec(&l.inverse, sums)
		s := step.RawVector().Data
		if !(math.Abs(s[brightness]) < 0.9) { // a blank or wrecked volume
			return e, true
		}
		e.gain *= float32(1 + s[brightness])
		undo := volume.Translation(volume.Point{-s[0], -s[1], -s[2]}).After(volume.Rotation(volume.Point{-s[3] / radius, -s[4] / radius, -s[5] / radius}))
		e.motion = e.motion.After(undo.About(a.centre))
		if max(slices.Max(s[:6]), -slices.Min(s[:6])) < tolerance {
			return e, true
		}
	}
	return e, false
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
