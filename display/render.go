package display

import (
	"fmt"
	"image"
)

const (
	headerHeight = 50
	footerHeight = 44
)

// page draws what lies between the header and the footer. A new kind of screen
// is a function that returns its pages, and a case in paginate.
type page func(c *canvas, area box)

// Pages returns how many pages s takes at a size. It is at least 1.
func Pages(s State, size image.Point) int {
	_, screen := fit(size)
	_, area, _ := frame(screen)
	return len(paginate(s, area))
}

// Render draws page s.Page of s. The same arguments give the same picture, and
// any goroutine may call it.
func Render(s State, size image.Point) *image.RGBA {
	c := compose(s, size)
	for _, l := range c.labels {
		l.draw(c.picture)
	}
	return c.picture
}

func compose(s State, size image.Point) *canvas {
	scale, screen := fit(size)
	c := &canvas{picture: image.NewRGBA(image.Rectangle{Max: size}), scale: scale}
	c.fill(screen, background)
	header, area, footer := frame(screen)
	pages := paginate(s, area)
	current := (s.Page%len(pages) + len(pages)) % len(pages)
	c.header(header, s)
	pages[current](c, area)
	c.footer(footer, s.Version, current, len(pages))
	return c
}

func frame(screen box) (header, area, footer box) {
	area = screen.inset(margin, 0)
	header = area.cutTop(headerHeight)
	footer = area.cutBottom(footerHeight)
	return header, area, footer
}

func paginate(s State, area box) []page {
	switch s.Screen {
	case Ready:
		return readyPages(s, area)
	case Working:
		return []page{s.Progress.draw}
	case Results:
		return resultPages(s, area)
	case Faulted:
		return []page{faultPage(s)}
	default:
		return []page{startingPage}
	}
}

func (c *canvas) header(b box, s State) {
	b.cutTop(4)
	c.text(b.cutLeft(c.measure(body.strong(), "boldbox")+14), body.strong().in(blue), "boldbox")
	if text := simulatedNotice(s.Packs); text != "" {
		st := caption.strong().in(background).centred()
		badge := b.cutRight(c.measure(st, text)+24).inset(0, 9)
		c.panel(badge, corner, yellow)
		c.text(badge, st, text)
	} else if s.Screen == Results && len(s.Packs) == 1 && s.Packs[0].Accuracy > 0 {
		text := fmt.Sprintf("Pack accuracy %s, cross-validated", percent(s.Packs[0].Accuracy))
		c.text(b.cutRight(c.measure(caption, text)), caption, text)
	}
	b.cutRight(2 * gap)
	c.text(b, body, s.Site)
}

func simulatedNotice(packs []Pack) string {
	simulated := 0
	for _, p := range packs {
		if p.Simulated {
			simulated++
		}
	}
	switch {
	case simulated == 0:
		return ""
	case len(packs) == 1:
		return "Pack trained on simulated data"
	default:
		return fmt.Sprintf("%d of %d packs trained on simulated data", simulated, len(packs))
	}
}

func (c *canvas) footer(b box, version string, page, pages int) {
	b.cutBottom(2)
	end := b.cutRight(300)
	c.text(b, body, "Research use only. Not a diagnosis.")
	if pages > 1 {
		c.text(end, body.right(), fmt.Sprintf("Page %d of %d", page+1, pages))
	} else {
		c.text(end, small.right(), version)
	}
}
