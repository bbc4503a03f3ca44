package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	invitationHeight = 110 // at least
	packHeight       = 66
	statusHeight     = 62
)

func readyPages(s State, area box) []page {
	perPage := int((area.h - invitationHeight - statusHeight) / (packHeight + gap))
	groups := slices.Collect(slices.Chunk(s.Packs, perPage))
	if len(groups) == 0 {
		groups = [][]Pack{nil}
	}
	var pages []page
	for _, packs := range groups {
		pages = append(pages, func(c *canvas, area box) {
			parts := area.cutBottom(statusHeight)
			c.status(parts.column(0, 2), "Uplink", s.Uplink, "not set up")
			c.status(parts.column(1, 2), "Energy sensor", s.Sensor, "not fitted")
			// Every page leaves the first one's room, so that nothing jumps.
			list := area.cutBottom(float64(len(groups[0])) * (packHeight + gap))
			for _, p := range packs {
				c.pack(list.cutTop(packHeight), p)
				list.cutTop(gap)
			}
			c.invitation(area)
		})
	}
	return pages
}

func (c *canvas) invitation(b box) {
	const title, hint = "Insert a USB stick with scans", "Results appear here and are saved on the stick."
	if b.h >= 190 {
		b = b.middle(b.w, 156)
		c.stick(b.cutTop(56))
		b.cutTop(14)
	} else {
		b = b.middle(b.w, 86)
	}
	c.text(b.cutTop(52), headline.centred(), title)
	c.text(b, lead.centred(), hint)
}

func (c *canvas) pack(b box, p Pack) {
	c.panel(b, corner, surface)
	b = b.inset(16, 8)
	record := b.cutRight(270)
	if p.Accuracy > 0 {
		c.text(record.cutTop(28), body.strong().right(), percent(p.Accuracy)+" accurate")
		method := "in cross-validation"
		if p.AUC > 0 {
			method += fmt.Sprintf(", AUC %.2f", p.AUC)
		}
		c.text(record, caption.right(), method)
	} else {
		c.text(record, body.right().in(muted), "Accuracy not measured")
	}
	c.text(b.cutTop(28), body.strong(), p.Name)
	about := caption
	if p.Simulated {
		about = about.in(yellow)
	}
	c.text(b, about, p.origin())
}

func (p Pack) origin() string {
	var facts []string
	if p.Atlas != "" {
		facts = append(facts, "Atlas "+p.Atlas)
	}
	switch {
	case p.Simulated:
		facts = append(facts, "trained on simulated data")
	case p.Subjects > 0:
		facts = append(facts, fmt.Sprintf("trained on %d subjects", p.Subjects))
	}
	return sentence(strings.Join(facts, ", "))
}

func (c *canvas) status(b box, name string, s Status, absent string) {
	mark, text := dash, absent
	switch s.Health {
	case Healthy:
		mark, text = tick, "working"
	case Failing:
		mark, text = warning, "not working"
	}
	c.panel(b, corner, surface)
	b = b.inset(16, 7)
	c.bullet(&b, 13, mark)
	c.text(b.cutTop(22), caption, name)
	c.text(b, body, sentence(cmp.Or(s.Text, text)))
}
