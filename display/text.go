package display

import (
	"image"
	"image/color"
	"image/draw"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

const (
	// mostChars is more than any box can hold.
	mostChars = 2000
	// capHeight is the height of a capital, and leading the step between lines, in font sizes.
	capHeight = 0.69
	leading   = 1.25
)

// style is how text looks, and where it sits in its box.
type style struct {
	size   float64
	bold   bool
	colour color.RGBA
	align  float64 // 0 left, 1 right
}

func (s style) in(colour color.RGBA) style { s.colour = colour; return s }
func (s style) strong() style              { s.bold = true; return s }
func (s style) centred() style             { s.align = 0.5; return s }
func (s style) right() style               { s.align = 1; return s }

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
	return typeface{size: max(1, c.pixels(s.size)), bold: s.bold}
}

// measure returns the width of a box that just holds text.
func (c *canvas) measure(s style, text string) float64 {
	return (c.typeface(s).width(printable(text)) + 1) / c.scale
}

// text sets one line in the middle of b's height. If it is too long it loses
// its middle, since file names differ at their ends.
func (c *canvas) text(b box, s style, text string) {
	face, room := c.typeface(s), b.w*c.scale
	line := shorten(face, VisualOrder(printable(text)), room)
	c.labels = append(c.labels, label{
		text: line, face: face, colour: s.colour,
		x:        b.x*c.scale + (room-face.width(line))*s.align,
		baseline: c.pixels(b.y + (b.h+s.size*capHeight)/2),
	})
}

// paragraph wraps text from the top of b.
func (c *canvas) paragraph(b box, s style, text string) {
	for _, line := range c.wrap(b, s, text) {
		c.text(b.cutTop(s.size*leading), s, line)
	}
}

// wrap breaks text into as many lines as b holds. The last takes all that is left.
func (c *canvas) wrap(b box, s style, text string) []string {
	var lines []string
	most := int(b.h/(s.size*leading) + 0.01)
	for rest := printable(text); len(rest) > 0 && len(lines) < most; {
		n := max(1, fitting(c.typeface(s), slices.All(rest), b.w*c.scale))
		if n == len(rest) || len(lines) == most-1 {
			return append(lines, string(rest))
		}
		line := string(rest[:n])
		if space := strings.LastIndexByte(string(rest[:n+1]), ' '); space > 0 {
			line = line[:space]
		}
		lines = append(lines, line)
		rest = []rune(strings.TrimPrefix(string(rest)[len(line):], " "))
	}
	return lines
}

func shorten(face typeface, text []rune, room float64) []rune {
	if face.width(text) <= room {
		return text
	}
	ellipsis := []rune("…")
	if room -= face.width(ellipsis); room < 0 {
		return nil
	}
	head := text[:fitting(face, slices.All(text), room/2)]
	tail := text[len(text)-fitting(face, slices.Backward(text), room-face.width(head)):]
	return slices.Concat(head, ellipsis, tail)
}

// fitting counts the characters that fit in a width of pixels.
func fitting(face typeface, text iter.Seq2[int, rune], room float64) int {
	n := 0
	for _, char := range text {
		if room -= face.glyph(char, 0).advance; room < 0 {
			break
		}
		n++
	}
	return n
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

var rightToLeft = regexp.MustCompile(`[\p{Arabic}\p{Hebrew}]([\p{Arabic}\p{Hebrew}\pM _-]*[\p{Arabic}\p{Hebrew}])?`)

// VisualOrder reverses right-to-left words and joins Arabic letters. A file
// name's numbers and extension stay where they are.
func VisualOrder(text []rune) []rune {
	if len(text) == 0 || slices.Max(text) < unicode.MaxASCII {
		return text
	}
	return []rune(rightToLeft.ReplaceAllStringFunc(string(text), func(words string) string {
		return bitmapfont.PresentationForms(words, bitmapfont.DirectionRightToLeft, language.Und)
	}))
}

// sentence capitalises a message that was worded as part of an error.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first == "" || strings.ContainsFunc(first, func(char rune) bool { return char < 'a' || char > 'z' }) {
		return text // it may begin with a file name
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
