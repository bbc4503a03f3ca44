package appliance

import (
	"image"
	"slices"

	"github.com/boldbox/boldbox/display"
)

// following returns the machine for a screen whose pages differ from those that the
// keys turn. It goes to its own page with the same scan, or the same first message.
func (m machine) following(lead, size image.Point) machine {
	if m.chosen == nil || lead == size {
		return m
	}
	states, at := m.states(), *m.chosen
	led := newPager(states, lead)
	if !led.holds(at) {
		return m
	}
	theirs, ours := led[at.state], display.Pages(states[at.state], size)
	messages := func(p display.Page) int { return p.Notices + p.Refusals }
	switch page := theirs[at.page]; {
	case page.Scans > 0:
		at.page = slices.IndexFunc(ours, func(p display.Page) bool { return p.Lists(at.scan) })
	case messages(page) > 0:
		earlier := 0
		for _, p := range theirs[:at.page] {
			earlier += messages(p)
		}
		at.page = slices.IndexFunc(ours, func(p display.Page) bool {
			earlier -= messages(p)
			return earlier < 0
		})
	}
	at.page = min(max(at.page, 0), len(ours)-1)
	if !ours[at.page].Lists(at.scan) {
		at.scan = ours[at.page].First
	}
	m.chosen = &at
	return m
}
