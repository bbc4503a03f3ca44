package sensors

import (
	"errors"
	"math"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/i2c/i2creg"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/internal/sensors/soc"
)

// The tests run in synctest's bubbles, where the meter and the chip share a simulated clock.

const simulatedBus = "simulated"

// plugIn registers a simulated chip with periph.
func plugIn(t *testing.T, circuit ina219sim.Config) *ina219sim.Chip {
	t.Helper()
	chip := ina219sim.New(circuit)
	if err := i2creg.Register(simulatedBus, nil, -1, func() (i2c.BusCloser, error) { return chip, nil }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := i2creg.Unregister(simulatedBus); err != nil {
			t.Error(err)
		}
	})
	return chip
}

func open(t *testing.T, circuit ina219sim.Config) (*Meter, *ina219sim.Chip) {
	t.Helper()
	chip := plugIn(t, circuit)
	m, err := Open(simulatedBus, 0x40, 0.1)
	if err != nil {
		t.Fatal(err)
	}
	m.health = func() soc.Health { return soc.Health{} }
	t.Cleanup(func() { m.Close() })
	return m, chip
}

func measure(m *Meter, d time.Duration) (Energy, error) {
	w := m.Start()
	time.Sleep(d)
	return w.Stop()
}

// The offset is the datasheet's largest. At 3 A a supply gives out before the chip's range does.
func TestRecommendedShuntsMeasureFromIdleToAFullSupply(t *testing.T) {
	for _, ohms := range []float64{0.02, 0.025, 0.05} {
		for _, amps := range []float64{0.5, 3} {
			synctest.Test(t, func(t *testing.T) {
				plugIn(t, ina219sim.Config{Load: ina219sim.Steady(5, amps), ShuntOhms: ohms, OffsetVolts: 200e-6})
				m, err := Open(simulatedBus, 0x40, ohms)
				if err != nil {
					t.Fatal(err)
				}
				defer m.Close()
				energy, err := measure(m, time.Second)
				total := m.CostOf(energy, energy, energy).Total
				if err != nil || math.Abs(total.Value-5*(amps+200e-6/ohms)) > 0.003 || !total.covers(5*amps) {
					t.Errorf("%g A through %g Ω for a second gives %v, %v", amps, ohms, total, err)
				}
			})
		}
	}
}

var fiveWatts = ina219sim.Config{Load: ina219sim.Steady(5, 1)}

func wantFiveWatts(t *testing.T, d time.Duration, got Energy, err error) {
	t.Helper()
	if err != nil || got.Duration != d || math.Abs(got.Joules-5*d.Seconds()) > 1e-9 {
		t.Errorf("5 W for %v measured as %+v, %v", d, got, err)
	}
}

// Bursts of 5 ms keep step with the polling, and those of 5.851 and 17.552 ms with the chip.
func TestBurstyLoadsAreWithinTwoPercent(t *testing.T) {
	const window, idleWatts, busyWatts = 10 * time.Second, 5.1 * 0.6, 4.95 * 1.3
	for _, micros := range []int{100, 1000, 5000, 5851, 17552, 50_000, 333_000, 2_000_000} {
		for _, slowness := range []float64{0, 0.1} {
			synctest.Test(t, func(t *testing.T) {
				burst := time.Duration(micros) * time.Microsecond
				m, _ := open(t, ina219sim.Config{
					Slowness: slowness, NoiseVolts: 100e-6, OffsetVolts: 200e-6,
					Load: func(at time.Duration) (float64, float64) {
						if at%(3*burst) < burst {
							return 4.95, 1.3
						}
						return 5.1, 0.6
					},
				})
				rest := window % (3 * burst)
				busy := (window-rest)/3 + min(rest, burst)
				want := busyWatts*busy.Seconds() + idleWatts*(window-busy).Seconds()
				got, err := measure(m, window)
				t.Logf("bursts of %v, slowness %g: %+.2f%%", burst, slowness, 100*(got.Joules/want-1))
				if err != nil || math.Abs(got.Joules/want-1) > 0.02 {
					t.Errorf("measured %+v, %v; want %.2f J", got, err, want)
				}
			})
		}
	}
}

func TestWindowIgnoresWhatCameBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, _ := open(t, ina219sim.Config{Load: func(at time.Duration) (float64, float64) {
			if at < time.Second {
				return 5, 3
			}
			return 5, 1
		}})
		time.Sleep(time.Second)
		got, err := measure(m, 30*time.Millisecond)
		wantFiveWatts(t, 30*time.Millisecond, got, err)
	})
}

func TestWindowsOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, _ := open(t, fiveWatts)
		outer := m.Start()
		time.Sleep(time.Second)
		got, err := measure(m, time.Second)
		wantFiveWatts(t, time.Second, got, err)
		for range 2 {
			time.Sleep(2 * time.Second)
			got, err = outer.Stop()
			wantFiveWatts(t, 4*time.Second, got, err)
		}
	})
}

func TestOpenSaysWhatIsMissing(t *testing.T) {
	if _, err := Open(simulatedBus, 0x40, 0.1); !errors.Is(err, ErrNoBus) || errors.Is(err, ErrNoChip) {
		t.Errorf("no bus: %v", err)
	}
	plugIn(t, fiveWatts)
	_, err := Open(simulatedBus, 0x41, 0.1)
	if !errors.Is(err, ErrNoChip) || !errors.Is(err, ina219sim.ErrNoAcknowledge) || errors.Is(err, ErrNoBus) {
		t.Errorf("no chip: %v", err)
	}
	for address, ohms := range map[uint16]float64{0x20: 0.1, 0x40: 0, 0x41: math.NaN(), 0x42: math.Inf(1)} {
		if _, err := Open(simulatedBus, address, ohms); err == nil || errors.Is(err, ErrNoChip) {
			t.Errorf("address %#x, %g Ω: %v", address, ohms, err)
		}
	}
}

func TestFaultSpoilsOneWindow(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*ina219sim.Chip)
		after time.Duration
		want  error
	}{
		"reset":                {(*ina219sim.Chip).Reset, time.Second, ErrReset},
		"unplugged":            {func(c *ina219sim.Chip) { c.SetPresent(false) }, time.Second, ErrNoChip},
		"unplugged at the end": {func(c *ina219sim.Chip) { c.SetPresent(false) }, 0, ErrNoChip},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, chip := open(t, fiveWatts)
			w := m.Start()
			time.Sleep(time.Second)
			c.fault(chip)
			time.Sleep(c.after)
			if got, err := w.Stop(); !errors.Is(err, c.want) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
			chip.SetPresent(true)
			got, err := measure(m, time.Second)
			wantFiveWatts(t, time.Second, got, err)
		})
	}
}

func TestNoMeasurementIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		amps   float64
		window time.Duration
		want   error
	}{
		"too short":       {1, 10 * time.Millisecond, ErrTooShort},
		"overloaded":      {3.3, time.Second, ErrSaturated},
		"bypassed":        {0, time.Second, ErrWiring},
		"wired backwards": {-1, time.Second, ErrWiring},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, _ := open(t, ina219sim.Config{Load: ina219sim.Steady(5, c.amps), OffsetVolts: 200e-6})
			if got, err := measure(m, c.window); !errors.Is(err, c.want) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
		})
	}
}

func TestStalledChipIsNotExtrapolated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, _ := open(t, ina219sim.Config{Load: fiveWatts.Load, Slowness: 100})
		if got, err := measure(m, 5*time.Second); !errors.Is(err, ErrGap) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestCloseEndsWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, _ := open(t, fiveWatts)
		before := m.Start()
		time.Sleep(time.Second)
		if err := m.Close(); err != nil {
			t.Fatal(err)
		}
		for _, w := range []*Window{before, m.Start()} {
			if _, err := w.Stop(); !errors.Is(err, os.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
	})
}
