//go:build linux

package hwtest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
)

const emulatedCores = 2

// A reported figure is the joules of some work, which kept some cores busy for some seconds.
type reported struct{ total, aboveIdle, seconds, cores float64 }

func simulatedWatts(cores float64) float64 {
	return ina219sim.BoardVolts * ina219sim.BoardAmps(cores/emulatedCores)
}

// followsLoad compares the figures with the simulated watts times their seconds. It takes the
// median, since a busy host disturbs single windows. The emulated bus costs the guest up to
// half a core, busy or idle, and that is what the tolerances leave room for.
func followsLoad(figures []reported) error {
	var totals, aboveIdles []float64
	for _, f := range figures {
		totals = append(totals, f.total/(simulatedWatts(f.cores)*f.seconds))
		aboveIdles = append(aboveIdles, f.aboveIdle/((simulatedWatts(f.cores)-simulatedWatts(0))*f.seconds))
	}
	if len(figures) == 0 {
		return fmt.Errorf("there are no figures")
	}
	median := func(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
	if !(math.Abs(median(totals)-1) < 0.2 && math.Abs(median(aboveIdles)-1) < 0.45) {
		return fmt.Errorf("as shares of the simulated joules, the totals are %.2f and those above idle %.2f", totals, aboveIdles)
	}
	return nil
}

// benchRow matches cores, milliseconds and both energies. A limit stands for the energy that it bounds.
var benchRow = regexp.MustCompile(`(?m) (\d) +([\d.]+) +[\d.]+ +(?:under )?([\d.]+)(?: ± [\d.]+)? (m?J) +(?:under )?([\d.]+)(?: ± [\d.]+)? (m?J) *$`)

// benchFigures returns the rows of a self-test's report that used that many cores.
func benchFigures(t *testing.T, report string, cores int) (figures []reported) {
	t.Helper()
	units := map[string]float64{"J": 1, "mJ": 1e-3}
	for _, cells := range benchRow.FindAllStringSubmatch(report, -1) {
		if cells[1] == strconv.Itoa(cores) {
			figures = append(figures, reported{
				number(t, cells[3]) * units[cells[4]], number(t, cells[5]) * units[cells[6]], number(t, cells[2]) / 1000, float64(cores),
			})
		}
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
	idle, busy := simulatedWatts(0), simulatedWatts(1)
	if err := followsLoad([]reported{{2 * busy, 2 * (busy - idle), 2, 1}}); err != nil {
		t.Error(err)
	}
	for name, f := range map[string]reported{
		"only the idle power":  {2 * idle, 0, 2, 1},
		"nothing above idle":   {2 * busy, 0, 2, 1},
		"idle not taken away":  {2 * busy, 2 * busy, 2, 1},
		"half of the time":     {busy, busy - idle, 2, 1},
		"one core's for both":  {2 * busy, 2 * (busy - idle), 2, 2},
		"another scan's whole": {20 * busy, 20 * (busy - idle), 2, 1},
	} {
		if followsLoad([]reported{f}) == nil {
			t.Errorf("%s passes", name)
		}
	}
}
