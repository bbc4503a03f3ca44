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
	// The last sample stands for the end of the window, which the chip never reports.
	edge := stat.Mean(shares, nil) * stat.Mean(aboveIdles, nil)
	cost := m.cost(totals, aboveIdles, stat.Mean(times, nil), edge, 0)
	cost.Kept, cost.Health = len(rounds), rounds[len(rounds)-1].health
	return cost
}

// CostOf returns the cost of the work in one window, given two windows at rest.
// Its uncertainty is that of this one measurement, and says nothing of how a repetition would differ.
func (m *Meter) CostOf(work, idle, idleAgain Energy) Cost {
	seconds := work.Duration.Seconds()
	aboveIdle := work.Joules - (idle.watts()+idleAgain.watts())/2*seconds
	edge := ina219.Period.Seconds() / seconds * aboveIdle
	cost := m.cost([]float64{work.Joules}, []float64{aboveIdle}, seconds, edge, (idle.watts()-idleAgain.watts())*seconds)
	// The work keeps at least one core busy, so another core adds no more than the work does.
	other := math.Abs(aboveIdle) * work.Disturbed.Seconds() / seconds
	cost.Total.Uncertainty += other
	cost.AboveIdle.Uncertainty += other
	cost.Kept = 1
	return cost
}

// cost takes each window's joules, and the limits in joules of the error at its edge and in the idle power.
func (m *Meter) cost(totals, aboveIdles []float64, seconds, edge, drift float64) Cost {
	// The chip averages current and voltage apart, and so misses that one sags as the other peaks.
	ripple := (m.shuntOhms + wiringOhms) * swingAmps * swingAmps / 4 * seconds
	offset := offsetLimit / m.shuntOhms * supplyVolts * seconds
	step := stepWatts * seconds
	return Cost{
		Total: m.estimate(totals, edge, ripple, step, offset),
		// The offset is the same when idle, and cancels. The step is not.
		AboveIdle: m.estimate(aboveIdles, edge, ripple, step, step, drift),
		Time:      time.Duration(math.Round(seconds * float64(time.Second))),
	}
}

// estimate combines the windows' scatter with the gain errors and further
// limits in joules, taking each error as equally likely anywhere within its limit.
func (m *Meter) estimate(joules []float64, limits ...float64) Estimate {
	const upperTail = 0.975
	n := float64(len(joules))
	mean, deviation := stat.MeanStdDev(joules, nil)
	var scatter float64
	if n > 1 {
		scatter = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * stat.StdErr(deviation, n)
	}
	limits = append(limits, gainLimit*mean, gainLimit*mean, m.ShuntTolerance*mean)
	systematic := distuv.UnitNormal.Quantile(upperTail) * floats.Norm(limits, 2) / math.Sqrt(3)
	return Estimate{Value: mean, Uncertainty: math.Hypot(scatter, systematic)}
}
