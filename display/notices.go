package display

import "slices"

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
		b = b.middle(b.w, 26+c.height(caption, sentence(n.Detail), 2, b.w))
		c.text(b.cutTop(26), body.Strong(), sentence(n.Title))
		c.paragraph(b, caption, sentence(n.Detail))
	}
}
