package picture

import (
	"image"
	"image/color"
	"slices"
	"sync"

	"github.com/boldbox/boldbox/connectome"
)

// A Brain draws see-through sagittal, coronal and axial views of an atlas, side
// by side. The subject's left is on the left, whichever way the voxels run.
type Brain struct {
	palette Palette
	views   [3]view
	glass   *image.RGBA
	shapes  []func() [3]shape // nil for a region without voxels
	badges  *badges
}

// A shape is one region in one view.
type shape struct{ inside, edge *image.Alpha }

// NewBrain prepares views of that width in pixels, which come out about two
// fifths as high. It returns nil for an atlas that has no voxels to draw.
func NewBrain(atlas *connectome.Atlas, width int, palette Palette) *Brain {
	if atlas.Volume == nil {
		return nil
	}
	g, regions := newGrid(atlas.Volume), make([][]int32, len(atlas.Regions))
	for voxel, region := range g.Voxels {
		if region > 0 {
			regions[region-1] = append(regions[region-1], int32(voxel))
		}
	}
	all := slices.Concat(regions...)
	if len(all) == 0 {
		return nil
	}
	low, high := g.extent(all)
	b := &Brain{palette: palette, views: layOut(low, high, width), shapes: make([]func() [3]shape, len(regions))}
	if b.views[0].frame.Dy() > 2*width {
		return nil // a rod, and no brain
	}
	b.glass, b.badges = blank(width, b.views[0].frame.Dy(), palette.Background), newBadges(max(8, width/85))
	filled := float64(len(all))
	for axis := range low {
		filled *= 2 * g.reach[axis] / (high[axis] - low[axis])
	}
	for _, v := range b.views {
		b.drawGlass(&v, g, all, filled < sparseBelow)
	}
	for i, voxels := range regions {
		if len(voxels) > 0 {
			b.shapes[i] = sync.OnceValue(func() [3]shape { return b.trace(g, voxels) })
		}
	}
	return b
}

// A parcellation fills over a quarter of its bounding box, and an atlas of
// small spheres far less. The spheres are grown until they meet, for an outline.
const sparseBelow = 0.12

func (b *Brain) stroke() float64 { return max(1, float64(b.glass.Rect.Dx())/900) }

func (b *Brain) drawGlass(v *view, g grid, voxels []int32, sparse bool) {
	grow, blur := 0, max(1, v.frame.Dy()/48)
	if sparse {
		grow, blur = v.frame.Dy()/28, max(1, v.frame.Dy()/32)
	}
	depth := v.shadow(g, voxels, grow, blur)
	if depth.Empty() {
		return
	}
	inside, edge := depth.solid().blur(blur).contour(0.5, 1.4*b.stroke())
	deepest := slices.Max(depth.blur(blur).values) + 1e-6
	for i, d := range depth.values {
		inside.Pix[i] = uint8(float32(inside.Pix[i]) * (0.15 + 0.85*d/deepest))
	}
	stamp(b.glass, inside, image.Point{}, b.palette.Tissue)
	stamp(b.glass, edge, image.Point{}, b.palette.Outline)
	inset, size := v.frame.Dy()/10, 1.6*float64(b.badges.radius)
	stamp(b.glass, centred(v.left, size), image.Pt(v.frame.Min.X+inset, inset*3/4), b.palette.Outline)
	stamp(b.glass, centred(v.right, size), image.Pt(v.frame.Max.X-inset, inset*3/4), b.palette.Outline)
}

func (b *Brain) trace(g grid, voxels []int32) (shapes [3]shape) {
	for i, v := range b.views {
		blur := max(1, v.frame.Dy()/100)
		f := v.shadow(g, voxels, 0, blur)
		for j, depth := range f.values {
			f.values[j] = min(depth, 1)
		}
		shapes[i].inside, shapes[i].edge = f.blur(blur).contour(0.4, b.stroke())
	}
	return shapes
}

// Draw returns a new picture with the first [MaxMarked] regions coloured by
// sign, deeper for the stronger, and numbered from 1.
func (b *Brain) Draw(strongest []Ranked) *image.RGBA {
	img := *b.glass
	img.Pix = slices.Clone(img.Pix)
	strongest = strongest[:min(len(strongest), MaxMarked)]
	for i, v := range b.views {
		var marks []mark
		for rank, region := range slices.Backward(strongest) {
			if b.shapes[region.Index] == nil {
				continue
			}
			colour, s := b.palette.Positive, b.shapes[region.Index]()[i]
			if region.Value < 0 {
				colour = b.palette.Negative
			}
			opacity := 0.08 + 0.27*unit(region.strength()/strongest[0].strength())
			stamp(&img, s.inside, image.Point{}, color.NRGBA{colour.R, colour.G, colour.B, uint8(255 * opacity)})
			stamp(&img, s.edge, image.Point{}, colour)
			centre := place{float64(region.MNI[0]), float64(region.MNI[1]), float64(region.MNI[2])}
			if at := v.project(centre, place{}, 0); at.In(v.frame) {
				marks = append(marks, mark{rank, at, colour})
			}
		}
		slices.Reverse(marks)
		b.badges.draw(&img, marks, b.palette)
	}
	return &img
}
