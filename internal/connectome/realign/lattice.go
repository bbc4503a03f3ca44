package realign

import (
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// lattice returns the indices of points in the head and at its edge, about that
// many millimetres apart. They are the same places whichever way the voxels are stored.
func lattice(head volume.Volume, sigma, spacing float64) kernel.Matrix {
	var g volume.Grid
	for axis, size := range head.Size {
		// Smoothing that reaches past the slab takes in a part that does not move with the head.
		middle, margin := float64(size-1)/2, min(1.5+sigma/head.Spacing(axis), float64(size)/4)
		step := unevenStep(spacing / head.Spacing(axis))
		each := int(max(middle-margin, 0) / step)
		g.Size[axis], g.Affine[axis][axis], g.Affine[axis][3] = 2*each+1, step, middle-float64(each)*step
	}
	head.Affine = volume.Identity
	near, count := head.Resample(g).Data, 0
	const least = 0.15
	for _, share := range near {
		if share > least {
			count++
		}
	}
	points, k := kernel.NewMatrix(3, count, nil), 0
	for i, at := range g.Positions() {
		if near[i] > least {
			points.Data[k], points.Data[count+k], points.Data[2*count+k] = float32(at[0]), float32(at[1]), float32(at[2])
			k++
		}
	}
	return points
}

// unevenStep returns a step near the wanted one that falls between voxels in all proportions.
// Interpolation then blurs the reference as much as it does any moved volume.
func unevenStep(wanted float64) float64 {
	whole, part := math.Modf(max(wanted, 0.8))
	return whole + [...]float64{0.146, 0.382, 0.618, 0.854}[int(4*part)]
}
