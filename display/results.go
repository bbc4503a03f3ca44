package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	headingHeight = 30
	scanHeight    = 40
	refusalHeight = 76
)

// look returns a call's symbol and words.
func look(target modelpack.Target, call modelpack.Call) (symbol, string) {
	marks := [...]symbol{modelpack.Control: towardsControl, modelpack.Inconclusive: undecided, modelpack.Case: towardsCase}
	return marks[call], wording.Capital(target.Label(call))
}

// resultPages lists the notices, the scored scans and then the refused files,
// between the counts and the outcome, which every page repeats. With several
// targets, the counts are rows at the start of the list instead.
func resultPages(s State, area box) []page {
	notices, scans, refused := s.Notices, s.Run.Scans, s.Run.Refused
	var summary, countRows wording.Summary
	for _, scan := range scans {
		summary.Add(scan.Target, scan.Call)
	}
	tiles := float64(tilesHeight)
	if len(summary) > 1 {
		tiles, countRows = 0, summary
	}
	var pages []page
	for len(pages) == 0 || len(countRows)+len(notices)+len(scans)+len(refused) > 0 {
		room, first := area.h-tiles-bannerHeight, len(s.Run.Scans)-len(scans)
		someCounts := takeRows(&countRows, &room, 0, countRowHeight)
		someNotices := takeRows(&notices, &room, 0, noticeHeight)
		someScans := takeRows(&scans, &room, headingHeight, scanHeight)
		var someRefused []Refusal
		if len(scans) == 0 {
			someRefused = takeRows(&refused, &room, headingHeight, refusalHeight)
		}
		contents := Page{First: first, Scans: len(someScans), Refusals: len(someRefused), Notices: len(someNotices)}
		pages = append(pages, page{contents, func(c *canvas, area box) {
			if tiles > 0 {
				c.countTiles(area.cutTop(tiles), summary, len(s.Run.Refused))
			}
			c.countRows(&area, someCounts)
			c.outcome(area.cutBottom(bannerHeight), s, "Time "+wording.Duration(s.Run.Duration), "Energy "+s.Run.energy())
			c.notices(&area, someNotices)
			c.scanTable(&area, s, contents, summary)
			c.refusalTable(area, someRefused, len(s.Run.Refused))
		}})
	}
	return pages
}

// takeRows removes the rows that fit under a heading, and their height from room.
func takeRows[S ~[]T, T any](rows *S, room *float64, heading, height float64) S {
	n := min(len(*rows), int((*room-heading)/height))
	if n <= 0 {
		return nil
	}
	taken := (*rows)[:n]
	*rows = (*rows)[n:]
	*room -= heading + float64(n)*height
	return taken
}

// outcome says whether the stick can go, what is on it, and what the run cost.
func (c *canvas) outcome(b box, s State, time, energy string) {
	if s.Run.Unfinished {
		c.banner(b, busy, leaveStickIn, "These results are not saved yet. "+s.Progress.brief())
		return
	}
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
func scanColumns(row box, callWidth float64) (name, scale, number, call box) {
	call = row.cutRight(callWidth)
	row.cutRight(18)
	number = row.cutRight(82)
	scale = row.cutRight(row.w*0.5-62).inset(12, 0)
	row.cutRight(4)
	return row, scale, number, call
}

func cutHeading(area *box) box {
	heading := area.cutTop(headingHeight)
	heading.cutTop(4)
	return heading
}

func (c *canvas) scanTable(area *box, s State, p Page, summary wording.Summary) {
	if p.Scans == 0 {
		return
	}
	callWidth, title := 202.0, wording.ProbabilityOf(summary[0].Target)
	for _, count := range summary {
		_, words := look(count.Target, modelpack.Case)
		callWidth = min(max(callWidth, c.measure(small, words)), area.w*0.4)
	}
	if len(summary) > 1 {
		title = "Probability of the first-named group"
	}
	heading := cutHeading(area)
	name, scale, _, _ := scanColumns(heading, callWidth)
	first := "Scan"
	if slices.ContainsFunc(s.Run.Scans, func(scan Scan) bool { return scan.MeanMotion > 0 }) {
		first = "Person, usable length and mean motion"
	}
	c.fitted(name, small, first)
	heading.cutLeft(scale.x - heading.x)
	c.fitted(heading, small, title+", 0 to 1. Grey is inconclusive.")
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
		c.scanRow(row, callWidth, s.Run.Scans[i], s.Run.NamePacks, len(summary) > 1)
	}
}

// label names a pack in a style that warns of a simulated one.
func (p Pack) label(s style) (style, string) {
	if p.Simulated {
		return s.In(yellow), "Simulated pack " + p.Name
	}
	return s, "Pack " + p.Name
}

// remarks go under a scan's name.
func (c *canvas) remarks(b box, scan Scan, namePack bool) {
	if namePack {
		st, text := scan.Pack.label(small)
		room := b.w
		if scan.Note != "" {
			room -= 24 // the scan's own page has the whole note
		}
		c.text(b.cutLeft(min(room, c.measure(st, text)+gap)), st, text)
	}
	if scan.Note != "" {
		c.bullet(&b, 6, warning)
		if !namePack || c.measure(small, scan.Note) < b.w {
			c.text(b, small.In(yellow), c.wholeClauses(sentence(scan.Note), b.w))
		}
	}
}

// wholeClauses drops the last parts of a note that is too wide, and counts them.
func (c *canvas) wholeClauses(note string, width float64) string {
	parts := strings.Split(note, "; ")
	for kept := len(parts) - 1; kept > 0 && c.measure(small, note) > width; kept-- {
		note = fmt.Sprintf("%s (+%d more)", strings.Join(parts[:kept], "; "), len(parts)-kept)
	}
	return note
}

func (c *canvas) scanRow(row box, callWidth float64, scan Scan, namePack, nameTarget bool) {
	name, scale, number, call := scanColumns(row, callWidth)
	figures := wording.Join(", ", wording.Minutes(scan.Runs, scan.Minutes), wording.Motion(scan.MeanMotion))
	if scan.Note != "" || namePack || figures != "" {
		name = name.inset(0, 1.5)
		below := name.cutBottom(17)
		if scan.Note != "" { // it needs the room under the scale
			below.w, scale.y, scale.h = scale.x+scale.w-below.x, name.y, name.h
		}
		if scan.Note == "" && !namePack {
			c.text(below, small, figures)
		} else if width := c.measure(small, figures); figures != "" && c.measure(rowText, scan.Name)+gap+width < name.w {
			c.text(name.cutRight(width+1), small, figures)
		}
		c.remarks(below, scan, namePack)
	}
	c.text(name, rowText, scan.Name)
	mark, words := look(scan.Target, scan.Call)
	c.probabilityScale(scale, scan, mark)
	c.text(number, lead.Strong().In(bright).Right(), wording.Probability(scan.Probability))
	if nameTarget {
		call = call.inset(0, 1.5)
		c.text(call.cutBottom(17), small, wording.Question(scan.Target))
	}
	c.fitted(call, rowText.In(mark.colour), words)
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

func (c *canvas) refusalTable(area box, refused []Refusal, total int) {
	if len(refused) == 0 {
		return
	}
	c.text(cutHeading(&area), small, wording.Count(total, "file")+" refused, with no result")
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
