package sensors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boldbox/boldbox/internal/sensors/soc"
)

const (
	// leastWindows can show a scatter.
	leastWindows = 2
	// shortestWindow leaves each half of the idle time several samples.
	shortestWindow = 200 * time.Millisecond
)

// ErrThrottled means that the firmware slowed the processor during a window.
var ErrThrottled = errors.New("the processor was slowed")

// A Plan says how long work is repeated, and how many times over.
type Plan struct {
	Window  time.Duration
	Windows int
}

var (
	// Thorough is the default, after EEMBC's EnergyRunner.
	Thorough = Plan{Window: 10 * time.Second, Windows: 5}
	// Quick is for tests under emulation.
	Quick = Plan{Window: 300 * time.Millisecond, Windows: 2}
)

// Validate reports whether the plan can give a figure with an uncertainty.
func (p Plan) Validate() error {
	if p.Window < shortestWindow || p.Windows < leastWindows {
		return fmt.Errorf("energy needs at least %d windows of %s, not %d of %s", leastWindows, shortestWindow, p.Windows, p.Window)
	}
	return nil
}

// Duration is about how long Characterise takes, if it discards nothing.
func (p Plan) Duration() time.Duration { return time.Duration(p.Windows) * 2 * (p.Window + p.lead()) }

// lead lets caches and clock settle on each side of a window.
func (p Plan) lead() time.Duration { return p.Window / 10 }

// A round is one window of work, with idle time on each side of it.
type round struct {
	busy        Energy
	repetitions int
	idleWatts   float64
	health      soc.Health
}

// Characterise repeats work by the meter's Plan, and returns the cost of one
// repetition. Nothing else should be running. A spoilt window is tried again, up
// to as many times as the plan has windows; if too few are left, the error says
// why. When ctx ends, it waits only for the repetition under way.
func (m *Meter) Characterise(ctx context.Context, work func()) (Cost, error) {
	if err := m.Plan.Validate(); err != nil {
		return Cost{}, err
	}
	var kept []round
	var discarded Discards
	for len(kept) < m.Plan.Windows && len(kept)+len(discarded) < 2*m.Plan.Windows {
		r, err := m.watchedRound(ctx, work)
		switch {
		case ctx.Err() != nil:
			return Cost{}, ctx.Err()
		case err != nil:
			discarded = append(discarded, err)
		default:
			kept = append(kept, r)
		}
	}
	if len(kept) < leastWindows {
		return Cost{Discarded: discarded}, tooFewWindows{discarded}
	}
	cost := m.summarise(kept)
	cost.Discarded = discarded
	return cost, nil
}

// watchedRound reads the throttling flags at one rate, whether idle or busy.
func (m *Meter) watchedRound(ctx context.Context, work func()) (round, error) {
	stop := soc.Watch(m.health)
	r, err := m.round(ctx, work)
	flags := stop()
	if err == nil && flags != 0 {
		err = fmt.Errorf("%w: %s", ErrThrottled, flags)
	}
	return r, err
}

// round gives each window idle time of its own, so that rounds are independent,
// and half on each side, so that a steady drift cancels.
func (m *Meter) round(ctx context.Context, work func()) (r round, err error) {
	before, err := m.idleWatts(ctx)
	if err != nil {
		return r, err
	}
	repeat(ctx, m.Plan.lead(), work)
	window := m.Start()
	r.repetitions = repeat(ctx, m.Plan.Window, work)
	if r.busy, err = window.Stop(); err == nil {
		r.health = m.health()
	}
	pause(ctx, m.Plan.lead())
	if err != nil {
		return r, err
	}
	after, err := m.idleWatts(ctx)
	r.idleWatts = (before + after) / 2
	return r, err
}

func (m *Meter) idleWatts(ctx context.Context) (float64, error) {
	window := m.Start()
	pause(ctx, m.Plan.Window/2)
	energy, err := window.Stop()
	return energy.watts(), err
}

// repeat does whole repetitions for at least d, unless ctx ends.
func repeat(ctx context.Context, d time.Duration, work func()) (repetitions int) {
	for start := time.Now(); ctx.Err() == nil && (repetitions == 0 || time.Since(start) < d); repetitions++ {
		work()
	}
	return repetitions
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
