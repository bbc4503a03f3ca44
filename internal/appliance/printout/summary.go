package printout

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// mostLines bounds a paragraph, so that any block fits on a page.
const mostLines = 8

// A block is a strip of the summary, which is never split between pages.
type block struct {
	height       float64
	draw         func(d *document, y float64)
	keepWithNext bool
	head         *block // is repeated if this block starts a page
}

func paginate(blocks []block) [][]block {
	pages, y := [][]block{nil}, top
	for i, b := range blocks {
		needs := b.height
		for j := i; blocks[j].keepWithNext && j+1 < len(blocks); j++ {
			needs += blocks[j+1].height
		}
		if y+needs > bottom {
			pages, y = append(pages, nil), top
			if b.head != nil {
				pages[len(pages)-1], y = []block{*b.head}, y+b.head.height
			}
		}
		pages[len(pages)-1], y = append(pages[len(pages)-1], b), y+b.height
	}
	return pages
}

func (r *report) summaryPage(d *document, page int) {
	r.startPage(d, page, r.packs)
	y := top
	for _, b := range r.summary[page] {
		b.draw(d, y)
		y += b.height
	}
}

func (r *report) summaryBlocks() []block {
	blocks := append([]block{{height: 10, draw: r.drawTitle}, signature}, r.countBlocks()...)
	run := append([]wording.Fact{fact("Site", r.Site)}, r.cost()...)
	for _, pack := range r.packs {
		if !pack.Record.BeatsChance() {
			run = slices.Insert(run, 0, fact("No calls", "Pack "+pack.Name+" is not shown to beat chance, so it calls every scan inconclusive."))
		}
	}
	if n := r.notValidated(); n > 0 {
		run = slices.Insert(run, 0, fact("No track record", fmt.Sprintf("For %s, the pack is %s. The accuracy below does not apply to them.", wording.Count(n, "result"), modelpack.NotValidatedNote)))
	}
	blocks = append(blocks, r.factBlocks(run)...)
	blocks = append(blocks, section("How to read a result"))
	for _, text := range howToRead {
		blocks = append(blocks, r.prose(body, text))
	}
	for _, pack := range r.packs {
		blocks = append(append(blocks, section("Pack "+pack.Name)), r.factBlocks(append(wording.Card(pack), r.packEnergy(pack)...))...)
	}
	return slices.Concat(blocks, r.scanTable(), r.refusalTable(), r.passedOverList())
}

func (r *report) notValidated() (n int) {
	for _, row := range r.scored {
		if row.Result.Validity == modelpack.NotValidated {
			n++
		}
	}
	return n
}

func (r *report) height(s style, text string, w float64) float64 {
	return float64(len(r.fonts.wrap(s, text, w, mostLines))) * leading(s)
}

func section(name string) block {
	return block{height: 11, keepWithNext: true, draw: func(d *document, y float64) { d.text(left, y+4.5, width, heading, name) }}
}

func (r *report) factBlocks(facts []wording.Fact) (blocks []block) {
	const indent = 30
	for i, f := range facts {
		// Only the line after a label stays with it, since a list of sites may be longer than a page.
		continued := f.Label != "" && i+1 < len(facts) && facts[i+1].Label == ""
		blocks = append(blocks, block{height: r.height(body, f.Value, width-indent) + 0.6, keepWithNext: continued, draw: func(d *document, y float64) {
			d.text(left, y, indent, body.In(muted), f.Label)
			d.paragraph(left+indent, y, width-indent, body, f.Value, mostLines)
		}})
	}
	return blocks
}

func (r *report) drawTitle(d *document, y float64) {
	d.pdf.Bookmark("Summary", 0, 0)
	d.text(left, y, width, headline, "Results of "+wording.Count(r.scans, "scan"))
	if last := (r.pages() - 1) / filePages; last > 0 {
		d.text(left, y+3.6, width, caption.Right(), fmt.Sprintf("In files of %d pages, %s to %s", filePages, File, fileName(last)))
	}
}

// countBlocks has a row of tiles for each target. The first row also counts the refused files.
func (r *report) countBlocks() (blocks []block) {
	const gap, tileWidth = 3, (width - 9) / 4
	tile := func(d *document, i int, y float64, n int, label string) {
		x := left + float64(i)*(tileWidth+gap)
		d.fill(x, y, tileWidth, 21, wash)
		d.text(x, y+1.5, tileWidth, headline.Centred(), strconv.Itoa(n))
		d.paragraph(x+1, y+11.5, tileWidth-2, body.Centred(), label, 2)
	}
	for i := range max(1, len(r.counts)) {
		if len(r.counts) > 1 {
			blocks = append(blocks, section(wording.Question(r.counts[i].Target)))
		}
		blocks = append(blocks, block{height: 24, draw: func(d *document, y float64) {
			column := 0
			for ; i < len(r.counts) && column < len(wording.Calls); column++ {
				call := wording.Calls[column]
				tile(d, column, y, r.counts[i].Calls[call], r.counts[i].Target.Label(call))
			}
			if i == 0 {
				tile(d, column, y, len(r.refused), "refused")
			}
		}})
	}
	return blocks
}

