package appliance

import (
	"image"
	"slices"
	"sync/atomic"

	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// Times, in ticks of one second. Nothing here reads a clock.
const (
	pageTime    = 10 // a page stays this long
	readingTime = 60 // or this long, if a key chose it
	noticeTime  = 15 // the notice about a stick that was pulled early
	stallTime   = 60 // a stick may be silent this long before the user is told
)

// A machine is the appliance's whole state. It is a value: an event makes a
// new one, so the painter can read an old one meanwhile.
type machine struct {
	idle   display.State // what shows while no stick is in
	sticks []stickState  // the latest to arrive or finish comes first

	step       int    // how often the screen has paged by itself
	chosen     *place // where the keys have led, until the screen takes over again
	keyboard   bool   // a key has been pressed
	pageLeft   int
	noticeLeft int

	// size is the screen's, on which the pages depend. Only the painter knows
	// it, so this one cell is shared by all copies of a machine.
	size *atomic.Pointer[image.Point]
}

// A stickState is one stick, from its insertion to its removal.
type stickState struct {
	id          string
	progress    display.Progress
	silentTicks int            // ticks since the stick's last event
	outcome     *Outcome       // nil while at work
	unsaved     *Outcome       // the results alone, from the end of scoring until there is an outcome
	run         display.Run    // derived from either
	scored      []*batch.Row   // one for each of the run's scans
	packs       []display.Pack // that scored them
}

func (v stickState) safeToRemove() bool { return v.outcome != nil && v.outcome.Unmounted }

// deriveRun lists the results, and joins each scan to its row and pack. The packs on the card may change later.
func (v *stickState) deriveRun(o *Outcome, installed int) {
	v.run, v.scored, v.packs = o.run(), nil, nil
	for i, row := range o.Rows {
		if !row.Refused {
			v.scored = append(v.scored, &o.Rows[i])
		}
	}
	for _, scan := range v.run.Scans {
		if !slices.Contains(v.packs, scan.Pack) {
			v.packs = append(v.packs, scan.Pack)
		}
	}
	v.run.NamePacks = max(installed, len(v.packs)) > 1
}

func describePack(p *modelpack.Pack) display.Pack {
	return display.Pack{
		Name: p.Name, Atlas: p.Atlas.Name, Reads: p.Reads(), Subjects: p.Cohort.Subjects,
		Target: p.Target, Preparation: wording.TrainingScans(p), Unproven: !p.Record.BeatsChance(),
		Accuracy: p.Record.BalancedAccuracy(), AUC: p.Record.AUC, Simulated: p.Cohort.Simulated,
	}
}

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
	m.sticks = slices.Clone(m.sticks)
	e.apply(&m)
	return m
}

func (m *machine) find(id string) int {
	return slices.IndexFunc(m.sticks, func(v stickState) bool { return v.id == id })
}

// showResults brings a stick to the front, with those results.
func (m *machine) showResults(i int, o *Outcome) {
	v := m.sticks[i]
	v.silentTicks = 0
	v.deriveRun(o, len(m.idle.Packs))
	m.sticks = slices.Delete(m.sticks, i, i+1)
	m.showFirst(v)
}

// showFirst adds a stick, and turns to its first page.
func (m *machine) showFirst(v stickState) {
	m.sticks = slices.Insert(m.sticks, 0, v)
	m.noticeLeft = 0
	m.turnTo(0)
}

// turnTo has the screen page by itself from a step.
func (m *machine) turnTo(step int) { m.step, m.chosen, m.pageLeft = step, nil, pageTime }
