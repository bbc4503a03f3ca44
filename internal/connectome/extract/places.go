package extract

import (
	"math"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/volume"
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
	points  [][]volume.Point
}

func newPlaces(atlas *connectome.Atlas, gm, wm, csf volume.Volume) *places {
	p := &places{regions: len(atlas.Regions)}
	p.points = make([][]volume.Point, p.regions+otherParts)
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
		i := int(math.Round(at[0])) + labels.Size[0]*(int(math.Round(at[1]))+labels.Size[1]*int(math.Round(at[2])))
		if region := int(atlas.Volume.Voxels[i]); region > 0 {
			p.points[region-1] = append(p.points[region-1], labels.Affine.Apply(at))
		}
	}
	add := func(part int, at volume.Point) { p.points[p.regions+part] = append(p.points[p.regions+part], at) }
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
	return p
}
