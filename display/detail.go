package display

import (
	"cmp"
	"image"
	"math"
	"path"
	"strconv"

	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	titleHeight       = 28
	stagesHeight      = 32
	keyHeight         = 20
	regionHeight      = 36 // at most
	leastRegionHeight = 16
)

// MostRegions is how many of a Detail's regions are listed.
const MostRegions = 5

// detailLayout is where the parts of a scan's page go.
type detailLayout struct {
	title, verdict, evidence, quality, stages, banner box
	connectome, regions                               box // within evidence, each with its heading and key
}

func layOutDetail(area box, withStages bool) (l detailLayout) {
	l.banner = area.cutBottom(bannerHeight)
	l.title = area.cutTop(titleHeight)
	area.h = min(area.h, area.w*0.52)
	l.verdict = area.cutTop(min(max(area.h*0.25, 86), 104))
	area.cutTop(gap * 0.8)
	if withStages {
		l.stages = area.cutBottom(stagesHeight + 2)
	}
	lines := 2.0
	if area.h > 190 {
		lines = 3
	}
	l.quality = area.cutBottom(lines*qualityLine + 6)
	l.evidence, l.regions = area, area.inset(16, 5)
	l.connectome = l.regions.cutLeft(min(plot(l.regions).h, area.w*0.2))
	l.regions.cutLeft(2 * gap)
	return l
}

// plot is the part of a figure between its heading and its key.
func plot(b box) box { return b.inset(0, keyHeight+2) }

// brainAndList divides the regions' plot.
func brainAndList(regions box) (brain, list box) {
	brain = plot(regions)
	list = brain.cutRight(brain.w * 0.33)
	brain.cutRight(2 * gap)
	brain.w = min(brain.w, brain.h/0.42)
	return brain, box{brain.x + brain.w + 2*gap, list.y, regions.w - brain.w - 2*gap, list.h}
}

// PictureSizes returns the widths in pixels at which a Detail's pictures need no scaling.
func PictureSizes(size image.Point) (connectome, brain int) {
	scale, screen := fit(size)
	_, area, _ := frame(screen)
	l := layOutDetail(area, false)
	views, _ := brainAndList(l.regions)
	return max(1, int(l.connectome.w*scale)), max(1, int(views.w*scale))
}

func (c *canvas) detail(area box, s State) {
	l, scan, d := layOutDetail(area, len(s.Detail.Stages) > 0), s.Run.Scans[s.Selected], s.Detail
	c.scanTitle(l.title, scan)
	c.verdict(l.verdict, scan, d.Record)
	c.panel(l.evidence, corner, surface)
	switch {
	case d.Connectome == nil && len(d.Regions) == 0:
		c.text(l.evidence.inset(16, 0), caption.Centred(), sentence(d.Missing))
	case d.Registration != nil:
		regions := l.evidence.inset(16, 5)
		c.registration(regions.cutLeft(regions.w*0.36), d.Registration)
		regions.cutLeft(2 * gap)
		c.regions(regions, scan.Target, d)
	default:
		c.connectome(l.connectome, d)
		c.regions(l.regions, scan.Target, d)
	}
	c.quality(l.quality, scan, d)
	c.stages(l.stages, d.Stages)
	c.outcome(l.banner, s, "Time per scan "+wording.Duration(cmp.Or(d.Time, s.Run.perScan())), "Energy per scan "+s.Run.ScanEnergy.words())
}

func (c *canvas) scanTitle(b box, scan Scan) {
	b.cutBottom(4)
	st, text := scan.Pack.label(caption)
	c.text(b.cutRight(min(c.measure(st, text), b.w*0.45)), st, text)
	b.cutRight(2 * gap)
	c.text(b.cutLeft(min(b.w, c.measure(body.Strong(), scan.Name)+gap)), body.Strong(), scan.Name)
	if file := path.Base(scan.File); scan.File != "" && scan.File != scan.Name && c.measure(small, file) < b.w {
		c.text(b, small, file)
	}
}

