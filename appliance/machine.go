package appliance

import (
	"image"
	"slices"
	"sync/atomic"

	"github.com/boldbox/boldbox/appliance/keyboard"
	"github.com/boldbox/boldbox/appliance/training"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/version"
)

// Times, in ticks of one second. Nothing here reads a clock.
const (
	pageTime    = 10 // a page stays this long
	readingTime = 60 // or this long, if a key chose it
	noticeTime  = 15 // the notice about a stick that was pulled early
	stallTime   = 60 // a stick may be silent this long before the user is told
)

// A machine is all that the appliance knows. It is a value: an event makes a
// new one, so the painter can read an old one meanwhile.
type machine struct {
	idle   display.State // what shows while no stick is in
	visits []visit       // the latest to arrive or finish comes first

	step       int    // how often the screen has paged by itself
	chosen     *place // where the keys have led, until the screen takes over again
	keyboard   bool   // a key has been pressed
	pageLeft   int
	noticeLeft int

	// size is the screen's, on which the pages depend. Only the painter knows
	// it, so this one cell is shared by all copies of a machine.
	size *atomic.Pointer[image.Point]
}

// A visit is one stick, from its insertion to its removal.
type visit struct {
	id       string
	progress display.Progress
	silence  int            // ticks since the stick's last event
	shared   bool           // another stick was at work at the same time
	outcome  *Outcome       // nil while at work
	scored   []*batch.Row   // one for each of the outcome's scans
	packs    []display.Pack // that scored them
}

func (v visit) safeToRemove() bool { return v.outcome != nil && v.outcome.Unmounted }

func newMachine(c Config) machine {
	m := machine{idle: display.State{Site: c.Site, Version: version.String()}, size: new(atomic.Pointer[image.Point])}
	m.size.Store(new(image.Pt(800, 480)))
	packsChanged{c.Packs}.apply(&m)
	if len(c.Packs) == 0 {
		m.idle.Fault = noPackFault(c.PackError)
	}
	return m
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
	m.noticeLeft = 0
	m.turnTo(0)
}

// turnTo has the screen page by itself from a step.
func (m *machine) turnTo(step int) { m.step, m.chosen, m.pageLeft = step, nil, pageTime }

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
		// The sensor sees the whole board, so both runs.
		v.outcome.Run.Joules = 0
	}
	v.creditPacks(len(m.idle.Packs))
	m.visits = slices.Delete(m.visits, i, i+1)
	m.bringForward(v)
}

// creditPacks joins each scan to its row and pack. The packs on the card may change later.
func (v *visit) creditPacks(installed int) {
	run := &v.outcome.Run
	run.Scans, v.scored, v.packs = slices.Clone(run.Scans), nil, nil
	for i, row := range v.outcome.Rows {
		if row.Refused {
			continue
		}
		pack := describePack(row.Pack)
		run.Scans[len(v.scored)].Pack = pack
		v.scored = append(v.scored, &v.outcome.Rows[i])
		if !slices.Contains(v.packs, pack) {
			v.packs = append(v.packs, pack)
		}
	}
	run.NamePacks = max(installed, len(v.packs)) > 1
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
	m.turnTo(0)
}

// sensorStatus tells how the measuring of energy goes.
type sensorStatus struct{ display.Status }

func (e sensorStatus) apply(m *machine) { m.idle.Sensor = e.Status }

// federationStatus tells how the uplink and the training go.
type federationStatus struct{ training.View }

func (e federationStatus) apply(m *machine) { m.idle.Uplink, m.idle.Training = e.Uplink, e.Training }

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
		m.turnTo(m.step + 1)
	}
}

type pressed keyboard.Key

func (e pressed) apply(m *machine) {
	m.noticeLeft = 0
	b, key := newBook(m.states(), *m.size.Load()), keyboard.Key(e)
	at := m.place(b)
	// The first arrow only shows the selection.
	reveals := m.chosen == nil && !at.open && key == keyboard.Down && b[at.state][at.page].Scans > 0
	if !reveals {
		at = b.press(at, key)
	}
	m.chosen, m.keyboard, m.pageLeft = &at, true, readingTime
}
