package appliance

import (
	"slices"

	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
)

// An event is something that happened. One about a stick that has gone is ignored.
type event interface{ apply(*machine) }

type inserted struct{ id string }

func (e inserted) apply(m *machine) {
	m.showFirst(stickState{id: e.id, progress: display.Progress{Step: stepOpening}})
}

type progressed struct {
	id       string
	progress display.Progress
}

func (e progressed) apply(m *machine) {
	if i := m.find(e.id); i >= 0 {
		m.sticks[i].progress, m.sticks[i].silentTicks = e.progress, 0
	}
}

// scored brings a stick's results, while the work on it goes on.
type scored struct {
	id      string
	outcome Outcome
}

func (e scored) apply(m *machine) {
	if i := m.find(e.id); i >= 0 {
		m.sticks[i].unsaved = &e.outcome
		m.showResults(i, &e.outcome)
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
	// Someone who is already reading the results keeps their place.
	chosen, reading := m.chosen, i == 0 && m.sticks[i].unsaved != nil && m.chosen != nil
	m.sticks[i].outcome, m.sticks[i].unsaved = &e.outcome, nil
	if m.showResults(i, &e.outcome); reading {
		m.chosen, m.pageLeft = chosen, readingTime
	}
}

type removed struct{ id string }

func (e removed) apply(m *machine) {
	i := m.find(e.id)
	if i < 0 {
		return
	}
	// A pull can make the saving fail just before it is noticed as a pull.
	if v := m.sticks[i]; v.outcome == nil || v.outcome.saveErr != nil && v.silentTicks < 2 {
		m.noticeLeft = noticeTime
	}
	m.sticks = slices.Delete(m.sticks, i, i+1)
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

// cardStatus tells whether the card can keep packs and the log.
type cardStatus struct{ display.Status }

func (e cardStatus) apply(m *machine) { m.idle.Card = e.Status }

type ticked struct{}

func (ticked) apply(m *machine) {
	m.noticeLeft = max(0, m.noticeLeft-1)
	for i := range m.sticks {
		m.sticks[i].silentTicks++
	}
	if m.pageLeft--; m.pageLeft <= 0 {
		m.turnTo(m.step + 1)
	}
}

type pressed keyboard.Key

func (e pressed) apply(m *machine) {
	m.noticeLeft = 0
	pg, key := newPager(m.states(), *m.size.Load()), keyboard.Key(e)
	at := m.place(pg)
	// The first arrow only shows the selection.
	reveals := m.chosen == nil && !at.open && key == keyboard.Down && pg[at.state][at.page].Scans > 0
	if !reveals {
		at = pg.press(at, key)
	}
	m.chosen, m.keyboard, m.pageLeft = &at, true, readingTime
}
