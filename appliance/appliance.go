// Package appliance is the device's program: it scores what is on each stick,
// shows the results, and writes them back. Call Run, or RunOnce for one stick.
//
// Sticks, keys and a one-second tick become events. A machine, which does no
// I/O, turns the events into what the screen should show. Whatever can block
// has a goroutine of its own: one for each stick, and one for the screen.
package appliance

import (
	"context"
	"errors"
	"io"
	"log"
	"sync"
	"time"

	"github.com/boldbox/boldbox/appliance/keyboard"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

// Config joins the appliance to its parts. Only Packs and Sticks are required.
type Config struct {
	Site string
	// Packs are in order of preference. PackError says why any are missing.
	Packs     []*modelpack.Pack
	PackError error

	Sticks stick.Source
	Keys   <-chan keyboard.Key
	// OpenScreen is tried every second while there is no working screen.
	OpenScreen func() (Screen, error)

	// Meter measures each stick's run. MeterError says why there is none.
	Meter      Meter
	MeterError error

	// Log is told nothing that comes from a stick.
	Log *log.Logger
	// Done is called for each stick, once the screen has been told its outcome.
	Done func(Outcome)
}

// A Meter starts a measurement of energy, and returns the function that ends it.
type Meter func() (stop func() (sensors.Energy, error))

// unmountGrace is how long a stopping appliance waits for its sticks.
const unmountGrace = 5 * time.Second

// Run serves sticks until ctx ends.
func Run(ctx context.Context, c Config) {
	newLoop(c).run(ctx)
}

// RunOnce serves the first stick, and leaves its outcome on the screen. The
// error tells if there are no results, or they were not saved or not shown.
// Outcome.Run.SavedTo is the folder on the stick that holds ResultsFile.
func RunOnce(ctx context.Context, c Config) (Outcome, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var first *Outcome
	c.Done = func(o Outcome) {
		if first == nil {
			first = &o
		}
		stop()
	}
	l := newLoop(c)
	l.run(running)
	if first == nil {
		return Outcome{}, ctx.Err()
	}
	return *first, errors.Join(first.Err(), l.painter.failure)
}

type loop struct {
	Config
	painter painter
	events  chan event
	jobs    sync.WaitGroup
	cancels map[string]context.CancelFunc // by stick
}

func newLoop(c Config) *loop {
	if c.Log == nil {
		c.Log = log.New(io.Discard, "", 0)
	}
	return &loop{
		Config:  c,
		painter: painter{open: c.OpenScreen, log: c.Log},
		events:  make(chan event),
		cancels: map[string]context.CancelFunc{},
	}
}

func (l *loop) run(ctx context.Context) {
	m := newMachine(l.Config)
	l.painter.paint(m)
	defer l.painter.close()
	var sticks <-chan stick.Event
	if len(l.Packs) > 0 {
		sticks = stick.Watch(ctx, l.Sticks)
		l.Log.Printf("ready, kernel back end %s", kernel.Backend())
	}

	var (
		tick          = time.Tick(time.Second)
		painted       chan struct{} // nil while the painter is idle
		stale         bool          // the painter has not seen m
		news, showing []Outcome     // to announce after the next picture, and after this one
	)
	for ctx.Err() == nil {
		var e event
		select {
		case change := <-sticks:
			e = l.plug(ctx, change)
		case e = <-l.events:
		case key := <-l.Keys:
			e = pressed(key)
		case <-tick:
			e = ticked{}
		case <-painted:
			l.announce(showing)
			painted, showing = nil, nil
		case <-ctx.Done():
		}
		if done, ok := e.(finished); ok {
			news = append(news, done.outcome)
		}
		if e != nil {
			m, stale = m.after(e), true
		}
		if stale && painted == nil && ctx.Err() == nil {
			painted = l.painter.start(m)
			stale, showing, news = false, news, nil
		}
	}
	if painted != nil {
		<-painted
	}
	l.awaitJobs()
}

// plug starts the work on a stick that has arrived, or stops it on one that has gone.
func (l *loop) plug(ctx context.Context, change stick.Event) event {
	if change.Stick == nil {
		l.cancels[change.ID]()
		delete(l.cancels, change.ID)
		l.Log.Print("stick removed")
		return removed{change.ID}
	}
	ctx, l.cancels[change.ID] = context.WithCancel(ctx)
	j := &job{id: change.ID, stick: change.Stick, packs: l.Packs, meter: l.Meter, events: l.events}
	l.jobs.Go(func() { j.run(ctx) })
	l.Log.Print("stick inserted")
	return inserted{change.ID}
}

func (l *loop) announce(outcomes []Outcome) {
	for _, o := range outcomes {
		l.Log.Printf("stick done: %d scored, %d refused, saved %t, unmounted %t",
			len(o.Run.Scans), len(o.Run.Refused), o.Run.SavedTo != "", o.Unmounted)
		if l.Done != nil {
			l.Done(o)
		}
	}
}

func (l *loop) awaitJobs() {
	done := make(chan struct{})
	go func() {
		l.jobs.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(unmountGrace):
	}
}
