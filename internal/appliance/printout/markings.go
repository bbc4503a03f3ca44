package printout

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/typeset"
)

// subpixels is how many units of a path make a pixel of the brain views. Whole numbers are the shortest to write.
const subpixels = 8

// markings are a scan's regions as PDF paths. They print sharper than pixels,
// and a region is traced only once for all pages.
type markings struct {
	patches, discs []byte
	numbered       []picture.Mark
	radius         int
}

func (a *renderer) mark(strongest []picture.Ranked) markings {
	marks, radius := a.brain.Marks(strongest), a.brain.BadgeRadius()
	m := markings{radius: radius, patches: fmt.Appendf(nil, "1 j %.0f w\n", subpixels*a.brain.Stroke())}
	for _, mark := range marks {
		if path := a.path(mark.Shape); path != "" {
			tint := picture.Palette{Background: paper, Positive: mark.Colour}.Shade(mark.Opacity)
			m.patches = fmt.Appendf(m.patches, "%s rg %s RG %sB\n", operands(tint), operands(mark.Colour), path)
		}
	}
	m.numbered = slices.DeleteFunc(marks, func(mark picture.Mark) bool { return mark.Number == 0 })
	for _, mark := range m.numbered {
		m.discs = appendLine(m.discs, mark.Centre, mark.Badge, 1.6, mark.Colour)
	}
	for _, mark := range m.numbered {
		m.discs = appendLine(m.discs, mark.Badge, mark.Badge, 2.22*float64(radius), paper)
		m.discs = appendLine(m.discs, mark.Badge, mark.Badge, 2*float64(radius), mark.Colour)
	}
	return m
}

func (a *renderer) path(shape *picture.Shape) string {
	if path, ok := a.paths.Load(shape); ok {
		return path.(string)
	}
	var path []byte
	for _, loop := range shape.Outline() {
		operator := "m"
		for _, v := range loop {
			path, operator = fmt.Appendf(path, "%d %d %s ", int(math.Round(subpixels*v.X)), int(math.Round(subpixels*v.Y)), operator), "l"
		}
		path = append(path, "h "...)
	}
	a.paths.Store(shape, string(path))
	return string(path)
}

// appendLine has round ends, so the shortest is a disc. Not every viewer draws one of no length.
func appendLine(content []byte, from, to image.Point, width float64, colour color.RGBA) []byte {
	return fmt.Appendf(content, "%d w %s RG %d %d m %d %d l S\n", int(subpixels*width), operands(colour), subpixels*from.X, subpixels*from.Y, subpixels*to.X+1, subpixels*to.Y)
}

func operands(c color.RGBA) string { return channels[c.R] + " " + channels[c.G] + " " + channels[c.B] }

// channels are the bytes of a colour, as PDF writes them.
var channels = func() (table [256]string) {
	for i := range table {
		table[i] = strconv.FormatFloat(float64(i)/255, 'g', 3, 64)
	}
	return table
}()

// place takes the corner of the brain views, and the size of their pixels.
func (m markings) place(d *document, x, y, pixel float64) {
	unit := pixel / subpixels / point
	d.pdf.RawWriteStr(fmt.Sprintf("q %.6f 0 0 %.6f %.2f %.2f cm 1 J q", unit, -unit, x/point, (pageHeight-y)/point))
	d.pdf.SetAlpha(1, "Multiply") // so that the brain and other regions show through
	d.pdf.RawWriteStr(string(m.patches) + "Q\n" + string(m.discs) + "Q")

	s := style{Size: 1.35 * float64(m.radius) * pixel / point, Bold: true, Colour: paper}
	d.use(s)
	for _, mark := range m.numbered {
		number := []rune(strconv.Itoa(mark.Number))
		d.line(x+pixel*float64(mark.Badge.X)-d.ruler(s).Width(number)/2, y+pixel*float64(mark.Badge.Y)+em(s)*typeset.CapHeight/2, s, number)
	}
}
