package picture

import (
	"image"
	"math"

	"github.com/boldbox/boldbox/connectome"
)

// A place is in MNI millimetres: x to the subject's right, y forwards, z up.
type place [3]float64

// A grid turns a volume's voxels into places.
type grid struct {
	*connectome.Volume
	reach place // from a voxel's centre to its sides
}

func newGrid(volume *connectome.Volume) *grid {
	g := &grid{Volume: volume}
	for axis, row := range volume.Affine {
		g.reach[axis] = (math.Abs(row[0]) + math.Abs(row[1]) + math.Abs(row[2])) / 2
	}
	return g
}

func (g *grid) centre(voxel int32) place {
	row, i := voxel/int32(g.Size[0]), voxel%int32(g.Size[0])
	k, j := row/int32(g.Size[1]), row%int32(g.Size[1])
	along := func(a *[4]float64) float64 { return a[0]*float64(i) + a[1]*float64(j) + a[2]*float64(k) + a[3] }
	return place{along(&g.Affine[0]), along(&g.Affine[1]), along(&g.Affine[2])}
}

// A body is some of a grid's voxels, and the corners of the box that holds them.
type body struct {
	*grid
	voxels    []int32
	low, high place
}

func (g *grid) body(voxels []int32) body {
	b := body{g, voxels, g.centre(voxels[0]), g.centre(voxels[0])}
	for _, voxel := range voxels {
		for axis, v := range g.centre(voxel) {
			if v < b.low[axis] {
				b.low[axis] = v
			} else if v > b.high[axis] {
				b.high[axis] = v
			}
		}
	}
	for axis, reach := range g.reach {
		b.low[axis], b.high[axis] = b.low[axis]-reach, b.high[axis]+reach
	}
	return b
}

// A view looks along one axis. Two others run to the right of the picture and up it.
type view struct {
	across, up  int
	left, right string
	frame       image.Rectangle
	middle      place
	scale       float64 // pixels a millimetre
}

// layOut sets the sagittal, coronal and axial views side by side at one scale.
func layOut(low, high place, width int) (views [3]view) {
	views = [3]view{
		{across: 1, up: 2, left: "P", right: "A"},
		{across: 0, up: 2, left: "L", right: "R"},
		{across: 0, up: 1, left: "L", right: "R"},
	}
	var middle, span place
	margin := 0.18 * max(high[0]-low[0], high[1]-low[1], high[2]-low[2])
	for axis := range middle {
		middle[axis], span[axis] = (low[axis]+high[axis])/2, high[axis]-low[axis]+margin
	}
	scale, x := float64(width)/(span[1]+2*span[0]), 0
	for i := range views {
		v := &views[i]
		v.middle, v.scale = middle, scale
		v.frame = image.Rect(x, 0, x+int(scale*span[v.across]), int(scale*max(span[1], span[2])))
		x = v.frame.Max.X
	}
	return views
}

func (v *view) pixels(millimetres float64) int { return int(math.Round(millimetres * v.scale)) }

// project returns the pixel of a place that is moved right and up by a multiple of a step.
func (v *view) project(p, step place, times float64) image.Point {
	along := func(axis int) int { return v.pixels(p[axis] + times*step[axis] - v.middle[axis]) }
	return v.frame.Min.Add(v.frame.Max).Div(2).Add(image.Pt(along(v.across), -along(v.up)))
}

// silhouette counts the voxels behind each pixel, after growing each by some
// pixels. It leaves room around them for a blur.
func (v *view) silhouette(s body, grow, blur int) field {
	all := image.Rectangle{v.project(s.low, place{}, 0), v.project(s.high, place{}, 0)}.Canon()
	return coverage(all.Inset(-grow-3*blur-2).Intersect(v.frame), func(yield func(image.Rectangle) bool) {
		for _, voxel := range s.voxels {
			centre := s.centre(voxel)
			box := image.Rectangle{v.project(centre, s.reach, -1), v.project(centre, s.reach, 1)}.Canon()
			if !yield(box.Inset(-grow)) {
				return
			}
		}
	})
}