// verdict puts the call, and how far to trust it, beside the probability.
func (c *canvas) verdict(b box, scan Scan, record string) {
	c.panel(b, corner, surface)
	b = b.middle(b.w-32, 76)
	mark, words := look(scan.Target, scan.Call)
	left := b.cutLeft(b.w * 0.54)
	left = left.middle(left.w, 36+c.height(caption, record, 2, left.w))
	call := left.cutTop(36)
	c.bullet(&call, 11, mark)
	c.fitted(call, figure.In(mark.colour), words)
	c.paragraph(left, caption.In(bright), record)

	b.cutLeft(2 * gap)
	top := b.cutTop(34)
	c.text(top.cutRight(104), figure.Right(), wording.Probability(scan.Probability))
	c.fitted(top, caption, wording.ProbabilityOf(scan.Target))
	c.probabilityScale(b.cutTop(24).inset(4, 0), scan, mark)
	c.text(b.cutLeft(20), small, "0")
	c.text(b.cutRight(20), small.Right(), "1")
	c.text(b, small.Centred(), "Grey: "+wording.Band(scan.Low, scan.High))
}

func (c *canvas) registration(b box, picture image.Image) {
	c.image(plot(b), picture)
	c.text(b.cutTop(keyHeight), small.Strong(), "Fit to the template")
	c.text(b.cutBottom(keyHeight), small, "The outline should follow the brain")
}

func (c *canvas) connectome(b box, d *Detail) {
	square := plot(b).middle(b.w, b.w)
	heading := b.cutTop(keyHeight)
	heading.w += 2 * gap // a small square is narrower than the word
	c.text(heading, small.Strong(), "Connectome")
	if d.Connectome == nil {
		c.paragraph(square, small, sentence(d.Missing))
		return
	}
	c.image(square, d.Connectome)
	key := b.cutBottom(keyHeight)
	c.text(key.cutLeft(22), small, "−1")
	c.text(key.cutRight(22), small.Right(), "+1")
	const steps = 41
	palette := picture.Palette{Negative: violet, Background: surface, Positive: bright}
	key = key.middle(key.w, 8)
	width := key.w / steps
	for i := range steps {
		c.fill(key.cutLeft(width), palette.Shade(2*float64(i)/(steps-1)-1))
	}
}

func (c *canvas) regions(b box, target modelpack.Target, d *Detail) {
	list := plot(b)
	if d.Brain != nil {
		var views box
		views, list = brainAndList(b)
		c.image(views, d.Brain)
	}
	c.text(b.cutTop(keyHeight), small.Strong(), "Regions that weighed most in this result")
	key := b.cutBottom(keyHeight)
	for _, entry := range []struct {
		mark  symbol
		words string
	}{{towardsControl, "Towards " + target.Controls() + " group"}, {towardsCase, "Towards " + target.String() + " group"}} {
		c.bullet(&key, 6, entry.mark)
		c.text(key.cutLeft(c.measure(small, entry.words)+2*gap), small, entry.words)
	}
	rows := min(MostRegions, max(1, int(list.h/leastRegionHeight)))
	height := min(list.h/float64(rows), regionHeight)
	list = list.middle(list.w, height*float64(rows))
	for i, region := range d.Regions[:min(len(d.Regions), rows)] {
		c.region(list.cutTop(height), i+1, region, d.Brain == nil)
	}
}

// region lists one region, with a bar for its weight if there is no brain picture.
func (c *canvas) region(row box, rank int, r Region, withBar bool) {
	mark := towardsCase
	if r.Weight < 0 {
		mark = towardsControl
	}
	c.text(row.cutLeft(15), caption.Strong().In(mark.colour), strconv.Itoa(rank))
	c.bullet(&row, 6, mark)
	if withBar {
		bar := row.cutRight(row.w * 0.45)
		bar = bar.middle(bar.w-gap, 10)
		c.fill(bar.cutLeft(bar.w*min(math.Abs(r.Weight), 1)), mark.colour)
	}
	c.fitted(row, caption.In(bright), r.Name)
}

// stages gives each step's energy in a column of its own.
func (c *canvas) stages(b box, stages []Stage) {
	b = b.inset(16, 0)
	width := b.w / float64(len(stages))
	for _, stage := range stages {
		column := b.cutLeft(width)
		c.text(column.cutTop(stagesHeight/2), small.In(bright), sentence(stage.Name)+" "+stage.Total)
		c.text(column, small, "Above idle "+stage.AboveIdle)
	}
}
