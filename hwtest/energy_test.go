//go:build linux

package hwtest

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
)

// The emulated board's power.
const restingWatts, workingWatts = ina219sim.BoardVolts * ina219sim.RestingAmps, ina219sim.BoardVolts * ina219sim.WorkingAmps

// A reported figure is the joules of some work, and the seconds for which the board worked on it.
type reported struct{ total, aboveIdle, seconds float64 }

// The simulator tells work from rest by sampling, late and not always rightly, which can only narrow the
// step between them. These are the least shares of the step that one scan, and a whole benchmark, must show.
const leastForAScan, leastForABenchmark = 0.25, 0.4

// followsLoad compares the joules with the simulated watts times the seconds.
func (r reported) followsLoad(least float64) error {
	step := (workingWatts - restingWatts) * r.seconds
	total, aboveIdle := (r.total-restingWatts*r.seconds)/step, r.aboveIdle/step
	if !(least <= min(total, aboveIdle) && max(total, aboveIdle) <= 1.05) {
		return fmt.Errorf("%+v shows %.2f of the simulated step in its total and %.2f above idle, and should show from %g to 1", r, total, aboveIdle, least)
	}
	return nil
}

var benchPower = regexp.MustCompile(`Energy over time, .* is (\S+) W, and (\S+) W above idle`)

// benchFigures returns the joules in one second of each benchmark in a self-test's report.
func benchFigures(t *testing.T, report string) (figures []reported) {
	t.Helper()
	for _, watts := range benchPower.FindAllStringSubmatch(report, -1) {
		figures = append(figures, reported{number(t, watts[1]), number(t, watts[2]), 1})
	}
	return figures
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return value
}

func TestFiguresThatIgnoreTheLoadFail(t *testing.T) {
	const rest, work = restingWatts, workingWatts
	if err := (reported{2 * work, 2 * (work - rest), 2}).followsLoad(leastForABenchmark); err != nil {
		t.Error(err)
	}
	for name, r := range map[string]reported{
		"only the idle power": {2 * rest, 0, 2},
		"nothing above idle":  {2 * work, 0, 2},
		"idle not taken away": {2 * work, 2 * work, 2},
		"half of the time":    {work, work - rest, 2},
		"a tenth too much":    {2.2 * work, 2.2 * (work - rest), 2},
	} {
		if r.followsLoad(leastForAScan) == nil {
			t.Errorf("%s passes", name)
		}
	}
}
