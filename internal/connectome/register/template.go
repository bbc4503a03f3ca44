package register

import (
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// A scan's brightness is modelled as a weighted sum of these maps. The weights
// are fitted, since fluid is bright in some scans and dark in others.
const (
	grey = iota
	white
	deepFluid
	surfaceFluid
	constant
	channels
)

// A zone is a part of the template in which the model fits about equally well.
type zone uint8

const (
	interior zone = iota
	surface
	base // where air nearby takes signal away, and the brain joins the neck
	zones
)

// A landmark is one point of the template.
type landmark struct {
	at     volume.Point // MNI millimetres
	tissue [channels]float32
	zone   zone
	// voxel is where it is stored in its level's grid, and depth is 1 deep inside and 0.5 on the surface.
	voxel int32
	depth float32
}

// A level is the template at one resolution.
type level struct {
	sigma     float64 // of its smoothing, in millimetres
	grid      volume.Grid
	landmarks []landmark
}

// A Template is what scans are registered to. It is safe for concurrent use.
type Template struct {
	coarse, medium, fine level
	centre               volume.Point
	size                 float64 // of the brain, in cubic millimetres
	low, high            volume.Point
}

// NewTemplate takes the probabilities of grey matter, white matter and cerebrospinal fluid, on one grid in MNI space.
func NewTemplate(gm, wm, csf volume.Volume) *Template {
	const margin, workingSpacing = 14, 3
	t := &Template{low: volume.Point{math.Inf(1), math.Inf(1), math.Inf(1)}, high: volume.Point{math.Inf(-1), math.Inf(-1), math.Inf(-1)}}
	for i, at := range gm.Positions() {
		if gm.Data[i]+wm.Data[i] > 0.5 {
			for axis, position := range at {
				t.low[axis], t.high[axis] = min(t.low[axis], position-margin), max(t.high[axis], position+margin)
			}
		}
	}
	grid := volume.Box(t.low, t.high, workingSpacing)
	const antialias = 1.2
	gm, wm, csf = gm.Smooth(antialias).Resample(grid), wm.Smooth(antialias).Resample(grid), csf.Smooth(antialias).Resample(grid)
	brain := gm.Map(func(i int, g float32) float32 { return min(g+wm.Data[i]+csf.Data[i], 1) })
	t.centre, t.size = brain.Centre()
	depth := brain.Smooth(6)
	deep := csf.Map(func(i int, fluid float32) float32 { return fluid * min(max((depth.Data[i]-0.8)/0.15, 0), 1) })
	maps := []volume.Volume{gm, wm, deep, csf.Map(func(i int, fluid float32) float32 { return fluid - deep.Data[i] })}
	t.coarse, t.medium, t.fine = t.level(maps, depth, 9, 5), t.level(maps, depth, 6, 3), t.level(maps, depth, 4, 1.5)
	return t
}

// level takes landmarks from the brain and the air just around it.
func (t *Template) level(maps []volume.Volume, depth volume.Volume, spacing, sigma float64) level {
	l, toVoxels := level{sigma: sigma, grid: volume.Box(t.low, t.high, spacing)}, depth.Affine.Inverse()
	for i, at := range l.grid.Positions() {
		mark := landmark{at: at, voxel: int32(i), zone: surface, tissue: [channels]float32{constant: 1}}
		switch mark.depth, _ = depth.At(toVoxels.Apply(at)); {
		case mark.depth < 0.04:
			continue
		case inBase(at):
			mark.zone = base
		case mark.depth > 0.93:
			mark.zone = interior
		}
		l.landmarks = append(l.landmarks, mark)
	}
	for channel, m := range maps {
		smooth := m.Smooth(sigma)
		for i := range l.landmarks {
			l.landmarks[i].tissue[channel], _ = smooth.At(toVoxels.Apply(l.landmarks[i].at))
		}
	}
	return l
}

// inBase covers the orbital and lower temporal cortex, the brain stem and the cerebellum's foot.
func inBase(at volume.Point) bool {
	y, z := at[1], at[2]
	return z < -42 || y > -50 && z < -16 || y > 5 && z < -6
}
