// Package energy manages the appliance's power sensor, and measures what a typical
// time series costs with each pack while nothing else runs. Call [New], and run
// [Monitor.Run] in the background. [Scans] measures the scans of a stick.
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
	probeEvery = 2 * time.Second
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

	mu           sync.Mutex
	meter        *sensors.Meter
	sensorErr    error // why the sensor does not answer
	runErr       error // why the latest stick's run has no figure
	measurements map[*modelpack.Pack]measurement
}

// A measurement is one pack's figures so far.
type measurement struct {
	energy    *batch.Energy
	passes    int // through plans
	discarded sensors.Discards
	failure   error // of the latest pass
	retry     time.Time
}

// New looks for the sensor once.
func New(c Config) *Monitor {
	m := &Monitor{Config: c, statuses: make(chan display.Status, 1), measurements: map[*modelpack.Pack]measurement{}}
	m.probe()
	return m
}

// Statuses tells of the sensor's condition. It holds only the latest.
func (m *Monitor) Statuses() <-chan display.Status { return m.statuses }

// Run measures the packs whenever the gate is free, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(probeEvery): // which also lets the board settle after other work
			m.Gate.WhenIdle(ctx, m.step)
		case <-ctx.Done():
		}
	}
}

// Scan returns what a typical time series costs with a pack, or nil if that is not known yet.
func (m *Monitor) Scan(pack *modelpack.Pack) *batch.Energy {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.measurements[pack].energy
}

// Meter returns the sensor, or nil if none answers.
func (m *Monitor) Meter() *sensors.Meter {
	meter, _ := m.sensor()
	return meter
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
			if m.runErr = nil; err != nil && !errors.Is(err, sensors.ErrTooShort) {
				m.runErr = err
				m.Log.Print("energy of a run not measured: ", err)
			}
		})
		return energy, err
	}
}

// WithMeter calls use with the meter set to a plan, or with nil and the reason why
// there is none. Other callers must hold the gate.
func (m *Monitor) WithMeter(plan sensors.Plan, use func(*sensors.Meter, error)) {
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
	if m.sensorErr != nil {
		return nil, m.sensorErr
	}
	return m.meter, nil
}

// probe checks whether the sensor answers, and forgets the figures of one that does not.
func (m *Monitor) probe() {
	meter, err := m.meter, error(nil)
	if meter == nil {
		meter, err = m.Open()
	} else if _, failure := meter.Start().Stop(); errors.Is(failure, sensors.ErrNoChip) {
		err = failure
	}
	m.update(false, func() {
		if err != nil && m.sensorErr == nil {
			m.Log.Print("energy is not measured: ", err)
		}
		m.meter, m.sensorErr = meter, err
		packs := m.Packs()
		maps.DeleteFunc(m.measurements, func(pack *modelpack.Pack, _ measurement) bool { return err != nil || !slices.Contains(packs, pack) })
		if err != nil {
			m.runErr = nil
		}
	})
}

// step makes one pass over the pack that has had the fewest.
func (m *Monitor) step(ctx context.Context) {
	m.probe()
	pack, known := m.due()
	if pack == nil {
		return
	}
	m.update(true, func() {})
	var rows bench.Rows
	var err error
	m.WithMeter(plans[known.passes], func(meter *sensors.Meter, _ error) { rows, err = bench.Stages(ctx, pack, meter) })
	m.update(false, func() {
		if ctx.Err() != nil {
			return
		}
		found := known.after(rows, err)
		m.measurements[pack] = found
		if found.failure != nil {
			m.Log.Printf("energy not measured for pack %s: %v", pack.ID(), found.failure)
		} else {
			m.Log.Printf("energy measured for pack %s: %s a scan, %d windows discarded", pack.ID(), found.energy.Stages()[0].Total, len(found.discarded))
		}
	})
}

func (m *Monitor) due() (next *modelpack.Pack, known measurement) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known.passes = len(plans)
	for _, pack := range m.Packs() {
		if f := m.measurements[pack]; m.sensorErr == nil && f.passes < known.passes && !time.Now().Before(f.retry) {
			next, known = pack, f
		}
	}
	return next, known
}

// after keeps the earlier figures if a pass has failed.
func (f measurement) after(rows bench.Rows, err error) measurement {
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
