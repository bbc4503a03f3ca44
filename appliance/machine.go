package appliance

import (
	"errors"
	"slices"

	"github.com/boldbox/boldbox/appliance/keyboard"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/version"
	"github.com/boldbox/boldbox/sensors"
)

// Times, in ticks of one second. Nothing here reads a clock.
const (
	pageTime    = 8  // a page stays this long
	readingTime = 60 // or this long, if a key chose it
	noticeTime  = 15 // the notice about a stick that was pulled early
	stallTime   = 60 // a stick may be silent this long before the user is told
)

// A machine is all that the appliance knows. It is a value: an event makes a
// new one, so the painter can read an old one meanwhile.
type machine struct {
	idle   display.State // what shows while no stick is in
	visits []visit       // the latest to arrive or finish comes first

	page       int // through all visits in turn; it wraps, in both directions
	pageLeft   int
	noticeLeft int
}

// A visit is one stick, from its insertion to its removal.
type visit struct {
	id       string
	progress display.Progress
	silence  int      // ticks since the stick's last event
	shared   bool     // another stick was at work at the same time
	outcome  *Outcome // nil while at work
}

func (v visit) safeToRemove() bool { return v.outcome != nil && v.outcome.Unmounted }

func newMachine(c Config) machine {
	m := machine{idle: display.State{Site: c.Site, Version: version.String()}}
	packsChanged{c.Packs}.apply(&m)
	if len(c.Packs) == 0 {
		m.idle.Fault = noPackFault(c.PackError)
	}
	if c.Meter != nil || c.MeterError != nil {
		m.idle.Sensor = sensorStatus(c.MeterError)
	}
	return m
}

func sensorStatus(err error) display.Status {
	switch {
	case err == nil, errors.Is(err, sensors.ErrTooShort):
		return display.Status{Health: display.Healthy, Text: "INA219"}
	case errors.Is(err, sensors.ErrNoBus):
		return display.Status{Health: display.Absent, Text: sensors.ErrNoBus.Error()}
	case errors.Is(err, sensors.ErrNoChip):
		return display.Status{Health: display.Absent, Text: sensors.ErrNoChip.Error()}
	}
	return display.Status{Health: display.Failing, Text: err.Error()}
}

// after returns the machine as an event leaves it.
func (m machine) after(e event) machine {
	m.visits = slices.Clone(m.visits)
	e.apply(&m)
	return m
}

func (m *machine) find(id string) int {
	return slices.IndexFunc(m.visits, func(v visit) bool { return v.id == id })
}

// bringForward adds a visit, and turns to its first page.
func (m *machine) bringForward(v visit) {
	m.visits = slices.Insert(m.visits, 0, v)
	m.page, m.pageLeft, m.noticeLeft = 0, pageTime, 0
}

// An event is something that happened. One about a stick that has gone is ignored.
type event interface{ apply(*machine) }

type inserted struct{ id string }

func (e inserted) apply(m *machine) {
	arrival := visit{id: e.id, progress: display.Progress{Step: stepOpening}}
	for i := range m.visits {
		if m.visits[i].outcome == nil {
			m.visits[i].shared, arrival.shared = true, true
		}
	}
	m.bringForward(arrival)
}

type progressed struct {
	id       string
	progress display.Progress
}

func (e progressed) apply(m *machine) {
	if i := m.find(e.id); i >= 0 {
		m.visits[i].progress, m.visits[i].silence = e.progress, 0
	}
}

type finished struct {
	id      string
	outcome Outcome
}

func (e finished) apply(m *machine) {
	i := m.find(e.id)
	if i < 0 {
		return
	}
	v := m.visits[i]
	v.outcome, v.silence = &e.outcome, 0
	if v.shared {
		v.outcome.Run.Joules = 0 // the sensor sees the whole board, so both runs
	}
	m.visits = slices.Delete(m.visits, i, i+1)
	m.bringForward(v)
}

type removed struct{ id string }

func (e removed) apply(m *machine) {
	i := m.find(e.id)
	if i < 0 {
		return
	}
	// A pull can make the saving fail just before it is noticed as a pull.
	if v := m.visits[i]; v.outcome == nil || v.outcome.Run.NotSaved != "" && v.silence < 2 {
		m.noticeLeft = noticeTime
	}
	m.visits = slices.Delete(m.visits, i, i+1)
	m.page, m.pageLeft = 0, pageTime
}

// metered tells how the latest measurement of energy went.
type metered struct{ failure error }

func (e metered) apply(m *machine) { m.idle.Sensor = sensorStatus(e.failure) }

// packsChanged tells which packs will score the next stick.
type packsChanged struct{ packs []*modelpack.Pack }

func (e packsChanged) apply(m *machine) {
	m.idle.Screen, m.idle.Fault, m.idle.Packs = display.Ready, display.Fault{}, nil
	for _, p := range e.packs {
		m.idle.Packs = append(m.idle.Packs, describePack(p))
	}
	if len(e.packs) == 0 {
		m.idle = faulted(m.idle, noPackFault(nil))
	}
}

func describePack(p *modelpack.Pack) display.Pack {
	return display.Pack{
		Name: p.Name, Atlas: p.Atlas.Name, Subjects: p.Cohort.Subjects,
		Accuracy: p.Record.Accuracy, AUC: p.Record.AUC, Simulated: p.Cohort.Simulated,
	}
}

// cardStatus tells whether the card can keep packs and the log.
type cardStatus struct{ display.Status }

func (e cardStatus) apply(m *machine) { m.idle.Card = e.Status }

type ticked struct{}

func (ticked) apply(m *machine) {
	m.noticeLeft = max(0, m.noticeLeft-1)
	for i := range m.visits {
		m.visits[i].silence++
	}
	if m.pageLeft--; m.pageLeft <= 0 {
		m.page, m.pageLeft = m.page+1, pageTime
	}
}

type pressed keyboard.Key

func (e pressed) apply(m *machine) {
	switch keyboard.Key(e) {
	case keyboard.Down, keyboard.Right, keyboard.Enter:
		m.page++
	case keyboard.Up, keyboard.Left:
		m.page--
	case keyboard.Home, keyboard.Back:
		m.page = 0
	case keyboard.End:
		m.page = -1
	}
	m.pageLeft, m.noticeLeft = readingTime, 0
}
