// Package energy looks after the appliance's power sensor, and measures what a
// scan costs with each pack while nothing else runs. Call [New], and run
// [Monitor.Run] in the background.
//
// The figures stay in memory, as they depend on what is plugged into the board.
package energy

import (
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/modelpack/bench"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

// plans give each pack a figure within half a minute, and then a finer one.
var plans = []sensors.Plan{{Window: time.Second, Windows: 3}, sensors.Thorough}

const (
	lookEvery = 2 * time.Second
	// retryAfter keeps a board that cannot be measured from trying all day.
	retryAfter = 10 * time.Minute
)

// Config joins a Monitor to the appliance. All of it is required.
type Config struct {
	// Open is tried until it finds the sensor.
	Open   func() (*sensors.Meter, error)
	Packs  func() []*modelpack.Pack
	Health func() soc.Health
	Gate   *busy.Gate
	Log    *log.Logger
}

// A Monitor owns the sensor. Any goroutine may use it.
type Monitor struct {
	Config
	statuses chan display.Status
	planning sync.Mutex // held by whoever sets the meter's plan

	mu       sync.Mutex
	meter    *sensors.Meter
	absence  error // why the sensor does not answer
	spoilt   error // why the latest stick's run has no figure
	findings map[*modelpack.Pack]finding
}

// A finding is what is known of one pack.
type finding struct {
	energy    *batch.Energy
	passes    int // through plans
	discarded sensors.Discards
	failure   error // of the latest pass
	retry     time.Time
}

// New looks for the sensor once.
func New(c Config) *Monitor {
	m := &Monitor{Config: c, statuses: make(chan display.Status, 1), findings: map[*modelpack.Pack]finding{}}
	m.look()
	return m
}

// Statuses tells of the sensor's condition. It holds only the latest.
func (m *Monitor) Statuses() <-chan display.Status { return m.statuses }

// Run measures the packs whenever the gate is free, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(lookEvery): // which also lets the board settle after other work
			m.Gate.WhenIdle(ctx, m.step)
		case <-ctx.Done():
		}
	}
}

// Scan returns what a scan costs with a pack, or nil if that is not known yet.
func (m *Monitor) Scan(pack *modelpack.Pack) *batch.Energy {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.findings[pack].energy
}

// Start meters a run of other work, until stop is called.
func (m *Monitor) Start() (stop func() (sensors.Energy, error)) {
	meter, err := m.sensor()
	if err != nil {
		return func() (sensors.Energy, error) { return sensors.Energy{}, err }
	}
	window := meter.Start()
	return func() (sensors.Energy, error) {
		energy, err := window.Stop()
		m.update(false, func() {
			if m.spoilt = nil; err != nil && !errors.Is(err, sensors.ErrTooShort) {
				m.spoilt = err
				m.Log.Print("energy of a run not measured: ", err)
			}
		})
		return energy, err
	}
}

// Lend calls use with the meter set to a plan, or with nil and the reason why
// there is none. Other callers must hold the gate.
func (m *Monitor) Lend(plan sensors.Plan, use func(*sensors.Meter, error)) {
	m.planning.Lock()
	defer m.planning.Unlock()
	meter, err := m.sensor()
	if err == nil {
		meter.Plan = plan
	}
	use(meter, err)
}

func (m *Monitor) sensor() (*sensors.Meter, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.absence != nil {
		return nil, m.absence
	}
	return m.meter, nil
}

// look sees whether the sensor answers, and forgets the figures of one that does not.
func (m *Monitor) look() {
	meter, err := m.meter, error(nil)
	if meter == nil {
		meter, err = m.Open()
	} else if _, failure := meter.Start().Stop(); errors.Is(failure, sensors.ErrNoChip) {
		err = failure
	}
	m.update(false, func() {
		if err != nil && m.absence == nil {
			m.Log.Print("energy is not measured: ", err)
		}
		m.meter, m.absence = meter, err
		packs := m.Packs()
		maps.DeleteFunc(m.findings, func(pack *modelpack.Pack, _ finding) bool { return err != nil || !slices.Contains(packs, pack) })
		if err != nil {
			m.spoilt = nil
		}
	})
}

// step makes one pass over the pack that has had the fewest.
func (m *Monitor) step(ctx context.Context) {
	m.look()
	pack, known := m.due()
	if pack == nil {
		return
	}
	m.update(true, func() {})
	var rows bench.Rows
	var err error
	m.Lend(plans[known.passes], func(meter *sensors.Meter, _ error) { rows, err = bench.Stages(ctx, pack, meter) })
	m.update(false, func() {
		if ctx.Err() != nil {
			return
		}
		found := known.after(rows, err)
		m.findings[pack] = found
		if found.failure != nil {
			m.Log.Printf("energy not measured for pack %s: %v", pack.ID(), found.failure)
		} else {
			m.Log.Printf("energy measured for pack %s: %s a scan, %d windows discarded", pack.ID(), found.energy.Stages()[0].Total, len(found.discarded))
		}
	})
}

func (m *Monitor) due() (next *modelpack.Pack, known finding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known.passes = len(plans)
	for _, pack := range m.Packs() {
		if f := m.findings[pack]; m.absence == nil && f.passes < known.passes && !time.Now().Before(f.retry) {
			next, known = pack, f
		}
	}
	return next, known
}

// after keeps the earlier figures if a pass has failed.
func (f finding) after(rows bench.Rows, err error) finding {
	f.discarded, f.failure = nil, err
	for _, row := range rows {
		f.discarded = append(f.discarded, row.Discarded...)
		if f.failure == nil {
			f.failure = row.Err
		}
	}
	if f.failure != nil {
		f.retry = time.Now().Add(retryAfter)
		return f
	}
	f.energy = &batch.Energy{Reading: rows[0].Cost, Features: rows[1].Cost, Network: rows[2].Cost}
	f.passes++
	return f
}

// update makes a change, and publishes the status that follows.
func (m *Monitor) update(measuring bool, change func()) {
	health := m.Health()
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	select {
	case <-m.statuses:
	default:
	}
	m.statuses <- m.status(measuring, health)
}