// A column of a table starts at x.
type column struct {
	x, width float64
	name     string
	align    float64
}

func (c column) set(d *document, y float64, s style, text string) {
	s.Align = c.align
	d.text(c.x, y, c.width, s, text)
}

func tableHead(columns ...column) block {
	return block{height: 5.5, keepWithNext: true, draw: func(d *document, y float64) {
		for _, c := range columns {
			c.set(d, y, caption, c.name)
		}
		d.rule(y+4.6, muted)
	}}
}

func (r *report) scanTable() []block {
	if len(r.scored) == 0 {
		return nil
	}
	var (
		file  = column{left, 76, "Person or file", 0}
		value = column{left + 78, 37, "Probability", 0}
		call  = column{left + 116, 42, "Call", 0}
		note  = column{left + 159, 9, "Note", 0}
		page  = column{right - 10, 10, "Page", 1}
	)
	head := tableHead(file, value, call, note, page)
	title := "Scans"
	if len(r.counts) == 1 {
		title += ", with the probability of the " + r.counts[0].Target.String() + " group"
	} else {
		title += ", with the probability of the first-named group"
	}
	blocks := []block{section(title), head}
	for i, row := range r.scored {
		height := 5.0
		label := row.Pack.Target.Label(row.Result.Call)
		below := wording.Minutes(row.Runs, row.Minutes)
		if row.MeanMotion > 0 {
			below = wording.Join(", ", below, "mean motion "+wording.Motion(row.MeanMotion))
		}
		if len(r.packs) > 1 {
			below = wording.Join(". ", wording.Question(row.Pack.Target)+", by pack "+row.Pack.Name, below)
		}
		if row.Result.Validity == modelpack.NotValidated {
			below = wording.Join(". ", below, wording.Capital(modelpack.NotValidatedNote))
		}
		if below != "" || r.height(body, label, call.width) > leading(body) {
			height += leading(body)
		}
		blocks = append(blocks, block{height: height, head: &head, draw: func(d *document, y float64) {
			file.set(d, y, body, row.Person())
			if below != "" {
				d.fitted(file.x, y+leading(body)-0.3, call.x-file.x-2, caption, below)
			}
			value.set(d, y, body, wording.Probability(row.Result.Probability))
			d.scale(value.x+12, y+0.8, 23, 2.7, row.Pack.Calibration, row.Result.Probability)
			d.paragraph(call.x, y, call.width, body, label, 2)
			if row.Note != "" {
				note.set(d, y, body, "yes")
			}
			page.set(d, y, body, strconv.Itoa(len(r.summary)+i+1))
			d.link(y, height, len(r.summary)+i)
			d.rule(y+height-0.4, wash)
		}})
	}
	return blocks
}

func (r *report) refusalTable() []block {
	if len(r.refused) == 0 {
		return nil
	}
	file, cause := column{left, 64, "Refused file", 0}, column{left + 68, width - 68, "Why it has no result", 0}
	head := tableHead(file, cause)
	blocks := []block{section("Refused files"), head}
	for _, row := range r.refused {
		person := 0.0
		if row.Person() != row.File {
			person = leading(body)
		}
		height := max(person+r.height(body, row.File, file.width), r.height(body, row.Note, cause.width)+leading(caption)) + 2
		blocks = append(blocks, block{height: height, head: &head, draw: func(d *document, y float64) {
			if person > 0 {
				file.set(d, y, body.Strong(), row.Person())
			}
			d.name(file.x, y+person, file.width, body, row.File, mostLines)
			end := d.paragraph(cause.x, y, cause.width, body, row.Note, mostLines)
			cause.set(d, end, style{Size: 7, Colour: muted}, "SHA-256 "+hash(row))
			d.rule(y+height-1, band)
		}})
	}
	return blocks
}

// passedOverList names the first few files for each cause, as a pipeline's folder may hold thousands.
func (r *report) passedOverList() (blocks []block) {
	const mostNamed = 10
	for _, files := range source.ByCause(r.PassedOver) {
		cause := r.prose(body.Strong(), wording.Capital(files[0].Cause)+": "+wording.Count(len(files), "file"))
		cause.keepWithNext = true
		blocks = append(blocks, cause)
		for _, file := range files[:min(len(files), mostNamed)] {
			blocks = append(blocks, r.prose(caption, file.File))
		}
		if more := len(files) - mostNamed; more > 0 {
			blocks = append(blocks, r.prose(caption, fmt.Sprintf("and %d more", more)))
		}
	}
	if blocks == nil {
		return nil
	}
	return slices.Insert(blocks, 0, section("Files that were passed over"))
}

func hash(row *batch.Row) string {
	if row.SHA256 == "" {
		return "unknown, as the file changed or was not read to its end"
	}
	return row.SHA256
}
