package display

import (
	"fmt"

	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/wording"
)

const (
	qualityLine = 18
	traceBars   = 100
)

// A check is one thing that may be known of a scan. Only one that was checked has a tick.
type check struct {
	mark  symbol
	words string
}

func checks(scan Scan, d *Detail) []check {
	length, motion := check{dash, "Length not checked"}, check{dash, "Motion not checked"}
	switch {
	case scan.Minutes > 0:
		length = check{tick, wording.Minutes(scan.Runs, scan.Minutes)}
	case d.TimePoints > 0:
		length.words = wording.Join(", ", wording.Minutes(scan.Runs, 0), wording.Count(d.TimePoints, "time point"), "minutes unknown")
	}
	if scan.MeanMotion > 0 {
		motion = check{tick, "Mean motion " + wording.Motion(scan.MeanMotion)}
	}
	signal := check{dash, "Signal not checked"}
	switch {
	case d.EmptyRegions > 0:
		signal = check{warning, wording.Count(d.EmptyRegions, "empty region")}
	case d.TimePoints > 0:
		signal = check{tick, "Signal in every region"}
	}
	return []check{length, motion, signal}
}

// quality puts the checks over the note, beside the motion trace.
func (c *canvas) quality(b box, scan Scan, d *Detail) {
	b = b.inset(16, 2)
	if len(d.Motion) > 0 {
		c.motionTrace(b.cutRight(b.w*0.26), d.Motion)
		b.cutRight(gap)
	}
	note := wording.OtherNotes(scan.Note)
	row := b
	if note != "" {
		row = b.cutTop(qualityLine)
		first := box{b.x, b.y, b.w, qualityLine}
		c.bullet(&first, 6, warning)
		b.cutLeft(first.x - b.x)
		c.paragraph(b, small.In(yellow), sentence(note))
	}
	for _, check := range checks(scan, d) {
		c.bullet(&row, 6, check.mark)
		c.text(row.cutLeft(min(row.w, c.measure(small, check.words)+gap*1.5)), small.In(bright), check.words)
	}
}

func (c *canvas) motionTrace(b box, motion []float32) {
	trace := picture.NewTrace(motion, traceBars)
	c.text(b.cutBottom(16), small, fmt.Sprintf("Motion, 0 to %g mm", trace.Top))
	b.cutTop(2)
	c.fill(b, surface)
	c.rule(box{b.x, b.y + b.h*(1-trace.Mark()), b.w, 0})
	width := b.w / float64(len(trace.Bars))
	for _, height := range trace.Bars {
		bar, colour := b.cutLeft(width), muted
		if height > trace.Mark() {
			colour = yellow
		}
		c.fill(bar.cutBottom(bar.h*height), colour)
	}
}
