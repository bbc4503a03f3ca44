// Package picture draws what a model saw in the brain.
//
// Rank an explanation with [Strongest] and hand the result to a [Brain], or
// draw a scan's correlations with a [HeatMap]. Make each once for an atlas and
// keep it: drawing is then quick, and safe on several goroutines.
package picture

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
)

// A Palette has orange for Positive and blue for Negative, which stay apart in
// every common kind of colour blindness.
type Palette struct{ Background, Tissue, Outline, Ink, Positive, Negative color.RGBA }

// Light suits paper, and Dark a screen.
var (
	Light = Palette{rgb(0xFFFFFF), rgb(0xD3DAE2), rgb(0x566473), rgb(0x1B2530), rgb(0xC25400), rgb(0x0B62A4)}
	Dark  = Palette{rgb(0x1A2532), rgb(0x3A4A5C), rgb(0xA6B4C3), rgb(0xF2F5F8), rgb(0xF0B27E), rgb(0x6CBCF5)}
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

// Shade runs from Negative at −1, through Background at 0, to Positive at 1.
func (p Palette) Shade(value float64) color.RGBA {
	if value < 0 {
		return mix(p.Background, p.Negative, -value)
	}
	return mix(p.Background, p.Positive, value)
}

func mix(from, to color.RGBA, share float64) color.RGBA {
	share = unit(share)
	channel := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a)) + 0.5) }
	return color.RGBA{channel(from.R, to.R), channel(from.G, to.G), channel(from.B, to.B), 0xFF}
}

func unit(v float64) float64 { return min(max(v, 0), 1) }

// stamp paints a colour through a mask that is moved by an offset.
func stamp(dst *image.RGBA, mask *image.Alpha, offset image.Point, colour color.Color) {
	draw.DrawMask(dst, mask.Rect.Add(offset), image.NewUniform(colour), image.Point{}, mask, mask.Rect.Min, draw.Over)
}

func blank(width, height int, colour color.RGBA) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(colour), image.Point{}, draw.Src)
	return img
}

// A Ranked region has its name and coordinates, and the value that ranked it.
type Ranked struct {
	connectome.Region
	Index int // in the atlas
	Value float32
}

// Strongest returns at most n regions, those with the values farthest from
// zero, the strongest first. values has one for each region of the atlas.
func Strongest(atlas *connectome.Atlas, values []float32, n int) []Ranked {
	ranked := make([]Ranked, 0, len(values))
	for i, value := range values {
		if region := (Ranked{atlas.Regions[i], i, value}); region.strength() > 0 {
			ranked = append(ranked, region)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Ranked) int { return cmp.Compare(b.strength(), a.strength()) })
	return ranked[:min(n, len(ranked))]
}

// Millimetres returns the MNI coordinates as whole numbers.
func (r Ranked) Millimetres() (mni [3]int) {
	for axis, v := range r.MNI {
		mni[axis] = int(math.Round(float64(v)))
	}
	return mni
}

func (r Ranked) strength() float64 { return math.Abs(float64(r.Value)) }
