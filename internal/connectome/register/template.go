package register

import (
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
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

// A level is the template at one resolution. Its matrices have a column for
// each landmark, which is a point of the brain or of the air just around it.
type level struct {
	sigma float64 // of its smoothing, in millimetres
	grid  volume.Grid
	// at is in MNI millimetres, and offsets in the brain's radii from its centre.
	at, offsets, tissue kernel.Matrix
	// voxels has each landmark's place in the grid. A depth is 1 deep inside, and 0.5 on the surface.
	voxels []int32
	depths []float32
	// The landmarks are in order of zone, and ends has where each zone's stop.
	ends   [zones]int
	blocks []block
}

// A block is as many landmarks of one zone as the first-level cache can work on.
type block struct {
	zone     zone
	from, to int
}

const blockSize = 384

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
	for i, share := range gm.Data {
		if share+wm.Data[i] > 0.5 {
			for axis, position := range gm.Affine.Apply(gm.Index(i)) {
				t.low[axis], t.high[axis] = min(t.low[axis], position-margin), max(t.high[axis], position+margin)
			}
		}
	}
	grid := volume.Box(t.low, t.high, workingSpacing)
	const antialias = 1.2
	gm, wm, csf = gm.Smooth(antialias).Resample(grid), wm.Smooth(antialias).Resample(grid), csf.Smooth(antialias).Resample(grid)
	brain := gm.Map(func(i int, g float32) float32 { return volume.Clamp(g+wm.Data[i]+csf.Data[i], 0, 1) })
	t.centre, t.size = brain.Centre()
	depth := brain.Smooth(6)
	deep := csf.Map(func(i int, fluid float32) float32 { return fluid * volume.Ramp(depth.Data[i], 0.8, 0.95) })
	maps := []volume.Volume{gm, wm, deep, csf.Map(func(i int, fluid float32) float32 { return fluid - deep.Data[i] })}
	t.coarse, t.medium, t.fine = t.level(maps, depth, 9, 5), t.level(maps, depth, 6, 3), t.level(maps, depth, 4, 1.5)
	return t
}

func (t *Template) level(maps []volume.Volume, depth volume.Volume, spacing, sigma float64) level {
	l := level{sigma: sigma, grid: volume.Box(t.low, t.high, spacing)}
	depth = depth.Resample(l.grid)
	var members [zones][]int32
	for i, at := range l.grid.Positions() {
		z := surface
		switch {
		case depth.Data[i] < 0.04:
			continue
		case inBase(at):
			z = base
		case depth.Data[i] > 0.93:
			z = interior
		}
		members[z] = append(members[z], int32(i))
	}
	for z, voxels := range members {
		start := len(l.voxels)
		l.voxels, l.ends[z] = append(l.voxels, voxels...), start+len(voxels)
		for from := start; from < l.ends[z]; from += blockSize {
			l.blocks = append(l.blocks, block{zone(z), from, min(from+blockSize, l.ends[z])})
		}
	}
	count := len(l.voxels)
	l.at, l.offsets, l.tissue, l.depths = kernel.NewMatrix(3, count, nil), kernel.NewMatrix(3, count, nil), kernel.NewMatrix(channels, count, nil), make([]float32, count)
	for i, voxel := range l.voxels {
		for axis, position := range l.grid.Affine.Apply(l.grid.Index(int(voxel))) {
			l.at.Data[axis*count+i], l.offsets.Data[axis*count+i] = float32(position), float32(position-t.centre[axis])/radius
		}
		l.depths[i], l.tissue.Data[constant*count+i] = depth.Data[voxel], 1
	}
	for channel, m := range maps {
		copy(l.tissue.Row(channel), m.Smooth(sigma).At(l.at))
	}
	return l
}

// inBase covers the orbital and lower temporal cortex, the brain stem and the cerebellum's foot.
func inBase(at volume.Point) bool {
	y, z := at[1], at[2]
	return z < -42 || y > -50 && z < -16 || y > 5 && z < -6
}
