package display

import (
	"cmp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	invitationHeight = 130 // at least
	cardHeight       = 28
	packHeight       = 66
	statusHeight     = 62
)

func readyPages(s State, area box) []page {
	perPage := int((area.h - invitationHeight - cardHeight - statusHeight) / (packHeight + gap))
	groups := slices.Collect(slices.Chunk(s.Packs, perPage))
	if len(groups) == 0 {
		groups = [][]Pack{nil}
	}
	var pages []page
	for _, packs := range groups {
		pages = append(pages, page{draw: func(c *canvas, area box) {
			if s.Card.Health == Failing {
				line := area.cutBottom(cardHeight).inset(16, 0)
				line.cutTop(6)
				c.bullet(&line, 8, warning)
				c.text(line, caption.In(bright), "Memory card: "+s.Card.Text)
			}
			parts := area.cutBottom(statusHeight)
			c.status(parts.column(0, 2), "Uplink", s.Uplink, "not set up")
			c.status(parts.column(1, 2), "Energy sensor", s.Sensor, "not fitted")
			// Every page keeps the first page's list height, so that the layout does not jump.
			list := area.cutBottom(float64(len(groups[0])) * (packHeight + gap))
			for _, p := range packs {
				c.pack(list.cutTop(packHeight), p)
				list.cutTop(gap)
			}
			c.invitation(area, s.Packs)
		}})
	}
	return pages
}

// wanted says in two lines what to put on a stick.
var wanted = [...][2]string{
	modelpack.Vectors: {"It should hold feature vectors, in any folder,", "made in the same way as those that a pack below was trained on."},
	modelpack.Series:  {"It should hold one file of region time series for each scan, in any folder:", ".1D, .csv, .tsv, .npy or .mat, made with an atlas named below."},
	modelpack.Images:  {"It may hold the whole output folder of a pipeline, such as fMRIPrep,", "or files of region time series that were made with an atlas named below."},
	modelpack.Exports: {"It may hold the scanner's uncompressed DICOM export, an fMRIPrep folder,", "or files of region time series that were made with an atlas named below."},
}

func (c *canvas) invitation(b box, packs []Pack) {
	const textHeight = 124
	if b.h >= textHeight+80 {
		b = b.middle(b.w, textHeight+62)
		c.stick(b.cutTop(62))
	} else {
		b = b.middle(b.w, textHeight)
	}
	c.text(b.cutTop(50), headline.Centred(), "Insert a USB stick with scans")
	advice := rowText.Centred().In(muted)
	var reads modelpack.Input
	for _, p := range packs {
		reads = max(reads, p.Reads)
	}
	for _, line := range wanted[reads] {
		c.text(b.cutTop(23), advice, line)
	}
	c.text(b, advice.In(bright), "Scoring starts by itself. A table and a report to print are saved on the stick.")
}

func (c *canvas) pack(b box, p Pack) {
	c.panel(b, corner, surface)
	b = b.inset(16, 3)
	if p.Preparation != "" {
		c.text(b.cutBottom(17), small, "Training scans: "+p.Preparation)
	} else {
		b = b.inset(0, 8)
	}
	record := b.cutRight(270)
	switch {
	case p.Unproven:
		c.text(record.cutTop(24), body.Strong().Right().In(yellow), "Not shown to beat chance")
		c.text(record, caption.Right(), "Calls every scan inconclusive")
	case p.Accuracy > 0:
		c.text(record.cutTop(24), body.Strong().Right(), wording.Percent(p.Accuracy)+"% accurate")
		method := "on held-out scans"
		if p.AUC > 0 {
			method += ", AUC " + wording.Fraction(p.AUC)
		}
		c.text(record, caption.Right(), method)
	default:
		c.text(record, body.Right().In(muted), "Accuracy not measured")
	}
	title := b.cutTop(24)
	question := wording.Question(p.Target)
	c.fitted(title.cutLeft(min(c.measure(body.Strong(), question)+gap, title.w*0.7)), body.Strong(), question)
	c.text(title, caption, p.Name)
	about := caption
	if p.Simulated {
		about = about.In(yellow)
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
		facts = append(facts, "trained on "+wording.Count(p.Subjects, "subject"))
	}
	return sentence(strings.Join(facts, ", "))
}

func (h Health) symbol() symbol {
	return [...]symbol{Absent: dash, Healthy: tick, Failing: warning}[h]
}

func (c *canvas) status(b box, name string, s Status, absent string) {
	text := [...]string{Absent: absent, Healthy: "working", Failing: "not working"}[s.Health]
	c.panel(b, corner, surface)
	b = b.inset(16, 7)
	c.bullet(&b, 13, s.Health.symbol())
	if s.Note != "" {
		name += " · " + s.Note
	}
	c.text(b.cutTop(22), caption, name)
	text = sentence(cmp.Or(s.Text, text))
	if c.measure(body, text) > b.w {
		c.text(b, caption.In(bright), text)
		return
	}
	c.text(b, body, text)
}
