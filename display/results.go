package display

import (
	"cmp"
	"strconv"
)

const (
	countsHeight  = 54
	headingHeight = 30
	scanHeight    = 40
	refusalHeight = 76
)

// look returns a call's symbol and words.
func (call Call) look() (symbol, string) {
	switch call {
	case Control:
		return towardsControl, "Closer to control group"
	case Case:
		return towardsCase, "Closer to autism group"
	default:
		return undecided, "Inconclusive"
	}
}

// resultPages lists the notices, the scored scans and then the refused files,
// between the counts and the outcome, which every page repeats.
func resultPages(s State, area box) []page {
	notices, scans, refused := s.Notices, s.Run.Scans, s.Run.Refused
	var pages []page
	for len(pages) == 0 || len(notices)+len(scans)+len(refused) > 0 {
		room, first := area.h-countsHeight-bannerHeight, len(s.Run.Scans)-len(scans)
		someNotices := takeRows(&notices, &room, 0, noticeHeight)
		someScans := takeRows(&scans, &room, headingHeight, scanHeight)
		var someRefused []Refusal
		if len(scans) == 0 {
			someRefused = takeRows(&refused, &room, headingHeight, refusalHeight)
		}
		contents := Page{First: first, Scans: len(someScans), Refusals: len(someRefused), Notices: len(someNotices)}
		pages = append(pages, page{contents, func(c *canvas, area box) {
			c.counts(area.cutTop(countsHeight), s.Run)
			c.outcome(area.cutBottom(bannerHeight), s, "Time "+duration(s.Run.Duration), "Energy "+s.Run.energy())
			c.notices(&area, someNotices)
			c.scanTable(&area, s, contents)
			c.refusalTable(area, someRefused)
		}})
	}
	return pages
}

// takeRows removes the rows that fit under a heading, and their height from room.
func takeRows[T any](rows *[]T, room *float64, heading, height float64) []T {
	n := min(len(*rows), int((*room-heading)/height))
	if n <= 0 {
		return nil
	}
	taken := (*rows)[:n]
	*rows = (*rows)[n:]
	*room -= heading + float64(n)*height
	return taken
}

// counts doubles as the key to the symbols.
func (c *canvas) counts(b box, run Run) {
	calls := map[Call]int{}
	for _, scan := range run.Scans {
		calls[scan.Call]++
	}
	for i, call := range []Call{Control, Inconclusive, Case} {
		mark, words := call.look()
		c.count(b.column(i, 4), mark, words, calls[call])
	}
	c.count(b.column(3, 4), cross, "Refused", len(run.Refused))
}

func (c *canvas) count(b box, mark symbol, words string, n int) {
	c.panel(b, corner, surface)
	b = b.inset(14, 4)
	number := figure
	if n == 0 {
		mark.colour, number.Colour = band, muted
	}
	c.text(b.cutBottom(17), small, words)
	c.bullet(&b, 9, mark)
	c.text(b, number, strconv.Itoa(n))
}

// outcome says whether the stick can go, what is on it, and what the run cost.
func (c *canvas) outcome(b box, s State, time, energy string) {
	c.panel(b, corner, surface)
	b = b.inset(16, 6)
	cost := b.cutRight(max(c.measure(caption, time), c.measure(caption, energy))).inset(0, 3)
	c.text(cost.cutTop(22), caption.Right(), time)
	c.text(cost, caption.Right(), energy)
	b.cutRight(gap)

	mark, title, detail := busy, leaveStickIn, "Saved in "+s.Run.SavedTo
	if s.SafeToRemove {
		mark, title = tick, safeToRemove
	}
	if s.Run.SavedTo == "" || s.Run.NotSaved != "" {
		mark, title = warning, "Not saved. "+title
		detail = sentence(cmp.Or(s.Run.NotSaved, "These results are only on this screen."))
	}
	c.bannerText(b, mark, title, detail)
}

