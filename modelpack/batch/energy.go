package batch

import (
	"cmp"
	"strconv"
	"time"

	"github.com/boldbox/boldbox/sensors"
)

// Energy is what one scan costs. Any part of it may be unmeasured. Whole is for
// a scan that was measured in one piece, and any other is the sum of its steps.
type Energy struct{ Whole, Reading, Features, Network sensors.Cost }

// Time is how long the scan takes, or 0 if that was not measured.
func (e *Energy) Time() time.Duration {
	switch {
	case e == nil:
		return 0
	case e.Reading.Time > 0:
		return e.Reading.Time + e.Features.Time + e.Network.Time
	}
	return e.Whole.Time
}

// A Stage is one step of scoring a scan, or all of them.
type Stage struct {
	Name             string
	Total, AboveIdle sensors.Estimate
}

// Stages returns the energy of the whole scan, and then of each step.
func (r Row) Stages() []Stage {
	if r.Energy == nil || r.Refused {
		return Energy{}.Stages()
	}
	return r.Energy.Stages()
}

// Stages returns the energy of the whole scan, and then of each step.
func (e Energy) Stages() []Stage {
	return []Stage{
		{
			"scan", cmp.Or(e.Whole.Total, sum(e.Reading.Total, e.Features.Total, e.Network.Total)),
			cmp.Or(e.Whole.AboveIdle, sum(e.Reading.AboveIdle, e.Features.AboveIdle, e.Network.AboveIdle)),
		},
		{"reading", e.Reading.Total, e.Reading.AboveIdle},
		{"features", e.Features.Total, e.Features.AboveIdle},
		{"network", e.Network.Total, e.Network.AboveIdle},
	}
}

// sum adds the uncertainties in full, since one sensor's errors are common to all parts.
func sum(parts ...sensors.Estimate) (whole sensors.Estimate) {
	for _, part := range parts {
		if !part.Measured() {
			return sensors.Estimate{}
		}
		whole.Value += part.Value
		whole.Uncertainty += part.Uncertainty
	}
	return whole
}

func energyColumns() (names []string) {
	for _, stage := range (Energy{}).Stages() {
		for _, figure := range []string{"_mj", "_uncertainty_mj", "_above_idle_mj", "_above_idle_uncertainty_mj"} {
			names = append(names, stage.Name+figure)
		}
	}
	return append(names, "run_mj")
}

func (r Row) energyCells() (cells []string) {
	for _, stage := range r.Stages() {
		for _, e := range []sensors.Estimate{stage.Total, stage.AboveIdle} {
			if e.Measured() {
				cells = append(cells, millijoules(e.Value), millijoules(e.Uncertainty))
			} else {
				cells = append(cells, sensors.NotMeasured, "")
			}
		}
	}
	if r.RunJoules > 0 {
		return append(cells, millijoules(r.RunJoules))
	}
	return append(cells, sensors.NotMeasured)
}

// millijoules keeps four digits, and writes no exponent.
func millijoules(joules float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(1000*joules, 'e', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
