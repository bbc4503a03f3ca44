package display

import (
	"cmp"
	"fmt"
)

func startingPage(c *canvas, area box) {
	b := area.middle(area.w, 86)
	c.text(b.cutTop(52), headline.Centred(), "Starting")
	c.text(b, lead.Centred(), "This takes a few seconds.")
}

// brief gives the progress in one line.
func (p Progress) brief() string {
	if p.Total <= 0 {
		return sentence(p.Step)
	}
	return fmt.Sprintf("%s: %d of %d", sentence(p.Step), min(max(p.Done, 0), p.Total), p.Total)
}

func (p Progress) draw(c *canvas, area box) {
	c.banner(area.cutBottom(bannerHeight), busy, leaveStickIn, "The screen will say when it is safe to remove.")
	height := 170.0
	if p.Total <= 0 {
		height = 52
	}
	b := area.middle(640, height)
	c.text(b.cutTop(52), headline.Centred(), sentence(cmp.Or(p.Step, "Scoring scans")))
	if p.Total <= 0 {
		c.text(b.cutTop(34), lead.Centred(), p.File)
		return
	}
	done := min(max(p.Done, 0), p.Total)
	bar := b.cutTop(56).inset(0, 20)
	c.panel(bar, corner, hairline)
	if done > 0 {
		c.panel(bar.cutLeft(max(bar.h, bar.w*float64(done)/float64(p.Total))), corner, blue)
	}
	c.text(b.cutTop(36), figure.Centred(), fmt.Sprintf("%d of %d", done, p.Total))
	c.text(b, caption.Centred(), p.File)
}
