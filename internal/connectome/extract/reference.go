package extract

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/connectome/realign"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// countUnsteady counts the first volumes that are brighter than the rest,
// because the magnetisation had not yet settled.
func countUnsteady(first []volume.Volume) int {
	last := first[len(first)-1]
	threshold := last.Threshold()
	head := last.Map(func(_ int, value float32) float32 { return volume.Clamp(value-threshold, 0, threshold) })
	levels, gaps := make([]float64, len(first)), make([]float64, len(first))
	for t, v := range first {
		levels[t] = float64(kernel.Dot(v.Data, head.Data))
	}
	usual := median(levels[len(levels)/3:])
	for t, level := range levels {
		gaps[t] = math.Abs(level - usual)
	}
	// A brain's own signal stays within a few of its median deviations, and within about 1%.
	limit := usual + max(6*median(gaps[len(gaps)/3:]), 0.005*usual)
	unsteady := 0
	for unsteady < len(first)/2 && levels[unsteady] > limit {
		unsteady++
	}
	return unsteady
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// alignFirst writes the first volumes' motions, and returns their mean with an aligner to it.
// As in C-PAC, they are aligned to one of them, and then to their mean.
func alignFirst(volumes []volume.Volume, motions []volume.Affine) (mean volume.Volume, aligner *realign.Aligner, err error) {
	if aligner, err = realign.New(mostTypical(volumes)); err != nil {
		return mean, nil, err
	}
	for t := range volumes {
		motions[t] = volume.Identity
	}
	aligner.AlignAll(volumes, motions)
	mean = alignedMean(volumes, motions)
	if aligner, err = realign.New(mean); err != nil {
		return mean, nil, err
	}
	aligner.AlignAll(volumes, motions)
	return mean, aligner, nil
}

// mostTypical returns the volume that is nearest to the mean, and so not one in which the head moved.
func mostTypical(volumes []volume.Volume) volume.Volume {
	mean, gap := volumes[0].New(), volumes[0].New()
	for _, v := range volumes {
		kernel.Axpy(mean.Data, 1/float32(len(volumes)), v.Data)
	}
	distances := make([]float32, len(volumes))
	for t, v := range volumes {
		copy(gap.Data, v.Data)
		kernel.Axpy(gap.Data, -1, mean.Data)
		distances[t] = kernel.Dot(gap.Data, gap.Data)
	}
	return volumes[slices.Index(distances, slices.Min(distances))]
}

// alignedMean averages the volumes that lie within a millimetre of the reference.
// They need no resampling, which would blur the mean as much.
func alignedMean(volumes []volume.Volume, motions []volume.Affine) volume.Volume {
	g := volumes[0].Grid
	mean, count := g.New(), float32(0)
	for t, v := range volumes {
		var furthest float64
		for _, corner := range [...]volume.Point{{0.2, 0.2, 0.2}, {0.8, 0.8, 0.2}, {0.8, 0.2, 0.8}, {0.2, 0.8, 0.8}} {
			at := g.Affine.Apply(volume.Point{corner[0] * float64(g.Size[0]), corner[1] * float64(g.Size[1]), corner[2] * float64(g.Size[2])})
			furthest = max(furthest, volume.Distance(at, motions[t].Apply(at)))
		}
		if furthest < 1 {
			kernel.Axpy(mean.Data, 1, v.Data)
			count++
		}
	}
	kernel.Scale(mean.Data, 1/count)
	return mean
}
