package appliance

import (
	"image"
	"slices"

	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/display"
)

// A place is something that the screen can show.
type place struct {
	state int  // indexes machine.states
	page  int  // of that state
	scan  int  // the selected one, if the page lists any
	open  bool // the scan's own page shows, instead of the list
}

// A pager has the pages of each of the machine's states.
type pager [][]display.Page

func newPager(states []display.State, size image.Point) pager {
	pg := make(pager, len(states))
	for i, s := range states {
		pg[i] = display.Pages(s, size)
	}
	return pg
}

// stop returns where the screen is after paging by itself that many times.
// Sticks take turns, so that none hides another's results or warning.
func (pg pager) stop(step int) place {
	state := step % len(pg)
	stops := pageOrder(pg[state])
	p := stops[step/len(pg)%len(stops)]
	p.state = state
	return p
}

// pageOrder puts first what needs attention. Refusals alternate with the lists of
// results, so that neither waits for hundreds of the other. Each scan's own
// page follows, and the summary returns between them. A lone scan needs no list.
func pageOrder(pages []display.Page) []place {
	var lists, refusals, details []place
	for i, page := range pages {
		here := place{page: i, scan: page.First}
		if page.Refusals > 0 && i > 0 {
			refusals = append(refusals, here)
		} else {
			lists = append(lists, here)
		}
		if page.Scans > 0 && len(details) > 0 {
			details = append(details, here)
		}
		for n := range page.Scans {
			details = append(details, place{page: i, scan: page.First + n, open: true})
		}
	}
	if slices.Equal(pages, []display.Page{{Scans: 1}}) {
		return details
	}
	var stops []place
	for i := range max(len(lists), len(refusals)) {
		for _, some := range [][]place{lists, refusals} {
			if i < len(some) {
				stops = append(stops, some[i])
			}
		}
	}
	return append(stops, details...)
}

// press returns where a key leads. Page Up and Page Down arrive as Left and Right.
func (pg pager) press(p place, key keyboard.Key) place {
	if p.open {
		return pg.pressOnScan(p, key)
	}
	page := pg[p.state][p.page]
	switch key {
	case keyboard.Enter:
		p.open = page.Scans > 0
	case keyboard.Down:
		if p.scan++; !page.Lists(p.scan) {
			return pg.turn(p, 1)
		}
	case keyboard.Up:
		if p.scan--; !page.Lists(p.scan) {
			return pg.bottom(pg.turn(p, -1))
		}
	case keyboard.Right:
		return pg.turn(p, 1)
	case keyboard.Left:
		return pg.turn(p, -1)
	case keyboard.Home, keyboard.Back:
		return place{state: p.state}
	case keyboard.End:
		p.page = len(pg[p.state]) - 1
		return pg.bottom(p)
	}
	return p
}

func (pg pager) pressOnScan(p place, key keyboard.Key) place {
	pages := pg[p.state]
	last := pages[len(pages)-1].First + pages[len(pages)-1].Scans - 1
	switch key {
	case keyboard.Down, keyboard.Right:
		p.scan = min(p.scan+1, last)
	case keyboard.Up, keyboard.Left:
		p.scan = max(p.scan-1, 0)
	case keyboard.Home:
		p.scan = 0
	case keyboard.End:
		p.scan = last
	case keyboard.Enter, keyboard.Back:
		p.open = false
	}
	p.page = slices.IndexFunc(pages, func(page display.Page) bool { return page.Lists(p.scan) })
	return p
}

// turn goes one page on or back, through all the sticks and round again.
func (pg pager) turn(p place, by int) place {
	if p.page += by; p.page < 0 || p.page >= len(pg[p.state]) {
		p.state, p.page = (p.state+by+len(pg))%len(pg), 0
		if by < 0 {
			p.page = len(pg[p.state]) - 1
		}
	}
	p.scan = pg[p.state][p.page].First
	return p
}

// bottom selects the last scan of a page.
func (pg pager) bottom(p place) place {
	page := pg[p.state][p.page]
	p.scan = page.First + max(page.Scans-1, 0)
	return p
}

// holds is false for a place that was chosen before the pages changed.
func (pg pager) holds(p place) bool {
	if p.state >= len(pg) || p.page >= len(pg[p.state]) {
		return false
	}
	page := pg[p.state][p.page]
	return page.Lists(p.scan) || page.Scans == 0 && !p.open
}
