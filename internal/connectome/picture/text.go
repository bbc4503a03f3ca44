package picture

import (
	"image"
	"image/draw"

	"golang.org/x/image/font"

	"github.com/boldbox/boldbox/internal/typeset"
)

// textMask returns the mask of a line of text that starts at the origin.
func textMask(text string, size float64) *image.Alpha {
	face := typeset.Face(true, size)
	box, _ := font.BoundString(face, text)
	mask := image.NewAlpha(image.Rect(box.Min.X.Floor(), box.Min.Y.Floor(), box.Max.X.Ceil(), box.Max.Y.Ceil()))
	(&font.Drawer{Dst: mask, Src: image.Opaque, Face: face}).DrawString(text)
	return mask
}

func centred(text string, size float64) *image.Alpha {
	mask := textMask(text, size)
	mask.Rect = mask.Rect.Sub(mask.Rect.Min.Add(mask.Rect.Max).Div(2))
	return mask
}

// Caption returns a picture with lines of text below it, for a file that must stand alone.
func Caption(img *image.RGBA, palette Palette, lines ...string) *image.RGBA {
	width, top := img.Rect.Dx(), img.Rect.Dy()
	leading := max(16, width/48)
	page := blank(width, top+leading*(len(lines)+1), palette.Background)
	draw.Draw(page, img.Rect, img, image.Point{}, draw.Src)
	for i, line := range lines {
		stamp(page, textMask(line, 0.68*float64(leading)), image.Pt(leading, top+leading*(i+1)), palette.Ink)
	}
	return page
}
