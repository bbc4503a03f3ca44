package display

import (
	"fmt"
	"image"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

const rowsPerPage = 20

// Pages returns how many pages s takes at a size. It is at least 1.
func Pages(s State, _ image.Point) int {
	return max(1, (len(s.Run.Scans)+rowsPerPage-1)/rowsPerPage)
}

// Render draws page s.Page of s.
func Render(s State, size image.Point) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(img, img.Rect, image.Black, image.Point{}, draw.Src)
	lines := []string{"boldbox " + s.Site, "Research use only. Not a diagnosis.", s.Fault.Title}
	scans := s.Run.Scans[s.Page%Pages(s, size)*rowsPerPage:]
	for _, scan := range scans[:min(len(scans), rowsPerPage)] {
		lines = append(lines, fmt.Sprintf("%s %.2f", scan.Name, scan.Probability))
	}
	for i, line := range lines {
		d := font.Drawer{Dst: img, Src: image.White, Face: basicfont.Face7x13, Dot: fixed.P(16, 24+18*i)}
		d.DrawString(line)
	}
	return img
}
