package extract

import (
	"math"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// After the atlas's regions come these parts of the brain.
const (
	wholeBrain = iota
	whiteMatter
	ventricles
	otherParts
)

// places lists points of MNI space for each region and part.
type places struct {
	regions int
	points  []kernel.Matrix
}

func newPlaces(atlas *connectome.Atlas, gm, wm, csf volume.Volume) *places {
	p := &places{regions: len(atlas.Regions)}
	points := make([][]volume.Point, p.regions+otherParts)
	labels := volume.Grid{Size: atlas.Volume.Size, Affine: atlas.Volume.Affine}
	// Points about 3 mm apart are enough for the voxels of any scanner.
	sampled, step := labels, volume.Affine{}
	for axis, size := range labels.Size {
		step[axis][axis] = 3 / labels.Spacing(axis)
		if 0.95 < step[axis][axis] && step[axis][axis] < 1.6 {
			step[axis][axis] = 1
		}
		sampled.Size[axis] = int(float64(size-1)/step[axis][axis]) + 1
	}
	sampled.Affine = step
	for _, at := range sampled.Positions() {
		i := int(at[0]+0.5) + labels.Size[0]*(int(at[1]+0.5)+labels.Size[1]*int(at[2]+0.5))
		if region := int(atlas.Volume.Voxels[i]); region > 0 {
			points[region-1] = append(points[region-1], labels.Affine.Apply(at))
		}
	}
	add := func(part int, at volume.Point) { points[p.regions+part] = append(points[p.regions+part], at) }
	// Noise is measured well away from grey matter, since the fit is good to a few millimetres only.
	grid := volume.Box(volume.Point{-78, -112, -72}, volume.Point{78, 76, 86}, 4)
	grey, white, fluid := gm.Resample(grid), wm.Smooth(2).Resample(grid), csf.Resample(grid)
	for i, at := range grid.Positions() {
		if grey.Data[i]+white.Data[i] > 0.5 {
			add(wholeBrain, at)
		}
		if white.Data[i] > 0.975 {
			add(whiteMatter, at)
		}
		if central := math.Abs(at[0]) < 36 && math.Abs(at[1]+12) < 45 && at[2] > -2 && at[2] < 32; central && fluid.Data[i] > 0.95 {
			add(ventricles, at)
		}
	}
	for _, part := range points {
		p.points = append(p.points, volume.Columns(part))
	}
	return p
}
