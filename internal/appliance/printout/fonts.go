package printout

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/font"
	"golang.org/x/text/unicode/norm"

	"github.com/boldbox/boldbox/internal/typeset"
)

const (
	family = "sans"
	// lastRune is the highest that the PDF library can encode.
	lastRune = 0xFFFF
)

// A style's size is in points.
type style = typeset.Style

func em(s style) float64      { return s.Size * point }
func leading(s style) float64 { return 1.32 * em(s) }

// weight is the PDF library's name for it.
func weight(bold bool) string {
	if bold {
		return "B"
	}
	return ""
}

// A glyph is in the outline font, or else is made of the bitmap font's dots.
type glyph struct {
	char    rune    // what the outline font sets; invisibly, under dots
	dots    string  // PDF rectangles, in pixels from the pen
	advance float64 // ems
}

type glyphKey struct {
	char rune
	bold bool
}

// fonts measures text, on one goroutine.
type fonts struct {
	outlines map[bool]font.Face // by boldness, in thousandths of an em
	glyphs   map[glyphKey]glyph
	ascii    [2][utf8.RuneSelf]glyph // regular and bold; far quicker than the map
}

func newFonts() *fonts {
	return &fonts{
		outlines: map[bool]font.Face{false: typeset.Face(false, 1000), true: typeset.Face(true, 1000)},
		glyphs:   map[glyphKey]glyph{},
	}
}

func (f *fonts) glyph(s style, char rune) glyph {
	if char >= utf8.RuneSelf {
		return f.lookUp(s, char)
	}
	g := &f.ascii[0][char]
	if s.Bold {
		g = &f.ascii[1][char]
	}
	if g.char == 0 {
		*g = f.lookUp(s, char)
	}
	return *g
}

func (f *fonts) lookUp(s style, char rune) glyph {
	key := glyphKey{char, s.Bold}
	g, ok := f.glyphs[key]
	if ok {
		return g
	}
	if advance, ok := f.outlines[s.Bold].GlyphAdvance(char); ok && char <= lastRune {
		g = glyph{char: char, advance: float64(advance.Round()) / 1000}
	} else if g = dotted(char); g.dots == "" {
		g = f.glyph(s, typeset.Missing)
	}
	f.glyphs[key] = g
	return g
}

func (f *fonts) ruler(s style) typeset.Ruler {
	return func(char rune) float64 { return f.glyph(s, char).advance * em(s) }
}

// wrap breaks text into at least one line and at most that many, and shortens the last if it must.
func (f *fonts) wrap(s style, text string, w float64, most int) [][]rune {
	ruler := f.ruler(s)
	lines := ruler.Wrap(visible(text), w, most)
	if len(lines) == 0 {
		return [][]rune{nil}
	}
	lines[len(lines)-1] = ruler.Shorten(lines[len(lines)-1], w)
	return lines
}

// visible composes accents, which macOS stores apart, and shows a box for what
// has no shape or could reorder a line.
func visible(text string) []rune {
	chars := []rune(norm.NFC.String(text))
	for i, char := range chars {
		if !unicode.IsGraphic(char) {
			chars[i] = typeset.Missing
		}
	}
	return chars
}
