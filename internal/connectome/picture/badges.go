package picture

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
)

// MaxMarked is the most regions that a [Brain] draws.
const MaxMarked = 30

// badges are numbers in discs. Their masks are centred on the origin.
type badges struct {
	radius          int
	disc, halo, dot *image.Alpha
	numbers         [MaxMarked]*image.Alpha
}

func newBadges(radius int) *badges {
	r := float64(radius)
	b := &badges{radius: radius, disc: disc(r), halo: disc(r + max(1, r/9)), dot: disc(max(0.8, r/14))}
	for i := range b.numbers {
		b.numbers[i] = centred(strconv.Itoa(i+1), 1.35*r)
	}
	return b
}

func disc(radius float64) *image.Alpha {
	reach := int(radius) + 1
	mask := image.NewAlpha(image.Rect(-reach, -reach, reach, reach))
	for y := -reach; y < reach; y++ {
		for x := -reach; x < reach; x++ {
			mask.SetAlpha(x, y, color.Alpha{uint8(255 * unit(radius+0.5-math.Hypot(float64(x)+0.5, float64(y)+0.5)))})
		}
	}
	return mask
}

// draw joins a displaced badge to its region with a line.
func (b *badges) draw(img *image.RGBA, marks []Mark, palette Palette) {
	for _, m := range marks {
		way := m.Badge.Sub(m.Centre)
		steps := int(length(way))
		for step := range steps {
			stamp(img, b.dot, m.Centre.Add(way.Mul(step).Div(steps)), m.Colour)
		}
	}
	for _, m := range marks {
		stamp(img, b.halo, m.Badge, palette.Background)
		stamp(img, b.disc, m.Badge, m.Colour)
		stamp(img, b.numbers[m.Number-1], m.Badge, palette.Background)
	}
}

// freePlace spirals out from a point until a badge fits.
func (b *badges) freePlace(want image.Point, taken []image.Point) image.Point {
	const goldenAngle = 2.399963
	for step := 0.0; ; step++ {
		sin, cos := math.Sincos(step * goldenAngle)
		reach := 0.3 * float64(b.radius) * math.Sqrt(step)
		p := want.Add(image.Pt(int(reach*cos), int(reach*sin)))
		if !slices.ContainsFunc(taken, func(q image.Point) bool { return length(p.Sub(q)) < 2.15*float64(b.radius) }) {
			return p
		}
	}
}

func length(p image.Point) float64 { return math.Sqrt(float64(p.X*p.X + p.Y*p.Y)) }
