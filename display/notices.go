package display

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	safeToRemove = "Safe to remove the stick"
	leaveStickIn = "Leave the stick in"
)

func startingPage(c *canvas, area box) {
	b := area.middle(area.w, 86)
	c.text(b.cutTop(52), headline.centred(), "Starting")
	c.text(b, lead.centred(), "This takes a few seconds.")
}

func (p Progress) draw(c *canvas, area box) {
	c.banner(area.cutBottom(bannerHeight), busy, leaveStickIn, "The screen will say when it is safe to remove.")
	height := 170.0
	if p.Total <= 0 {
		height = 52
	}
	b := area.middle(640, height)
	c.text(b.cutTop(52), headline.centred(), sentence(cmp.Or(p.Step, "Scoring scans")))
	if p.Total <= 0 {
		c.text(b.cutTop(34), lead.centred(), p.File)
		return
	}
	done := min(max(p.Done, 0), p.Total)
	bar := b.cutTop(56).inset(0, 20)
	c.panel(bar, corner, hairline)
	if done > 0 {
		c.panel(bar.cutLeft(max(bar.h, bar.w*float64(done)/float64(p.Total))), corner, blue)
	}
	c.text(b.cutTop(36), figure.centred(), fmt.Sprintf("%d of %d", done, p.Total))
	c.text(b, caption.centred(), p.File)
}

const noticeHeight = 80

// noticePages are for a stick that has notices and no results.
func noticePages(s State, area box) []page {
	var pages []page
	for notices := range slices.Chunk(s.Notices, int((area.h-bannerHeight-gap)/noticeHeight)) {
		pages = append(pages, page{Page{Notices: len(notices)}, func(c *canvas, area box) {
			if s.SafeToRemove {
				c.banner(area.cutBottom(bannerHeight), tick, safeToRemove, "")
			} else {
				c.banner(area.cutBottom(bannerHeight), busy, leaveStickIn, "")
			}
			area = area.middle(area.w, float64(len(notices))*noticeHeight+gap)
			c.notices(&area, notices)
		}})
	}
	return pages
}

func (c *canvas) notices(area *box, notices []Notice) {
	for _, n := range notices {
		b := area.cutTop(noticeHeight)
		b.cutTop(6)
		c.panel(b, corner, surface)
		b = b.inset(16, 0)
		c.bullet(&b, 13, n.Health.symbol())
		detail := box{w: b.w, h: 2 * caption.size * leading}
		b = b.middle(b.w, 26+float64(len(c.wrap(detail, caption, sentence(n.Detail))))*caption.size*leading)
		c.text(b.cutTop(26), body.strong(), sentence(n.Title))
		c.paragraph(b, caption, sentence(n.Detail))
	}
}

func faultPage(s State) func(*canvas, box) {
	return func(c *canvas, area box) {
		if s.SafeToRemove {
			c.banner(area.cutBottom(bannerHeight), tick, safeToRemove, "")
		}
		c.fault(area, s.Fault)
	}
}

// fault says what is wrong and what to do, in the middle of an area.
func (c *canvas) fault(area box, f Fault) {
	const indent, padding, titleHeight = 72, 16, 24
	b := area.middle(min(area.w, 820), area.h)
	height := func(s style, text string, lines, width float64) float64 {
		return float64(len(c.wrap(box{w: width, h: lines * s.size * leading}, s, text))) * s.size * leading
	}
	advice, title := lead.in(bright), figure
	titles := height(title, sentence(f.Title), 2, b.w-indent)
	details := height(body, sentence(f.Detail), 3, b.w-indent)
	actions := height(advice, sentence(f.Action), 3, b.w-indent-2*padding)
	if actions > 0 {
		actions += 2*padding + titleHeight
	}
	b = b.middle(b.w, titles+gap+details+2*gap+actions)
	c.symbol(point{b.x + 26, b.y + 20}, 26, warning)
	b.cutLeft(indent)
	c.paragraph(b.cutTop(titles), title, sentence(f.Title))
	b.cutTop(gap)
	c.paragraph(b.cutTop(details), body.in(muted), sentence(f.Detail))
	b.cutTop(2 * gap)
	if actions > 0 {
		c.panel(b, corner, surface)
		b = b.inset(padding, padding)
		c.text(b.cutTop(titleHeight), caption.strong().in(blue), "What to do")
		c.paragraph(b, advice, sentence(f.Action))
	}
}

const bannerHeight = 62

// banner tells the user what to do with the stick, always in the same place.
func (c *canvas) banner(b box, mark symbol, title, detail string) {
	c.panel(b, corner, surface)
	c.bannerText(b.inset(16, 6), mark, title, detail)
}

func (c *canvas) bannerText(b box, mark symbol, title, detail string) {
	c.bullet(&b, 16, mark)
	if detail != "" {
		c.text(b.cutBottom(22), caption, detail)
	}
	c.text(b, lead.strong().in(mark.colour), title)
}
