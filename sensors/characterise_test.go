package sensors

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/internal/sensors/soc"
)

// A board draws peakAmps for the first duty of each repetition, and idles otherwise.
type board struct {
	repetition     time.Duration
	duty, peakAmps float64
	// background, if set, is a current that has nothing to do with the work.
	background func(at time.Duration) float64

	born time.Time
	mu   sync.Mutex
	runs [][2]time.Duration // unbroken runs of repetitions
}

const idleAmps = 0.6

// volts sags across the shunt and the wires.
func volts(amps float64) float64 { return 5.2 - 0.2*amps }

func (b *board) open(t *testing.T, circuit ina219sim.Config) (*Meter, *ina219sim.Chip) {
	t.Helper()
	b.born, circuit.Load = time.Now(), b.load
	return open(t, circuit)
}

func (b *board) work() {
	now := time.Since(b.born)
	b.mu.Lock()
	if n := len(b.runs); n == 0 || b.runs[n-1][1] != now {
		b.runs = append(b.runs, [2]time.Duration{now, now})
	}
	b.runs[len(b.runs)-1][1] += b.repetition
	b.mu.Unlock()
	time.Sleep(b.repetition)
}

func (b *board) load(at time.Duration) (float64, float64) {
	amps := idleAmps
	b.mu.Lock()
	for _, run := range b.runs[max(0, len(b.runs)-2):] {
		if run[0] <= at && at < run[1] && float64((at-run[0])%b.repetition) < b.duty*float64(b.repetition) {
			amps = b.peakAmps
		}
	}
	b.mu.Unlock()
	if b.background != nil {
		amps += b.background(at)
	}
	return volts(amps), amps
}

func (b *board) joules() (total, aboveIdle float64) {
	idleWatts, seconds := idleAmps*volts(idleAmps), b.repetition.Seconds()
	aboveIdle = b.duty * (b.peakAmps*volts(b.peakAmps) - idleWatts) * seconds
	return aboveIdle + idleWatts*seconds, aboveIdle
}

func (e Estimate) covers(truth float64) bool { return math.Abs(e.Value-truth) <= e.Uncertainty }

func TestKnownLoadsAreWithinTwoPercent(t *testing.T) {
	for _, micros := range []int{100, 5000, 17552, 333_000, 2_000_000} {
		for _, duty := range []float64{1, 0.5} {
			synctest.Test(t, func(t *testing.T) {
				b := &board{repetition: time.Duration(micros) * time.Microsecond, duty: duty, peakAmps: 1.2}
				m, _ := b.open(t, ina219sim.Config{NoiseVolts: 100e-6, OffsetVolts: 200e-6})
				m.Plan.Windows = 2
				got, err := m.Characterise(t.Context(), b.work)
				if err != nil || got.Time != b.repetition || got.Kept != 2 || got.Discarded != nil {
					t.Fatalf("got %+v, %v", got, err)
				}
				total, aboveIdle := b.joules()
				totalError, aboveError := got.Total.Value/total-1, got.AboveIdle.Value/aboveIdle-1
				t.Logf("%v, duty %g: total %s (%+.2f%%), above idle %s (%+.2f%%)", b.repetition, duty, got.Total, 100*totalError, got.AboveIdle, 100*aboveError)
				if max(math.Abs(totalError), math.Abs(aboveError)) > 0.02 || !got.Total.covers(total) || !got.AboveIdle.covers(aboveIdle) {
					t.Errorf("want %g J, and %g J above idle", total, aboveIdle)
				}
			})
		}
	}
}

// The calm boards' uncertainty is mostly the chip's, and the restless ones' mostly scatter.
func TestUncertaintyCoversTheTruth(t *testing.T) {
	const trials = 150
	missed := 0.0
	for name, restlessAmps := range map[string]float64{"calm": 0.002, "restless": 0.1} {
		random := rand.New(rand.NewPCG(6, 6))
		within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
		var totals, aboveIdles float64
		for trial := range trials {
			synctest.Test(t, func(t *testing.T) {
				var wander [100]float64
				for i := range wander {
					wander[i] = within(restlessAmps)
				}
				b := &board{
					repetition: time.Duration(float64(time.Millisecond) * math.Pow(500, random.Float64())),
					duty:       min(1, 1+within(0.6)), peakAmps: 1.1 + within(0.1),
					background: func(at time.Duration) float64 { return wander[int(at/(250*time.Millisecond))%len(wander)] },
				}
				m, _ := b.open(t, ina219sim.Config{
					ShuntOhms: 0.1 * (1 + within(0.01)), ShuntGain: within(0.01), BusGain: within(0.01),
					OffsetVolts: within(200e-6), NoiseVolts: 100e-6, Slowness: 0.05 + within(0.05), Seed: uint64(trial),
				})
				m.Plan = Plan{Window: time.Second, Windows: 3}
				got, err := m.Characterise(t.Context(), b.work)
				if err != nil {
					t.Fatal(err)
				}
				total, aboveIdle := b.joules()
				if got.Total.covers(total) {
					totals++
				}
				if got.AboveIdle.covers(aboveIdle) {
					aboveIdles++
				}
			})
		}
		t.Logf("%s: of %d intervals, %g hold the total and %g the energy above idle", name, trials, totals, aboveIdles)
		if min(totals, aboveIdles) < 0.91*trials {
			t.Errorf("%s: the intervals are too narrow", name)
		}
		missed += 2*trials - totals - aboveIdles
	}
	if missed < 0.01*4*trials {
		t.Errorf("only %g intervals missed: they are too wide", missed)
	}
}

func TestDriftCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &board{repetition: 50 * time.Millisecond, duty: 1, peakAmps: 0.8, background: func(at time.Duration) float64 { return 0.01 * at.Seconds() }}
		m, _ := b.open(t, ina219sim.Config{})
		m.Plan = Plan{Window: 2 * time.Second, Windows: 2}
		got, err := m.Characterise(t.Context(), b.work)
		if _, want := b.joules(); err != nil || math.Abs(got.AboveIdle.Value/want-1) > 0.01 {
			t.Errorf("got %+v, %v; want %g J above idle", got, err, want)
		}
	})
}

func TestSpoiltWindowsAreDiscardedAndSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		during := func(at time.Duration, from, to float64) bool { return from <= at.Seconds() && at.Seconds() < to }
		b := &board{repetition: 10 * time.Millisecond, duty: 1, peakAmps: 1.2, background: func(at time.Duration) float64 {
			if during(at, 2.5, 2.6) {
				return 3
			}
			return 0
		}}
		m, chip := b.open(t, ina219sim.Config{})
		m.Plan = Plan{Window: time.Second, Windows: 4}
		m.health = func() (h soc.Health) { // a dip between two readings, on a board that was throttled at boot
			h.Celsius, h.Past = 50, soc.Throttled
			if during(time.Since(b.born), 4.5, 5) {
				h.Past |= soc.UnderVoltage
			}
			return h
		}
		time.AfterFunc(time.Second, chip.Reset)
		got, err := m.Characterise(t.Context(), b.work)
		const want = "3 windows discarded: the INA219 reset itself (1); the INA219's range was exceeded (1); the processor was slowed: under-voltage (1)"
		if total, _ := b.joules(); err != nil || got.Kept != 4 || got.Discarded.String() != want || !got.Total.covers(total) || got.Health.Celsius != 50 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestNoGoodWindowGivesNoEnergy(t *testing.T) {
	for want, circuit := range map[error]ina219sim.Config{ErrNoChip: {}, ErrThrottled: {}, ErrGap: {Slowness: 100}} {
		synctest.Test(t, func(t *testing.T) {
			b := &board{repetition: 100 * time.Millisecond, duty: 1, peakAmps: 1.2}
			m, chip := b.open(t, circuit)
			chip.SetPresent(!errors.Is(want, ErrNoChip))
			if errors.Is(want, ErrThrottled) {
				m.health = func() soc.Health { return soc.Health{Now: soc.Throttled} }
			}
			got, err := m.Characterise(t.Context(), b.work)
			if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "10 windows discarded: "+want.Error()) || got.Total.String() != NotMeasured {
				t.Errorf("%v: got %+v, %v", want, got, err)
			}
		})
	}
}

func TestCancellingWaitsForOneRepetitionAtMost(t *testing.T) {
	for after := time.Duration(0); after < 5*time.Second; after += 93 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			b := &board{repetition: 7 * time.Millisecond, duty: 1, peakAmps: 1.2}
			m, _ := b.open(t, ina219sim.Config{})
			m.Plan = Plan{Window: time.Second, Windows: 3}
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			_, err := m.Characterise(ctx, b.work)
			if late := time.Since(b.born) - after; !errors.Is(err, context.DeadlineExceeded) || late > b.repetition || len(m.windows) > 0 {
				t.Errorf("cancelled after %v: %v, %v late, with %d windows open", after, err, late, len(m.windows))
			}
		})
	}
}

func TestEstimateString(t *testing.T) {
	for want, e := range map[string]Estimate{
		"12.35 ± 0.21 mJ":    {0.012345678, 0.000214},
		"0.0312 ± 0.0020 mJ": {31.2e-6, 2e-6},
		"9.10 ± 0.19 J":      {9.1, 0.19},
		"under 0.50 mJ":      {-0.0001, 0.0005},
		NotMeasured:          {},
	} {
		if got := e.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCostOfOneWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const peakAmps, seconds = 1.2, 4
		b := &board{repetition: seconds * time.Second, duty: 1, peakAmps: peakAmps}
		m, _ := b.open(t, ina219sim.Config{})
		during := func(work func()) Energy {
			window := m.Start()
			work()
			energy, err := window.Stop()
			if err != nil {
				t.Fatal(err)
			}
			return energy
		}
		work, idle := during(b.work), during(func() { time.Sleep(200 * time.Millisecond) })
		cost := m.CostOf(work, idle, idle)
		total := volts(peakAmps) * peakAmps * seconds
		for want, got := range map[float64]Estimate{total: cost.Total, total - volts(idleAmps)*idleAmps*seconds: cost.AboveIdle} {
			if !(math.Abs(got.Value-want) <= got.Uncertainty && got.Uncertainty < 0.03*want) {
				t.Errorf("got %v, want %g J", got, want)
			}
		}
		work.Disturbed = time.Second
		if got := m.CostOf(work, idle, idle).Total; got.Uncertainty < cost.AboveIdle.Value/seconds {
			t.Errorf("a second of other work gave %v", got)
		}
	})
}
