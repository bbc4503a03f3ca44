package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer"
)

// A chart is laid out for page.html, and takes its colours from the style sheet.
type chart struct {
	Title                string
	Training, Validation line
	Levels, Rounds       []tick
}

type line struct{ Path, Latest string }

type tick struct {
	At    float64
	Label string
}

// The plot's edges in page.html's view box.
const left, right, top, bottom = 48, 490, 10, 180

func charts(run *coordinator.Run) []chart {
	curve := run.Curve
	if len(curve) == 0 {
		return nil
	}
	accuracy := newChart("Accuracy", "%", 1, curve, func(s nn.Score) float64 { return 100 * s.Accuracy })
	if run.Record.Method != "" { // the result has the one accuracy to quote
		accuracy.Training.Latest, accuracy.Validation.Latest = "", ""
	}
	return []chart{newChart("Loss", "", 3, curve, func(s nn.Score) float64 { return s.Loss }), accuracy}
}

func newChart(title, unit string, decimals int, curve []trainer.Epoch, figure func(nn.Score) float64) chart {
	training, validation := make([]float64, len(curve)), make([]float64, len(curve))
	for i, epoch := range curve {
		training[i], validation[i] = figure(epoch.Training), figure(epoch.Validation)
	}
	low, high := span(training, validation)
	x := func(round float64) float64 { return left + (right-left)*(round-1)/float64(max(len(curve)-1, 1)) }
	y := func(value float64) float64 { return bottom - (bottom-top)*(value-low)/(high-low) }
	draw := func(values []float64) line {
		var path strings.Builder
		for i, value := range values {
			if !finite(value) {
				continue
			}
			if path.Len() == 0 {
				fmt.Fprintf(&path, "M%.1f %.1f", x(float64(i+1)), y(value))
			}
			fmt.Fprintf(&path, "L%.1f %.1f", x(float64(i+1)), y(value))
		}
		return line{path.String(), fmt.Sprintf("%.*f%s", decimals, values[len(values)-1], unit)}
	}

	c := chart{Title: title, Training: draw(training), Validation: draw(validation)}
	for _, t := range (plot.DefaultTicks{}).Ticks(low, high) {
		if !t.IsMinor() {
			c.Levels = append(c.Levels, tick{y(t.Value), fmt.Sprintf("%.4g%s", t.Value, unit)})
		}
	}
	every := (len(curve) + 5) / 6
	for round := every; round <= len(curve); round += every {
		c.Rounds = append(c.Rounds, tick{x(float64(round)), fmt.Sprint(round)})
	}
	return c
}

// span returns a range that holds every finite value, with a margin.
func span(series ...[]float64) (low, high float64) {
	values := slices.DeleteFunc(slices.Concat(series...), func(value float64) bool { return !finite(value) })
	if len(values) == 0 {
		return 0, 1
	}
	low, high = slices.Min(values), slices.Max(values)
	margin := max((high-low)/20, math.Abs(high)/50, 0.01)
	return low - margin, high + margin
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
