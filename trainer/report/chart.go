package report

import (
	"html/template"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/boldbox/boldbox/internal/connectome/picture"
)

// Sizes of charts, in points. A half and a whole are shown at the same scale.
const halfWidth, wholeWidth, chartHeight = 300, 625, 255

var (
	palette = picture.Light
	guide   = draw.LineStyle{Color: palette.Outline, Width: 0.6, Dashes: []vg.Length{3, 3}}
)

func solid(colour color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width}
}

func faded(c color.RGBA, opacity float64) color.Color {
	return color.NRGBA{c.R, c.G, c.B, uint8(255 * opacity)}
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// A chart is a plot in the report's style. It skips points that are undefined.
type chart struct{ *plot.Plot }

func newChart(x, y string) chart {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = x, y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = sans(10), palette.Ink, 4
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9), palette.Ink
		axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = solid(palette.Outline, 0.6), solid(palette.Outline, 0.6), 4
	}
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color, p.Legend.Padding = sans(9), palette.Ink, 2
	return chart{p}
}

func (c chart) grid() chart {
	c.Add(&plotter.Grid{Vertical: solid(faded(palette.Tissue, 0.6), 0.5), Horizontal: solid(faded(palette.Tissue, 0.6), 0.5)})
	return c
}

// span marks an axis in five steps from 0 to a top.
func span(axis *plot.Axis, top float64, f format) {
	var ticks plot.ConstantTicks
	for i := range 6 {
		ticks = append(ticks, plot.Tick{Value: top * float64(i) / 5, Label: f(top * float64(i) / 5)})
	}
	axis.Min, axis.Max, axis.Tick.Marker = 0, top, ticks
}

// roundUp returns a top for an axis of counts whose fifth is a round number.
func roundUp(top float64) float64 {
	step := max(top/5, 1)
	unit := math.Pow(10, math.Floor(math.Log10(step)))
	if unit > 1 {
		unit /= 2
	}
	return 5 * unit * math.Ceil(step/unit)
}

func defined(points []plotter.XY) (kept plotter.XYs) {
	for _, p := range points {
		if sum := p.X + p.Y; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			kept = append(kept, p)
		}
	}
	return kept
}

func (c chart) line(style draw.LineStyle, points ...plotter.XY) {
	c.Add(&plotter.Line{XYs: defined(points), LineStyle: style})
}

func (c chart) dots(colour color.Color, points ...plotter.XY) {
	c.Add(&plotter.Scatter{XYs: defined(points), GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: draw.CircleGlyph{}}})
}

func (c chart) key(name string, style draw.LineStyle) {
	c.Legend.Add(name, &plotter.Line{LineStyle: style})
}

func (c chart) box(colour color.Color, left, bottom, right, top float64) {
	corners := plotter.XYs{xy(left, bottom), xy(right, bottom), xy(right, top), xy(left, top)}
	c.Add(&plotter.Polygon{XYs: []plotter.XYs{corners}, Color: colour})
}

func (c chart) label(words string, at plotter.XY, size vg.Length) {
	style := text.Style{Color: palette.Ink, Font: sans(size), XAlign: text.XCenter, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
	c.Add(&plotter.Labels{XYs: plotter.XYs{at}, Labels: []string{words}, TextStyle: []text.Style{style}})
}

func xy(x, y float64) plotter.XY { return plotter.XY{X: x, Y: y} }

// svg returns the chart as an element, in which vgsvg has escaped all text.
func (c chart) svg(width, height vg.Length) template.HTML {
	canvas := vgsvg.New(width, height)
	c.Draw(draw.Crop(draw.New(canvas), 2, -4, 2, -4))
	var b strings.Builder
	_, _ = canvas.WriteTo(&b) // a Builder cannot fail
	_, element, _ := strings.Cut(b.String(), "<svg")
	return template.HTML("<svg" + element)
}
