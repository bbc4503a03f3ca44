package sensors

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boldbox/boldbox/sensors/internal/ina219"
)

// DefaultShuntTolerance is that of the resistor on the common INA219 boards.
const DefaultShuntTolerance = 0.01

// The limits of the errors that repetition does not reveal. docs/energy.md explains each.
const (
	gainLimit   = 0.01   // of the current, and again of the voltage
	offsetLimit = 200e-6 // volts across the shunt
	stepWatts   = 0.003  // half a step of the voltage, at a loaded Pi's current

	supplyVolts = 5.1
	wiringOhms  = 0.1
	swingAmps   = 0.6 // from an idle Pi 4 to a loaded one
)

// summarise gives the mean of at least two rounds.
func (m *Meter) summarise(rounds []round) Cost {
	var totals, aboveIdles, times, shares []float64
	for _, r := range rounds {
		n, seconds := float64(r.repetitions), r.busy.Duration.Seconds()
		totals = append(totals, r.busy.Joules/n)
		aboveIdles = append(aboveIdles, (r.busy.Joules-r.idleWatts*seconds)/n)
		times = append(times, seconds/n)
		shares = append(shares, ina219.Period.Seconds()/seconds)
	}
	seconds := stat.Mean(times, nil)
	// The last sample stands for the end of the window, which the chip never reports.
	edge := stat.Mean(shares, nil) * stat.Mean(aboveIdles, nil)
	// The chip averages current and voltage apart, and so misses that one sags as the other peaks.
	ripple := (m.shuntOhms + wiringOhms) * swingAmps * swingAmps / 4 * seconds
	offset := offsetLimit / m.shuntOhms * supplyVolts * seconds
	step := stepWatts * seconds
	return Cost{
		Total: m.estimate(totals, edge, ripple, step, offset),
		// The offset is the same when idle, and cancels. The step is not.
		AboveIdle: m.estimate(aboveIdles, edge, ripple, step, step),
		Time:      time.Duration(math.Round(seconds * float64(time.Second))),
		Kept:      len(rounds),
		Health:    rounds[len(rounds)-1].health,
	}
}

// estimate combines the windows' scatter with the gain errors and further
// limits in joules, taking each error as equally likely anywhere within its limit.
func (m *Meter) estimate(joules []float64, limits ...float64) Estimate {
	const upperTail = 0.975
	n := float64(len(joules))
	mean, deviation := stat.MeanStdDev(joules, nil)
	scatter := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * stat.StdErr(deviation, n)
	limits = append(limits, gainLimit*mean, gainLimit*mean, m.ShuntTolerance*mean)
	systematic := distuv.UnitNormal.Quantile(upperTail) * floats.Norm(limits, 2) / math.Sqrt(3)
	return Estimate{Value: mean, Uncertainty: math.Hypot(scatter, systematic)}
}
