package display

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/boldbox/boldbox/internal/typeset"
)

const (
	// mostChars is more than any box can hold.
	mostChars = 2000
	// leading is the step between lines, in font sizes.
	leading       = 1.25
	leastFontSize = 13
)

type style = typeset.Style

// label is a line of text that has been placed. Its units are pixels.
type label struct {
	text     []rune
	face     typeface
	colour   color.RGBA
	x        float64
	baseline int
}

// inks yields each glyph's mask and where it goes.
func (l label) inks(yield func(image.Rectangle, *image.Alpha) bool) {
	pen := l.x
	for _, char := range l.text {
		whole, fraction := math.Modf(pen)
		g := l.face.glyph(char, int(fraction*phases))
		if !yield(g.ink.Rect.Add(image.Pt(int(whole), l.baseline)), g.ink) {
			return
		}
		pen += g.advance
	}
}

func (l label) draw(dst *image.RGBA) {
	colour := image.NewUniform(l.colour)
	for place, ink := range l.inks {
		draw.DrawMask(dst, place, colour, image.Point{}, ink, ink.Rect.Min, draw.Over)
	}
}

func (c *canvas) typeface(s style) typeface {
	return typeface{size: max(1, c.pixels(s.Size)), bold: s.Bold}
}

// measure returns the width of a box that just holds text.
func (c *canvas) measure(s style, text string) float64 {
	return (c.typeface(s).ruler().Width(printable(text)) + 1) / c.scale
}

// text sets one line in the middle of b's height, and shortens it if it must.
func (c *canvas) text(b box, s style, text string) {
	face, room := c.typeface(s), b.w*c.scale
	line := face.ruler().Shorten(typeset.VisualOrder(printable(text)), room)
	c.labels = append(c.labels, label{
		text: line, face: face, colour: s.Colour,
		x:        b.x*c.scale + (room-face.ruler().Width(line))*s.Align,
		baseline: c.pixels(b.y + (b.h+s.Size*typeset.CapHeight)/2),
	})
}

// fitted is text in a smaller size if need be, and then on two lines if b has room.
func (c *canvas) fitted(b box, s style, text string) {
	for s.Size > leastFontSize && c.measure(s, text) > b.w {
		s.Size--
	}
	if twoLines := 2 * s.Size * leading; c.measure(s, text) > b.w && b.h >= twoLines {
		c.paragraph(b.middle(b.w, twoLines), s, text)
		return
	}
	c.text(b, s, text)
}

// paragraph wraps text from the top of b.
func (c *canvas) paragraph(b box, s style, text string) {
	for _, line := range c.wrap(b, s, text) {
		c.text(b.cutTop(s.Size*leading), s, string(line))
	}
}

// height is that of a paragraph of at most that many lines.
func (c *canvas) height(s style, text string, lines, width float64) float64 {
	return float64(len(c.wrap(box{w: width, h: lines * s.Size * leading}, s, text))) * s.Size * leading
}

// wrap breaks text into as many lines as b holds. The last takes all that is left.
func (c *canvas) wrap(b box, s style, text string) [][]rune {
	most := int(b.h/(s.Size*leading) + 0.01)
	return c.typeface(s).ruler().Wrap(printable(text), b.w*c.scale, most)
}

// printable makes text one line of visible characters. It composes accents,
// which macOS stores apart, and drops marks that could reorder a line.
func printable(text string) []rune {
	text = strings.Map(func(char rune) rune {
		switch {
		case unicode.Is(unicode.Cf, char), unicode.Is(unicode.Variation_Selector, char):
			return -1
		case unicode.IsControl(char) && !unicode.IsSpace(char):
			return unicode.ReplacementChar
		}
		return char
	}, text)
	chars := []rune(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
	if len(chars) > mostChars {
		chars = slices.Replace(chars, mostChars/2, len(chars)-mostChars/2, '…')
	}
	return chars
}
