package display

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
)

const (
	headerHeight = 50
	footerHeight = 44
)

// page draws what lies between the header and the footer. A new kind of screen
// is a function that returns its pages, and a case in paginate.
type page struct {
	Page
	draw func(c *canvas, area box)
}

// Pages returns the pages that s takes at a size. There is at least one.
func Pages(s State, size image.Point) []Page {
	_, screen := fit(size)
	_, area, _ := frame(screen)
	var pages []Page
	for _, p := range paginate(s, area) {
		pages = append(pages, p.Page)
	}
	return pages
}

// Render draws page s.Page of s. The same arguments give the same picture, and
// any goroutine may call it.
func Render(s State, size image.Point) *image.RGBA {
	picture := image.NewRGBA(image.Rectangle{Max: size})
	Redraw(picture, s)
	return picture
}

// Redraw is Render over the whole of an earlier picture.
func Redraw(picture *image.RGBA, s State) {
	for _, l := range compose(picture, s).labels {
		l.draw(picture)
	}
}

func compose(picture *image.RGBA, s State) *canvas {
	scale, screen := fit(picture.Rect.Size())
	c := &canvas{picture: picture, scale: scale}
	if s.Screen == Working && s.Progress.TestPattern {
		c.testPattern(screen)
		return c
	}
	c.fill(screen, background)
	header, area, footer := frame(screen)
	c.header(header, s)
	if s.Screen == Results && s.Detail != nil {
		c.detail(area, s)
		c.footer(footer, s, fmt.Sprintf("Scan %d of %d", s.Selected+1, len(s.Run.Scans)), "↑ ↓ show other scans", "Esc goes back to the list")
		return c
	}
	pages := paginate(s, area)
	current := (s.Page%len(pages) + len(pages)) % len(pages)
	pages[current].draw(c, area)
	var position string
	var keys []string
	if pages[current].Scans > 0 {
		keys = append(keys, "↑ ↓ select", "Enter opens the scan")
	}
	if len(pages) > 1 {
		position = fmt.Sprintf("Page %d of %d", current+1, len(pages))
		keys = append(keys, "PgUp and PgDn turn the page", "Home and End go to either end")
	}
	c.footer(footer, s, position, keys...)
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
		return []page{{draw: s.Progress.draw}}
	case Results:
		if s.Run.files() == 0 && len(s.Notices) > 0 {
			return noticePages(s, area)
		}
		return resultPages(s, area)
	case TakingPart:
		return []page{{draw: s.drawTraining}}
	case Faulted:
		return append(noticePages(s, area), page{draw: s.drawFault})
	default:
		return []page{{draw: startingPage}}
	}
}

func (c *canvas) header(b box, s State) {
	b.cutTop(4)
	c.text(b.cutLeft(c.measure(body.Strong(), "boldbox")+14), body.Strong().In(blue), "boldbox")
	if text := simulatedNotice(s.Packs); text != "" {
		st := caption.Strong().In(background).Centred()
		badge := b.cutRight(c.measure(st, text)+24).inset(0, 9)
		c.panel(badge, corner, yellow)
		c.text(badge, st, text)
	} else if s.Screen == Results && len(s.Packs) == 1 && s.Packs[0].Accuracy > 0 &&
		!slices.ContainsFunc(s.Run.Scans, func(scan Scan) bool { return scan.NotValidated }) {
		text := fmt.Sprintf("Pack accuracy %s%%, on held-out scans", wording.Percent(s.Packs[0].Accuracy))
		c.text(b.cutRight(c.measure(caption, text)), caption, text)
	}
	b.cutRight(2 * gap)
	if s.Cohort.Scans > 0 && s.Screen != TakingPart {
		const text = "Taking part in training"
		st := caption.Strong().In(green)
		c.text(b.cutRight(c.measure(st, text)), st, text)
		b.cutRight(2 * gap)
	}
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

func (c *canvas) footer(b box, s State, position string, keys ...string) {
	b.cutBottom(2)
	caution := body
	if s.Keyboard && len(keys) > 0 {
		c.text(b.cutBottom(19), small.In(blue), strings.Join(keys, " · "))
		caution = rowText
	}
	end := b.cutRight(300)
	c.text(b, caution, wording.Disclaimer)
	if position != "" {
		c.text(end, caution.Right(), position)
	} else {
		c.text(end, small.Right(), s.Version)
	}
}