// scanColumns splits a row of the table.
func scanColumns(row box) (name, scale, number, call box) {
	call = row.cutRight(202)
	row.cutRight(18)
	number = row.cutRight(66)
	scale = row.cutRight(row.w*0.5-54).inset(12, 0)
	row.cutRight(4)
	return row, scale, number, call
}

func cutHeading(area *box) box {
	heading := area.cutTop(headingHeight)
	heading.cutTop(4)
	return heading
}

func (c *canvas) scanTable(area *box, s State, p Page) {
	if p.Scans == 0 {
		return
	}
	heading := cutHeading(area)
	name, scale, _, _ := scanColumns(heading)
	c.text(name, small, "Scan")
	heading.cutLeft(scale.x - heading.x)
	c.text(heading, small, "Probability of autism group, 0 to 1. The grey band is inconclusive.")
	for i := p.First; p.Lists(i); i++ {
		row := area.cutTop(scanHeight)
		if !s.Selecting || i != s.Selected+1 {
			c.rule(row)
		}
		if s.Selecting && i == s.Selected {
			outline := row.inset(-gap, -1)
			c.panel(outline, corner, bright)
			c.panel(outline.inset(2, 2), corner-2, surface)
		}
		c.scanRow(row, s.Run.Scans[i], s.Run.NamePacks)
	}
}

// credit names a pack in a style that warns of a simulated one.
func (p Pack) credit(s style) (style, string) {
	if p.Simulated {
		return s.In(yellow), "Simulated pack " + p.Name
	}
	return s, "Pack " + p.Name
}

// remarks go under a scan's name.
func (c *canvas) remarks(b box, scan Scan, namePack bool) {
	if namePack {
		st, text := scan.Pack.credit(small)
		room := b.w
		if scan.Note != "" {
			room -= 24 // the scan's own page has the whole note
		}
		c.text(b.cutLeft(min(room, c.measure(st, text)+gap)), st, text)
	}
	if scan.Note != "" {
		c.bullet(&b, 6, warning)
		if !namePack || c.measure(small, scan.Note) < b.w {
			c.text(b, small.In(yellow), sentence(scan.Note))
		}
	}
}

func (c *canvas) scanRow(row box, scan Scan, namePack bool) {
	name, scale, number, call := scanColumns(row)
	if scan.Note != "" || namePack {
		name = name.inset(0, 1.5)
		c.remarks(name.cutBottom(17), scan, namePack)
	}
	c.text(name, rowText, scan.Name)
	mark, words := scan.Call.look()
	c.probabilityScale(scale, scan, mark)
	c.text(number, lead.Strong().In(bright).Right(), probability(scan.Probability))
	c.text(call, rowText.In(mark.colour), words)
}

// probabilityScale runs from 0 to 1 across b.
func (c *canvas) probabilityScale(b box, scan Scan, mark symbol) {
	at := func(p float64) float64 {
		if p > 0 { // and so not NaN
			return b.x + b.w*min(p, 1)
		}
		return b.x
	}
	y := b.centre().y
	c.fill(b.middle(b.w, 2), band)
	c.fill(box{at(0) - 1, y - 5, 2, 10}, band)
	c.fill(box{at(1) - 1, y - 5, 2, 10}, band)
	c.fill(box{at(scan.Low), y - 7, at(scan.High) - at(scan.Low), 14}, band)
	c.symbol(point{at(scan.Probability), y}, 9, mark)
}

func (c *canvas) refusalTable(area box, refused []Refusal) {
	if len(refused) == 0 {
		return
	}
	c.text(cutHeading(&area), small, "Refused, with no result")
	for _, r := range refused {
		row := area.cutTop(refusalHeight)
		c.rule(row)
		row.cutTop(6)
		name := row.cutTop(24)
		c.bullet(&name, 8, cross)
		c.text(name, rowText, r.Name)
		row.cutLeft(name.x - row.x)
		c.paragraph(row, caption, sentence(r.Cause))
	}
}
