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

// A book has the pages of each of the machine's states.
type book [][]display.Page

func newBook(states []display.State, size image.Point) book {
	b := make(book, len(states))
	for i, s := range states {
		b[i] = display.Pages(s, size)
	}
	return b
}

// stop returns where the screen is after paging by itself that many times.
// Sticks take turns, so that none hides another's results or warning.
func (b book) stop(step int) place {
	state := step % len(b)
	stops := tour(b[state])
	p := stops[step/len(b)%len(stops)]
	p.state = state
	return p
}

// tour puts first what needs attention. Refusals alternate with the lists of
// results, so that neither waits for hundreds of the other. Each scan's own
// page follows, and the summary returns between them. A lone scan needs no list.
func tour(pages []display.Page) []place {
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
func (b book) press(p place, key keyboard.Key) place {
	if p.open {
		return b.pressOnScan(p, key)
	}
	page := b[p.state][p.page]
	switch key {
	case keyboard.Enter:
		p.open = page.Scans > 0
	case keyboard.Down:
		if p.scan++; !page.Lists(p.scan) {
			return b.turn(p, 1)
		}
	case keyboard.Up:
		if p.scan--; !page.Lists(p.scan) {
			return b.bottom(b.turn(p, -1))
		}
	case keyboard.Right:
		return b.turn(p, 1)
	case keyboard.Left:
		return b.turn(p, -1)
	case keyboard.Home, keyboard.Back:
		return place{state: p.state}
	case keyboard.End:
		p.page = len(b[p.state]) - 1
		return b.bottom(p)
	}
	return p
}

func (b book) pressOnScan(p place, key keyboard.Key) place {
	pages := b[p.state]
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
func (b book) turn(p place, by int) place {
	if p.page += by; p.page < 0 || p.page >= len(b[p.state]) {
		p.state, p.page = (p.state+by+len(b))%len(b), 0
		if by < 0 {
			p.page = len(b[p.state]) - 1
		}
	}
	p.scan = b[p.state][p.page].First
	return p
}

// bottom selects the last scan of a page.
func (b book) bottom(p place) place {
	page := b[p.state][p.page]
	p.scan = page.First + max(page.Scans-1, 0)
	return p
}

// holds is false for a place that was chosen before the pages changed.
func (b book) holds(p place) bool {
	if p.state >= len(b) || p.page >= len(b[p.state]) {
		return false
	}
	page := b[p.state][p.page]
	return page.Lists(p.scan) || page.Scans == 0 && !p.open
}
