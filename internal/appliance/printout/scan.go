package printout

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/typeset"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// Where the parts of a scan's page begin.
const (
	resultTop  = top + 17
	regionsTop = resultTop + 42
	listTop    = regionsTop + 59
	lowerTop   = listTop + 44
)

const notKept = "Not kept, as the stick holds so many scans. To see it, score this scan with fewer others."

func (r *report) scanPage(d *document, scan int, p pictures) {
	row := r.scored[scan]
	r.startPage(d, len(r.summary)+scan, []*modelpack.Pack{row.Pack})
	d.text(left, top-2, width, caption, fmt.Sprintf("Result %d of %d: %s", scan+1, len(r.scored), wording.Question(row.Pack.Target)))
	if d.name(left, top+2, width, title, row.Person(), 2); row.Person() != row.File {
		d.name(left, top+8.5, width, caption, wording.Join(": ", firstOf(row.Runs), row.File), 2)
	}
	d.pdf.Bookmark(strings.Map(func(char rune) rune {
		if char > lastRune {
			return typeset.Missing
		}
		return char
	}, string(visible(row.Person()))), 0, 0)

	drawResult(d, row)
	d.text(left, regionsTop, width, heading, "Regions that moved the result most")
	d.text(left, regionsTop+1, width, caption.Right(), "The model responded to these. They are not findings about this person's brain.")
	if row.Detail == nil {
		d.text(left, regionsTop+7, width, body, notKept)
	} else {
		r.renderers[row.Pack].place(d, p)
		listRegions(d, row.Pack, p.strongest)
	}
	if p.registration == nil {
		drawConnectome(d, row, p.heatMap)
	} else {
		drawRegistration(d, p.registration)
	}
	r.drawInput(d, row)
}

func drawResult(d *document, row *batch.Row) {
	const x, w = left + 5, width - 10
	result, c, target := row.Result, row.Pack.Calibration, row.Pack.Target
	d.fill(left, resultTop, width, 38, wash)
	d.fitted(x, resultTop+2.5, w-28, headline, wording.Capital(target.Describe(result.Call)))
	d.paragraph(x, resultTop+11, w-70, body, wording.ResultRecord(row.Pack, result), 2)
	d.text(x, resultTop+2.5, w, headline.Right(), wording.Probability(result.Probability))
	d.text(x, resultTop+11, w, caption.Right(), wording.ProbabilityOf(target))
	d.scale(x, resultTop+21, w, 7, c, result.Probability)
	const labels = resultTop + 30
	d.paragraph(x, labels, 54, caption, "0: like the "+target.Controls()+" group", 2)
	d.text(x, labels, w, caption.Centred(), "Grey: "+wording.Band(c.Low, c.High))
	d.paragraph(x+w-54, labels, 54, caption.Right(), "1: like the "+target.String()+" group", 2)
}

// place puts a scan's regions on the outline that all pages share.
func (a *renderer) place(d *document, p pictures) {
	const y, height = regionsTop + 5.5, listTop - regionsTop - 6
	if a.brain == nil {
		d.text(left, y+1.5, width, body, "This pack's atlas does not say where its regions lie, so there are no brain views or coordinates.")
		return
	}
	w := min(width, height*float64(a.size.X)/float64(a.size.Y))
	d.image("outline "+a.pack.ID(), a.outline, left+(width-w)/2, y, w)
	p.regions.place(d, left+(width-w)/2, y, w/float64(a.size.X))
}

func listRegions(d *document, pack *modelpack.Pack, strongest []picture.Ranked) {
	var (
		rank  = column{left, 5, "", 0}
		name  = column{left + 5, 62, "Region", 0}
		mni   = column{left + 68, 26, "MNI x, y, z (mm)", 0}
		group = column{left + 95, 43, "Towards", 0}
		size  = column{right - 14, 14, "Log-odds", 1}
	)
	y := listTop
	if pack.Atlas.Volume == nil {
		y, mni.name = regionsTop+15, ""
	}
	head := tableHead(name, mni, group, size)
	head.draw(d, y)
	y += head.height - 0.4
	for i, region := range strongest {
		rank.set(d, y, body.Strong(), strconv.Itoa(i+1))
		d.fitted(name.x, y, name.width, body, region.Name)
		if at := region.Millimetres(); pack.Atlas.Volume != nil {
			mni.set(d, y, body, fmt.Sprintf("%d, %d, %d", at[0], at[1], at[2]))
		}
		const axis, reach = right - 27, 12
		bar := reach * math.Abs(float64(region.Value/strongest[0].Value))
		if region.Value > 0 {
			d.fitted(group.x, y, group.width, body, pack.Target.String()+" group")
			d.fill(axis, y+1, bar, 2.4, picture.Light.Positive)
		} else {
			d.fitted(group.x, y, group.width, body, pack.Target.Controls()+" group")
			d.fill(axis-bar, y+1, bar, 2.4, picture.Light.Negative)
		}
		d.fill(axis-0.1, y, 0.2, 4.4, muted)
		size.set(d, y, body, fmt.Sprintf("%+.3f", float64(region.Value)*pack.Calibration.Slope))
		y += 4.4
	}
}

