// Package sensors measures the energy that the appliance draws, with an INA219
// in its supply. Call Open once, then Start before some work and Stop after it,
// or Characterise for the cost of work that is too short for that.
// A window gives either a measurement or an error that says why there is none.
package sensors

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"periph.io/x/conn/v3/driver/driverreg"
	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/i2c/i2creg"
	"periph.io/x/conn/v3/physic"
	_ "periph.io/x/host/v3/gpioioctl" // sysfs refuses to start without it
	_ "periph.io/x/host/v3/sysfs"     // registers /dev/i2c-*; host.Init would also map the SoC's registers

	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/sensors/internal/ina219"
)

const (
	// pollEvery sees each conversion several times over, and does not divide ina219.Period.
	pollEvery = 5 * time.Millisecond
	// shiftEvery is the mean number of samples between restarts of the chip. It
	// sees the voltage, and misses the current, at one point of its cycle, so a
	// load that kept step with that cycle would otherwise be measured with a bias.
	shiftEvery = 8
)

// Why there is no meter.
var (
	ErrNoBus  = errors.New("no I2C bus")
	ErrNoChip = errors.New("no INA219 answers")
)

// Meter integrates voltage × current. It polls the chip only while a window is
// open. Windows may overlap, and any goroutine may use them.
type Meter struct {
	// Plan and ShuntTolerance, a share of the resistance, are for Characterise.
	// Open sets them to Thorough and DefaultShuntTolerance.
	Plan           Plan
	ShuntTolerance float64

	shuntOhms float64
	health    func() soc.Health

	mu      sync.Mutex
	bus     i2c.BusCloser
	chip    *ina219.Dev
	windows map[*Window]bool
	timer   *time.Timer
	random  *rand.Rand
	closed  bool
}

// Open finds an INA219 on a bus that periph knows, such as "1" for /dev/i2c-1.
func Open(bus string, address uint16, shuntOhms float64) (*Meter, error) {
	if _, err := driverreg.Init(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoBus, err)
	}
	if !(math.Abs(shuntOhms) <= 1000) { // also NaN, whose conversion differs by processor
		return nil, fmt.Errorf("%gΩ is no shunt", shuntOhms)
	}
	shunt := physic.ElectricResistance(math.Round(shuntOhms * float64(physic.Ohm)))
	if err := ina219.Check(address, shunt); err != nil {
		return nil, err
	}
	if len(i2creg.All()) == 0 {
		return nil, ErrNoBus // periph's own error blames the programmer
	}
	b, err := i2creg.Open(bus)
	if err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrNoBus, bus, err)
	}
	chip, err := ina219.New(b, address, shunt)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w at %#x on %s: %w", ErrNoChip, address, b, err), b.Close())
	}
	return &Meter{
		Plan: Thorough, ShuntTolerance: DefaultShuntTolerance, shuntOhms: shuntOhms, health: soc.Read,
		bus: b, chip: chip, windows: map[*Window]bool{}, random: rand.New(rand.NewPCG(1, 1)),
	}, nil
}

// Start opens a window. Any failure is reported by its Stop, which must be called.
func (m *Meter) Start() *Window {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := &Window{meter: m}
	if len(m.windows) == 0 {
		w.err = m.wake()
	}
	if w.err == nil {
		w.start = time.Now()
		w.sampled = w.start
		m.windows[w] = true
	}
	return w
}

// Close fails any open windows and releases the bus.
func (m *Meter) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.fail(os.ErrClosed)
	return m.bus.Close()
}

// wake lines the first conversion up with the window, and so also recovers a
// chip that reset or was unplugged since the last one.
func (m *Meter) wake() error {
	if m.closed {
		return os.ErrClosed
	}
	if err := m.chip.Restart(); err != nil {
		return fmt.Errorf("%w: %w", ErrNoChip, err)
	}
	if m.timer == nil {
		m.timer = time.AfterFunc(pollEvery, m.poll)
	} else {
		m.timer.Reset(pollEvery)
	}
	return nil
}

func (m *Meter) poll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.windows) > 0 {
		m.timer.Reset(pollEvery)
		m.sample()
	}
}

// sample gives the chip's newest conversion, if it has one, to every open window.
func (m *Meter) sample() {
	now := time.Now()
	s, err := m.chip.Sense()
	if err == nil && m.random.IntN(shiftEvery) == 0 {
		err = m.chip.Restart()
	}
	switch {
	case err == nil:
		for w := range m.windows {
			w.add(now, float64(s.Power)/float64(physic.Watt))
		}
	case errors.Is(err, ErrReset), errors.Is(err, ErrSaturated):
		m.fail(err)
	case !errors.Is(err, ina219.ErrNotReady):
		m.fail(fmt.Errorf("%w: %w", ErrNoChip, err))
	}
}

func (m *Meter) fail(err error) {
	for w := range m.windows {
		w.err = err
	}
	clear(m.windows)
}
