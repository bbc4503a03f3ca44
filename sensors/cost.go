package sensors

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/internal/wording"
)

// NotMeasured stands wherever there is no figure for energy.
const NotMeasured = wording.NotMeasured

// An Estimate is in joules. The truth lies within Uncertainty of Value 95 times
// in 100. The zero Estimate is no measurement.
type Estimate struct{ Value, Uncertainty float64 }

// Measured reports whether there is a figure.
func (e Estimate) Measured() bool { return e.Uncertainty > 0 }

// String gives millijoules, to two digits of the uncertainty. An energy that
// cannot be told from zero is given as a limit.
func (e Estimate) String() string {
	if !e.Measured() {
		return NotMeasured
	}
	return wording.EnergyEstimate(e.Value, e.Uncertainty)
}

// Cost is what one repetition of some work takes.
type Cost struct {
	// Total is the whole board's energy. AboveIdle leaves out what it would have
	// drawn in that time anyway.
	Total, AboveIdle Estimate
	Time             time.Duration
	// Kept counts the windows behind the figures.
	Kept      int
	Discarded Discards
	// Health is from the end of the last kept window.
	Health soc.Health
}

// Per returns the cost of one of n equal parts of the work.
func (c Cost) Per(n int) Cost {
	c.Time /= time.Duration(n)
	for _, e := range []*Estimate{&c.Total, &c.AboveIdle} {
		e.Value /= float64(n)
		e.Uncertainty /= float64(n)
	}
	return c
}

// Discards has the reason for each discarded window.
type Discards []error

// String says how many there were and why, or is empty if there were none.
func (d Discards) String() string {
	if len(d) == 0 {
		return ""
	}
	var reasons []string
	counts := map[string]int{}
	for _, err := range d {
		reason := err.Error()
		if !errors.Is(err, ErrThrottled) {
			reason, _, _ = strings.Cut(reason, ":") // what follows are one window's readings
		}
		if counts[reason]++; counts[reason] == 1 {
			reasons = append(reasons, reason)
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s (%d)", reason, counts[reason])
	}
	return wording.Count(len(d), "window") + " discarded: " + strings.Join(reasons, "; ")
}

// tooFewWindows is an error that errors.Is matches with each of its reasons.
type tooFewWindows struct{ Discards }

func (e tooFewWindows) Error() string   { return e.String() }
func (e tooFewWindows) Unwrap() []error { return e.Discards }
