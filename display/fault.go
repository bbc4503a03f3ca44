package display

func (s State) drawFault(c *canvas, area box) {
	if s.SafeToRemove {
		c.banner(area.cutBottom(bannerHeight), tick, safeToRemove, "")
	}
	c.fault(area, s.Fault)
}

// fault says what is wrong and what to do, in the middle of an area.
func (c *canvas) fault(area box, f Fault) {
	const indent, padding, titleHeight = 72, 16, 24
	b := area.middle(min(area.w, 820), area.h)
	advice, title := lead.In(bright), figure
	titles := c.height(title, sentence(f.Title), 2, b.w-indent)
	details := c.height(body, sentence(f.Detail), 3, b.w-indent)
	actions := c.height(advice, sentence(f.Action), 3, b.w-indent-2*padding)
	if actions > 0 {
		actions += 2*padding + titleHeight
	}
	b = b.middle(b.w, titles+gap+details+2*gap+actions)
	c.symbol(point{b.x + 26, b.y + 20}, 26, warning)
	b.cutLeft(indent)
	c.paragraph(b.cutTop(titles), title, sentence(f.Title))
	b.cutTop(gap)
	c.paragraph(b.cutTop(details), body.In(muted), sentence(f.Detail))
	b.cutTop(2 * gap)
	if actions > 0 {
		c.panel(b, corner, surface)
		b = b.inset(padding, padding)
		c.text(b.cutTop(titleHeight), caption.Strong().In(blue), "What to do")
		c.paragraph(b, advice, sentence(f.Action))
	}
}