func drawRegistration(d *document, picture []byte) {
	const y, w = lowerTop + 6.5, 68
	d.text(left, lowerTop, w, heading, "Fit to the template")
	d.image(fmt.Sprint("registration ", d.pdf.PageNo()), picture, left, y, w)
	d.paragraph(left, y+27, w, caption, "The template's outline on this person's mean volume. If it does not follow the brain, do not use the result.", 3)
}

func drawConnectome(d *document, row *batch.Row, heatMap []byte) {
	const y, side = lowerTop + 6.5, 54
	d.text(left, lowerTop, side, heading, "Connectome")
	if heatMap == nil {
		why := notKept
		if row.Detail != nil && row.Result.TimePoints == 0 {
			why = "None to draw: a feature vector holds no correlations, and a very long run keeps none."
		}
		d.paragraph(left, y, side, body, why, mostLines)
		return
	}
	d.image(fmt.Sprint("connectome ", d.pdf.PageNo()), heatMap, left, y, side)
	const key, step = left + side + 2, float64(side) / heatShades
	d.fill(key-0.15, y-0.15, 3.3, side+0.3, muted)
	for i, shade := range heatPalette {
		d.fill(key, y+side-float64(i+1)*step, 3, step, color.RGBAModel.Convert(shade).(color.RGBA))
	}
	for i, label := range []string{"+1", "0", "−1"} {
		d.text(key+4, y+float64(i)*(side-leading(caption))/2, 6, caption, label)
	}
	d.paragraph(left, y+side+1, side+12, caption, "Correlation of each pair of regions, with like regions side by side.", 2)
}

func (r *report) drawInput(d *document, row *batch.Row) {
	const x, indent = left + 74, 21
	length := "not checked: the input was not a time series"
	if row.Minutes > 0 {
		length = ""
	}
	if n, trained := row.Result.TimePoints, row.Pack.Cohort.TimePoints; n > 0 {
		length = wording.Count(n, "time point")
		if trained.Max > 0 {
			length += fmt.Sprintf(" (training scans had %v)", trained)
		}
	}
	regions := strconv.Itoa(len(row.Pack.Atlas.Regions))
	if empty := len(row.Result.EmptyRegions); empty > 0 || row.Result.TimePoints > 0 {
		regions += fmt.Sprintf(", of which %d without signal", empty)
	}
	facts := append([]wording.Fact{
		fact("Length", wording.Join("; ", wording.Minutes(row.Runs, row.Minutes), length)),
		fact("Motion", motionWords(row)), fact("Regions", regions), fact("Note", cmp.Or(wording.OtherNotes(row.Note), "none")),
	}, r.scanCost(row)...)

	d.text(x, lowerTop, right-x, heading, "Data quality, time and energy")
	y := lowerTop + 6
	for _, f := range facts {
		d.text(x, y, indent, body.In(muted), f.Label)
		y = d.paragraph(x+indent, y, right-x-indent, body, f.Value, 4) + 0.4
		if f.Label == "Motion" && row.Detail != nil && len(row.Detail.Motion) > 0 {
			y = d.motionTrace(x+indent, y, right-x-indent, row.Detail.Motion)
		}
	}
	d.text(x, y, indent, body.In(muted), "SHA-256")
	d.name(x+indent, y+0.8, right-x-indent, style{Size: 6.5, Colour: ink}, hash(row), 2)
}

func firstOf(runs int) string {
	if runs > 1 {
		return fmt.Sprintf("The first of %d runs", runs)
	}
	return ""
}

func motionWords(row *batch.Row) string {
	if row.MeanMotion > 0 {
		return "mean framewise displacement " + wording.Motion(row.MeanMotion)
	}
	return "not checked: no record of it came with the scan"
}

// motionTrace returns where it ends.
func (d *document) motionTrace(x, y, w float64, motion []float32) float64 {
	const height, bars, labels = 9.0, 200, 12.0
	trace := picture.NewTrace(motion, bars)
	w -= labels
	d.fill(x, y, w, height, wash)
	d.fill(x, y+height*(1-trace.Mark())-0.1, w, 0.2, band)
	step := w / float64(len(trace.Bars))
	for i, bar := range trace.Bars {
		colour := muted
		if bar > trace.Mark() {
			colour = picture.Light.Positive
		}
		d.fill(x+float64(i)*step, y+height*(1-bar), step, height*bar, colour)
	}
	d.text(x+w+1, y-0.8, labels-1, caption, fmt.Sprintf("%g mm", trace.Top))
	d.text(x+w+1, y+height-3, labels-1, caption, "0")
	return y + height + 1
}
