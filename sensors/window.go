package sensors

import (
	"errors"
	"fmt"
	"time"

	"github.com/boldbox/boldbox/sensors/internal/ina219"
)

const (
	// longestGap is the most time that one sample may stand for.
	longestGap = time.Second
	// leastWatts is far below any running Pi, and above what the chip's offset
	// reads as across a shunt of 10 mΩ or more.
	leastWatts = 0.25
)

// Why a window has no measurement, besides ErrNoChip.
var (
	ErrReset     = ina219.ErrReset
	ErrSaturated = ina219.ErrSaturated
	ErrTooShort  = errors.New("the work ended before the INA219's first sample")
	ErrGap       = errors.New("the INA219's samples stopped for too long")
	ErrWiring    = errors.New("the INA219 sees no load; the supply must enter at VIN+ and leave at VIN-")
)

// Energy is what the whole board drew during a window, idle power included.
type Energy struct {
	Joules   float64
	Duration time.Duration
	// Disturbed is for the caller to fill in: for how long one core did other work meanwhile.
	Disturbed time.Duration
}

func (e Energy) watts() float64 { return e.Joules / e.Duration.Seconds() }

// Window is one measurement. Each end is blurred by up to ina219.Period, so
// repeat short work until the window is many periods long.
type Window struct {
	meter   *Meter
	start   time.Time
	sampled time.Time // energy is summed up to here
	watts   float64   // of the newest sample
	samples int
	energy  Energy
	err     error
}

// Stop ends the window without waiting for the chip. Later calls give the same answer.
func (w *Window) Stop() (Energy, error) {
	m := w.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.windows[w] {
		end := time.Now()
		m.sample()
		delete(m.windows, w)
		if w.err == nil {
			w.err = w.finish(end)
		}
	}
	if w.err != nil {
		return Energy{}, w.err
	}
	return w.energy, nil
}

// add takes a sample, which is a mean over the time before it.
func (w *Window) add(now time.Time, watts float64) {
	w.watts = watts
	w.samples++
	w.extend(now)
}

func (w *Window) extend(to time.Time) {
	gap := to.Sub(w.sampled)
	if gap > longestGap {
		w.err = fmt.Errorf("%w: %s", ErrGap, gap.Round(time.Millisecond))
	}
	w.energy.Joules += w.watts * gap.Seconds()
	w.sampled = to
}

// finish lets the newest sample stand for the conversion still under way,
// which would otherwise average in what happens after the window.
func (w *Window) finish(end time.Time) error {
	w.extend(end)
	w.energy.Duration = end.Sub(w.start)
	switch {
	case w.err != nil:
		return w.err
	case w.samples == 0 || w.energy.Duration < ina219.Period:
		return ErrTooShort
	case w.energy.Joules < leastWatts*w.energy.Duration.Seconds():
		return ErrWiring
	}
	return nil
}
