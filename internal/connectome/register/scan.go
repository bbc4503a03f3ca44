package register

import (
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// prepare smooths a flattened mean volume for one level. It is NaN where nothing was measured.
func prepare(flat, measured volume.Volume, l *level) volume.Volume {
	sigma := 0.9 * l.sigma // the voxels are blurred a little already
	if measured.Data == nil {
		return flat.Smooth(sigma)
	}
	smooth := flat.Map(func(i int, value float32) float32 { return value * measured.Data[i] }).Smooth(sigma)
	shares := measured.Smooth(sigma)
	return smooth.Map(func(i int, value float32) float32 {
		if measured.Data[i] == 0 {
			return float32(math.NaN())
		}
		return value / shares.Data[i]
	})
}

// findMeasured marks the voxels that the scanner measured, or returns no data if
// that is all of them. Measured air is noisy, so exact zeros beside it are padding
// around a slab that was resampled or cut. Without such air, zeros are air.
func findMeasured(mean volume.Volume) volume.Volume {
	threshold := mean.Threshold()
	var zeros, air, head int
	for _, value := range mean.Data {
		switch {
		case value == 0:
			zeros++
		case value < threshold/2:
			air++
		default:
			head++
		}
	}
	if 10*zeros < len(mean.Data) || 2*air < head {
		return volume.Volume{}
	}
	// The voxels next to the padding may be part padding.
	nonzero := mean.Map(func(_ int, value float32) float32 {
		return volume.Ramp(max(value, -value), 0, math.SmallestNonzeroFloat32)
	})
	return nonzero.Smooth(0.5 * mean.Spacing(0)).Map(func(_ int, share float32) float32 { return volume.Ramp(share, 0.97, 0.9701) })
}

// flatten divides out the coil's sensitivity, so that the brain is about 1
// everywhere and the air about 0. It also returns the brain's mask.
func flatten(mean volume.Volume) (flat, mask volume.Volume) {
	const spacing, sigma, rounds = 6, 11, 4
	coarse := coarsen(mean.Grid, spacing)
	small := mean.Smooth(2).Resample(coarse)
	threshold := mean.Threshold()
	inside := small.Map(func(_ int, value float32) float32 { return volume.Ramp(value/threshold, 0.8, 1.2) })
	var gain volume.Volume
	for range rounds {
		sums, weights := small.Map(func(i int, value float32) float32 { return value * inside.Data[i] }).Smooth(sigma), inside.Smooth(sigma)
		// Far from the head, the gain goes to the head's mean, so that the air stays dark.
		const doubt = 0.02
		var all, count float32
		for i, weight := range weights.Data {
			all, count = all+sums.Data[i], count+weight
		}
		gain = sums.Map(func(i int, sum float32) float32 { return (sum + doubt*all/count) / (weights.Data[i] + doubt) })
		inside = small.Map(func(i int, value float32) float32 { return volume.Ramp(value/gain.Data[i], 0.55, 0.8) })
	}
	gain = gain.Resample(mean.Grid)
	flat = mean.Map(func(i int, value float32) float32 { return volume.Clamp(value/gain.Data[i], 0, 1.8) })
	return flat, inside
}

// coarsen returns a grid over the same field of view, with about that spacing.
func coarsen(g volume.Grid, spacing float64) volume.Grid {
	coarse, step := g, volume.Affine{}
	for axis, size := range g.Size {
		coarse.Size[axis] = max(int(math.Round(float64(size-1)*g.Spacing(axis)/spacing)), 1) + 1
		step[axis][axis] = float64(size-1) / float64(coarse.Size[axis]-1)
	}
	coarse.Affine = g.Affine.After(step)
	return coarse
}
