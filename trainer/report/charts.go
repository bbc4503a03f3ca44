package report

import (
	"fmt"
	"html/template"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// A figure is a chart or a row of pictures, with its caption.
type figure struct {
	Title, Note string
	Half        bool
	Chart       template.HTML
	// Narrow, if set, stands for the chart on a phone.
	Narrow template.HTML
	Panels []panel
}

func (c chart) half(title, note string) *figure {
	return &figure{Title: title, Note: note, Half: true, Chart: c.svg(halfWidth, chartHeight)}
}

// unitSquare is a chart from 0 to 1 both ways, with its diagonal.
func unitSquare(x, y string) chart {
	c := newChart(x, y).grid()
	span(&c.X, 1, decimals(1))
	span(&c.Y, 1, decimals(1))
	c.line(guide, xy(0, 0), xy(1, 1))
	return c
}

func (r Report) rocFigure(s metrics.Summary) *figure {
	c := unitSquare("False positive rate", "Sensitivity")
	curve := func(name string, predictions []trainer.Prediction, style draw.LineStyle) {
		var points plotter.XYs
		outcomes := trainer.Outcomes(predictions)
		for _, p := range metrics.ROC(outcomes) {
			points = append(points, xy(p.FPR, p.Sensitivity))
		}
		c.line(style, points...)
		c.key(name+", AUC "+fraction(metrics.AUC(outcomes)), style)
	}
	curve(r.Model, r.Evaluation.Predictions, solid(palette.Negative, 1.8))
	if n := len(r.Confounds); n > 0 {
		curve("confounds alone", r.Confounds[n-1].Predictions, solid(palette.Positive, 0.9))
	}
	c.dots(palette.Ink, xy(s.FPR.Value, s.Sensitivity.Value))
	c.Legend.YOffs, c.Legend.XOffs = 6, -4
	return c.half("ROC curve", "All tested scans together. The dot is the threshold of one half, and the dashed line is chance.")
}

func (r Report) confusionFigure(s metrics.Summary) *figure {
	c := newChart("Predicted group", "True group")
	for row, counts := range [2][2]int{{s.FP, s.TN}, {s.TP, s.FN}} {
		for column, n := range counts {
			x, y, share := float64(column), float64(row), float64(n)/float64(max(1, counts[0]+counts[1]))
			c.box(palette.Shade(-0.04-0.55*share), x-0.49, y-0.49, x+0.49, y+0.49)
			c.label(fmt.Sprint(n), xy(x, y+0.06), 20)
			if counts[0]+counts[1] > 0 {
				c.label(percent(share)+"%", xy(x, y-0.13), 10)
			}
		}
	}
	c.NominalX(r.casesTitle(), r.controlsTitle())
	c.NominalY(r.controlsTitle(), r.casesTitle())
	c.X.Padding, c.Y.Padding = 2, 4
	return c.half("Confusion matrix", "Numbers of scans, and each one’s share of its true group.")
}

func (r Report) calibrationFigure(s metrics.Summary) *figure {
	c := unitSquare("Predicted probability of "+r.cases(), "Observed share with "+r.cases())
	var points plotter.XYs
	for _, bin := range metrics.Reliability(trainer.Outcomes(r.Evaluation.Predictions)) {
		c.line(solid(faded(palette.Negative, 0.55), 1), xy(bin.Predicted, bin.Observed.Low), xy(bin.Predicted, bin.Observed.High))
		points = append(points, xy(bin.Predicted, bin.Observed.Value))
	}
	c.line(solid(palette.Negative, 1.4), points...)
	c.dots(palette.Negative, points...)
	return c.half("Calibration", "Ten bins of equal width, with 95% intervals and both groups weighted equally. "+
		"Well-calibrated probabilities lie on the dashed line; the mean gap is "+fraction(s.CalibrationError)+".")
}

func (r Report) probabilitiesFigure() *figure {
	const bins = 20
	var cases, controls [bins]float64
	for _, p := range r.Evaluation.Predictions {
		if bin := min(int(p.Probability*bins), bins-1); p.Case {
			cases[bin]++
		} else {
			controls[bin]++
		}
	}
	c := newChart("Predicted probability of "+r.cases(), "Scans").grid()
	for bin := range bins {
		at := func(share float64) float64 { return (float64(bin) + share) / bins }
		c.box(palette.Negative, at(0.1), 0, at(0.5), controls[bin])
		c.box(palette.Positive, at(0.5), 0, at(0.9), cases[bin])
	}
	c.key(r.controls()+" group", solid(palette.Negative, 5))
	c.key(r.cases()+" group", solid(palette.Positive, 5))
	c.Legend.Top = true
	span(&c.X, 1, decimals(1))
	span(&c.Y, roundUp(1.15*c.Y.Max), decimals(0))
	return c.half("Probabilities by true group", "The less the two groups overlap, the better the model tells them apart.")
}

// siteFigure is nil for a single site.
func (r Report) siteFigure(overall metrics.Summary) *figure {
	sites := divide(r.Evaluation.Predictions, bySite)
	if sites == nil {
		return nil
	}
	c := newChart("Balanced accuracy, %", "").grid()
	bottom, top := -0.6, float64(len(sites))-0.4
	c.line(guide, xy(50, bottom), xy(50, top))
	c.line(solid(palette.Ink, 0.8), xy(100*overall.BalancedAccuracy.Value, bottom), xy(100*overall.BalancedAccuracy.Value, top))
	var names, shortNames plot.ConstantTicks
	weakest := WeakestSite(r.Evaluation.Predictions)
	for i, site := range sites {
		y, colour := float64(len(sites)-1-i), palette.Negative
		if weakest != nil && site.name == weakest.Name {
			colour = palette.Positive
		}
		c.line(solid(colour, 1.2), xy(100*site.BalancedAccuracy.Low, y), xy(100*site.BalancedAccuracy.High, y))
		c.dots(colour, xy(100*site.BalancedAccuracy.Value, y))
		names = append(names, plot.Tick{Value: y, Label: fmt.Sprintf("%.40s (%d)", wording.Printable(site.name), site.Total())})
		shortNames = append(shortNames, plot.Tick{Value: y, Label: fmt.Sprintf("%.16s (%d)", wording.Printable(site.name), site.Total())})
	}
	span(&c.X, 100, decimals(0))
	height := vg.Length(60 + 14*len(sites))
	c.Y.Tick.Marker = shortNames
	narrow := c.svg(halfWidth, height)
	c.Y.Tick.Marker = names
	return &figure{
		Title: "Accuracy by site", Chart: c.svg(wholeWidth, height), Narrow: narrow,
		Note: "With 95% intervals, and the number of scans in brackets. The solid line is all sites together, and the dashed line is 50%. The weakest site is orange.",
	}
}

// curveFigure is nil unless the model was trained by epochs.
func (r Report) curveFigure(title, unit, axis string, value func(nn.Score) float64) *figure {
	if !slices.ContainsFunc(r.Evaluation.Folds, func(f trainer.FoldReport) bool { return len(f.Curve) > 0 }) {
		return nil
	}
	c := newChart(unit, axis).grid()
	trainingStyle, validationStyle := solid(faded(palette.Negative, 0.75), 1), solid(faded(palette.Positive, 0.75), 1)
	trainingStyle.Dashes = []vg.Length{4, 2}
	for _, fold := range r.Evaluation.Folds {
		var training, validation plotter.XYs
		for i, epoch := range fold.Curve {
			training = append(training, xy(float64(i+1), value(epoch.Training)))
			validation = append(validation, xy(float64(i+1), value(epoch.Validation)))
		}
		c.line(trainingStyle, training...)
		c.line(validationStyle, validation...)
	}
	c.key("training", trainingStyle)
	c.key("validation", validationStyle)
	c.Legend.Left, c.Legend.XOffs, c.Legend.YOffs = true, 4, 6
	span(&c.Y, roundUp(100*c.Y.Max)/100, func(v float64) string { return fmt.Sprintf("%.3g", v) })
	span(&c.X, roundUp(c.X.Max), decimals(0))
	return c.half(title, "A line for each fold. The validation subjects are held out of the training fold, and are not those tested.")
}
