package picture

import (
	"image"
	"image/color"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
)

// A Brain draws transparent sagittal, coronal and axial views of an atlas, side
// by side. The subject's left is on the left, whichever way the voxels run.
type Brain struct {
	palette    Palette
	views      [3]view
	emptyViews *image.RGBA
	shapes     [][]*Shape // by region and view; nil for a region without voxels
	badges     *badges
}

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
	whole := g.body(all)
	low, high := whole.low, whole.high
	b := &Brain{palette: palette, views: layOut(low, high, width), shapes: make([][]*Shape, len(regions))}
	if b.views[0].frame.Dy() > 2*width {
		return nil // a rod, and no brain
	}
	b.emptyViews, b.badges = blank(width, b.views[0].frame.Dy(), palette.Background), newBadges(max(8, width/85))
	filled := float64(len(all))
	for axis := range low {
		filled *= 2 * g.reach[axis] / (high[axis] - low[axis])
	}
	parallel.For(len(b.views), func(_, i int) { b.drawGlass(&b.views[i], whole, filled < sparseBelow) })
	for _, v := range b.views {
		b.letter(&v) // which can reach into another view
	}
	for i, voxels := range regions {
		for j := 0; j < len(b.views) && len(voxels) > 0; j++ {
			b.shapes[i] = append(b.shapes[i], newShape(&b.views[j], g, voxels, b.Stroke()))
		}
	}
	return b
}

// A parcellation fills over a quarter of its bounding box, and an atlas of
// small spheres far less. The spheres are grown until they meet, for an outline.
const sparseBelow = 0.12

// Stroke is the width of a region's edge, in pixels.
func (b *Brain) Stroke() float64 { return max(1, float64(b.emptyViews.Rect.Dx())/900) }

func (b *Brain) drawGlass(v *view, whole body, sparse bool) {
	grow, blur := 0, max(1, v.frame.Dy()/48)
	if sparse {
		grow, blur = v.frame.Dy()/28, max(1, v.frame.Dy()/32)
	}
	depth := v.silhouette(whole, grow, blur)
	if depth.Empty() {
		return
	}
	inside, edge := depth.solid().blur(blur).contour(0.5, 1.4*b.Stroke())
	deepest := slices.Max(depth.blur(blur).values) + 1e-6
	for i, d := range depth.values {
		inside.Pix[i] = uint8(float32(inside.Pix[i]) * (0.15 + 0.85*d/deepest))
	}
	stamp(b.emptyViews, inside, image.Point{}, b.palette.Tissue)
	stamp(b.emptyViews, edge, image.Point{}, b.palette.Outline)
}

// letter names a view's sides.
func (b *Brain) letter(v *view) {
	inset, size := v.frame.Dy()/10, 1.6*float64(b.badges.radius)
	stamp(b.emptyViews, centred(v.left, size), image.Pt(v.frame.Min.X+inset, inset*3/4), b.palette.Outline)
	stamp(b.emptyViews, centred(v.right, size), image.Pt(v.frame.Max.X-inset, inset*3/4), b.palette.Outline)
}

// A Mark is one ranked region in one view. Its units are the pixels of [Brain.Draw].
type Mark struct {
	Shape   *Shape
	Colour  color.RGBA
	Opacity float64 // of the colour inside the shape
	// Number is 0 if the region's centre is out of the view. Its badge lies on
	// that centre, unless a stronger region's badge is in the way.
	Number        int
	Centre, Badge image.Point
}

// Marks returns what [Brain.Draw] lays over the empty views, from the bottom
// up, for a caller that draws lines and not pixels.
func (b *Brain) Marks(strongest []Ranked) (marks []Mark) {
	for i, v := range b.views {
		var taken []image.Point
		for rank, region := range strongest[:min(len(strongest), MaxMarked)] {
			if b.shapes[region.Index] == nil {
				continue
			}
			m := Mark{
				Shape: b.shapes[region.Index][i], Colour: b.palette.Positive,
				Opacity: 0.08 + 0.27*unit(region.strength()/strongest[0].strength()),
				Centre:  v.project(place{float64(region.MNI[0]), float64(region.MNI[1]), float64(region.MNI[2])}, place{}, 0),
			}
			if region.Value < 0 {
				m.Colour = b.palette.Negative
			}
			if m.Centre.In(v.frame) {
				m.Number, m.Badge = rank+1, b.badges.freePlace(m.Centre, taken)
				taken = append(taken, m.Badge)
			}
			marks = append(marks, m)
		}
	}
	slices.Reverse(marks)
	return marks
}

// BadgeRadius is that of the disc around a region's number, in pixels.
func (b *Brain) BadgeRadius() int { return b.badges.radius }

// Draw returns a new picture with the first [MaxMarked] regions coloured by
// sign, deeper for the stronger, and numbered from 1.
func (b *Brain) Draw(strongest []Ranked) *image.RGBA {
	img := *b.emptyViews
	img.Pix = slices.Clone(img.Pix)
	marks := b.Marks(strongest)
	for _, m := range marks {
		inside, edge := m.Shape.masks()
		stamp(&img, inside, image.Point{}, color.NRGBA{m.Colour.R, m.Colour.G, m.Colour.B, uint8(255 * m.Opacity)})
		stamp(&img, edge, image.Point{}, m.Colour)
	}
	b.badges.draw(&img, slices.DeleteFunc(marks, func(m Mark) bool { return m.Number == 0 }), b.palette)
	return &img
}
