package printout

import (
	"fmt"
	"math"
	"strings"

	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/encoding/unicode"

	"github.com/boldbox/boldbox/internal/typeset"
)

// text sets one line, whose top is at y.
func (d *document) text(x, y, w float64, s style, text string) { d.paragraph(x, y, w, s, text, 1) }

// fitted is text in a smaller size if need be, on the same baseline.
func (d *document) fitted(x, y, w float64, s style, text string) {
	baseline := y + em(s)
	s.Size = max(6, min(s.Size, math.Floor(s.Size*w/d.ruler(s).Width(visible(text)))))
	d.text(x, baseline-em(s), w, s, text)
}

// paragraph wraps prose to at most that many lines, and returns where it ends.
func (d *document) paragraph(x, y, w float64, s style, text string, most int) float64 {
	return d.set(x, y, w, s, text, d.wrap(s, text, w, most), " ")
}

// name is paragraph for text that must be copied exactly, however it is broken.
func (d *document) name(x, y, w float64, s style, text string, most int) {
	d.set(x, y, w, s, text, d.wrap(s, text, w, most), "\n")
}

// set draws lines. If, joined by separator, they do not read as the original
// does, the original is attached for a viewer to copy and search.
func (d *document) set(x, y, w float64, s style, original string, lines [][]rune, separator string) float64 {
	shown := make([]string, len(lines))
	for i := range lines {
		lines[i] = typeset.VisualOrder(lines[i])
		shown[i] = strings.Map(func(char rune) rune { return d.glyph(s, char).char }, string(lines[i]))
	}
	if strings.Join(shown, separator) != original {
		exact, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(original) // it replaces bad bytes
		d.pdf.RawWriteStr(fmt.Sprintf("/Span <</ActualText <%X>>> BDC", exact))
		defer d.pdf.RawWriteStr("EMC")
	}
	d.use(s)
	for _, line := range lines {
		d.line(x+(w-d.ruler(s).Width(line))*s.Align, y+em(s), s, line)
		y += leading(s)
	}
	return y
}

// use tells the page only of what differs from the text before.
func (d *document) use(s style) {
	if font := (style{Size: s.Size, Bold: s.Bold}); font != d.font {
		d.pdf.SetFont(family, weight(s.Bold), s.Size)
		d.font = font
	}
	d.setFill(s.Colour)
}

func (d *document) line(x, baseline float64, s style, line []rune) {
	var run []rune
	flush := func() {
		if len(run) > 0 {
			d.pdf.Text(x, baseline, string(run))
			x, run = x+d.ruler(s).Width(run), run[:0]
		}
	}
	for _, char := range line {
		g := d.glyph(s, char)
		if g.dots == "" {
			run = append(run, g.char)
			continue
		}
		flush()
		// The invisible character gives a viewer something to select.
		d.pdf.RawWriteStr("q 3 Tr")
		d.pdf.Text(x, baseline, string(g.char))
		pixel := s.Size / typeset.BitmapSize
		d.pdf.RawWriteStr(fmt.Sprintf("%.3f 0 0 %.3f %.2f %.2f cm %sf Q", pixel, -pixel, x/point, (pageHeight-baseline)/point, g.dots))
		x += g.advance * em(s)
	}
	flush()
}

// dotted traces a character of the bitmap font. One that it lacks has no dots.
func dotted(char rune) glyph {
	bounds, mask, origin, advance, ok := bitmapfont.Face.Glyph(fixed.Point26_6{}, char)
	if !ok {
		return glyph{}
	}
	inked := func(x, y int) bool {
		_, _, _, alpha := mask.At(origin.X+x-bounds.Min.X, origin.Y+y-bounds.Min.Y).RGBA()
		return x < bounds.Max.X && alpha > 0
	}
	var dots strings.Builder
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			start := x
			for inked(x, y) {
				x++
			}
			if x > start {
				fmt.Fprintf(&dots, "%d %d %d 1 re ", start, y, x-start)
			}
		}
	}
	return glyph{typeset.Missing, dots.String(), float64(advance.Round()) / typeset.BitmapSize}
}
