package display

import (
	"image"
	"math"
	"slices"
	"sync"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"

	"github.com/boldbox/boldbox/internal/typeset"
)

const (
	// phases is how many positions a glyph can take within a pixel, which keeps small text evenly spaced.
	phases = 4
	// cacheBytes bounds the glyphs kept, however many names and sizes are drawn.
	cacheBytes = 8 << 20
)

// typeface is a weight at a size in pixels.
type typeface struct {
	size int
	bold bool
}

// glyph is a character's ink, placed relative to the pen, and how far it moves the pen.
type glyph struct {
	ink     *image.Alpha
	advance float64
}

type glyphKey struct {
	typeface
	char  rune
	phase int
}

var cache = struct {
	sync.Mutex
	faces  map[typeface]font.Face
	glyphs map[glyphKey]glyph
	bytes  int
}{faces: map[typeface]font.Face{}, glyphs: map[glyphKey]glyph{}}

func (t typeface) glyph(char rune, phase int) glyph {
	cache.Lock()
	defer cache.Unlock()
	key := glyphKey{t, char, phase}
	g, ok := cache.glyphs[key]
	if ok {
		return g
	}
	if cache.bytes > cacheBytes {
		clear(cache.faces)
		clear(cache.glyphs)
		cache.bytes = 0
	}
	if g, ok = rasterise(t.face(), char, phase); !ok {
		g = t.fallback(char)
	}
	cache.glyphs[key] = g
	cache.bytes += len(g.ink.Pix) + 128
	return g
}

// ruler measures in pixels.
func (t typeface) ruler() typeset.Ruler {
	return func(char rune) float64 { return t.glyph(char, 0).advance }
}

func (t typeface) face() font.Face {
	if cache.faces[t] == nil {
		cache.faces[t] = typeset.Face(t.bold, float64(t.size))
	}
	return cache.faces[t]
}

// fallback enlarges a bitmap font's glyph. What that font lacks too is shown as a box.
func (t typeface) fallback(char rune) glyph {
	small, ok := rasterise(bitmapfont.Face, char, 0)
	if !ok || slices.Max(small.ink.Pix) == 0 {
		missing, _ := rasterise(t.face(), typeset.Missing, 0)
		return missing
	}
	zoom := float64(t.size) / typeset.BitmapSize
	grow := func(p image.Point) image.Point {
		return image.Pt(int(math.Round(float64(p.X)*zoom)), int(math.Round(float64(p.Y)*zoom)))
	}
	ink := image.NewAlpha(image.Rectangle{grow(small.ink.Rect.Min), grow(small.ink.Rect.Max)})
	draw.CatmullRom.Scale(ink, ink.Rect, small.ink, small.ink.Rect, draw.Src, nil)
	return glyph{ink, small.advance * zoom}
}

func rasterise(face font.Face, char rune, phase int) (glyph, bool) {
	bounds, mask, origin, advance, ok := face.Glyph(fixed.Point26_6{X: fixed.Int26_6(phase * 64 / phases)}, char)
	if !ok {
		return glyph{}, false
	}
	ink := image.NewAlpha(bounds) // a copy, as the face reuses its mask
	draw.Draw(ink, bounds, mask, origin, draw.Src)
	return glyph{ink, float64(advance) / 64}, true
}
