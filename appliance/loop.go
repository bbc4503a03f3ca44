package appliance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/maintenance"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
)

// unmountGrace is how long a stopping appliance waits for its sticks.
const unmountGrace = 5 * time.Second

// A loop turns what happens into events, and hands each new machine to the painter.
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
	if c.Heartbeat == nil {
		c.Heartbeat = func() {}
	}
	if c.Busy == nil {
		c.Busy = new(busy.Gate)
	}
	if c.Store == nil {
		c.Store = packstore.Open(nil, c.Packs)
	}
	c.Packs = c.Store.Packs()
	c.Maintenance = slices.Concat([]maintenance.Task{maintenance.InstallPacks(c.Store, c.Log)}, c.Maintenance)
	return &loop{
		Config:  c,
		painter: newPainter(c),
		events:  make(chan event),
		cancels: map[string]context.CancelFunc{},
	}
}

func (l *loop) run(ctx context.Context) {
	m := newMachine(l.Config)
	l.painter.paint(m)
	defer l.painter.close()
	sticks := stick.Watch(ctx, l.Sticks)
	l.Log.Printf("ready, packs %s, kernel back end %s", packIDs(l.Packs), kernel.Backend())

	var (
		tick             = time.Tick(time.Second)
		painted          chan struct{} // nil while the painter is idle
		stale            bool          // the painter has not seen m
		pending, showing []Outcome     // to report after the next picture, and after this one
	)
	var federation <-chan training.View
	if l.Training != nil {
		federation = l.Training.Views()
	}
	for ctx.Err() == nil {
		var e event
		select {
		case change := <-sticks:
			e = l.plug(ctx, change)
		case e = <-l.events:
		case <-l.Store.Changed():
			e = packsChanged{l.Store.Packs()}
		case status := <-l.Card:
			e = cardStatus{status}
		case status := <-l.Sensor:
			e = sensorStatus{status}
		case view := <-federation:
			e = federationStatus{view}
		case key := <-l.Keys:
			e = pressed(key)
		case <-tick:
			e = ticked{}
		case <-painted:
			l.Heartbeat()
			l.report(showing)
			painted, showing = nil, nil
		case <-ctx.Done():
		}
		if done, ok := e.(finished); ok {
			pending = append(pending, done.outcome)
			l.painter.wakeUp()
		} else if _, ok := e.(scored); ok {
			l.painter.wakeUp()
		}
		if e != nil {
			m, stale = m.after(e), true
		}
		if stale && painted == nil && ctx.Err() == nil {
			painted = l.painter.start(m)
			stale, showing, pending = false, pending, nil
		}
	}
	if painted != nil {
		<-painted
	}
	l.awaitJobs()
	for id := range l.cancels {
		crashMarks(l.CrashMarks).clear(id)
	}
}

func packIDs(packs []*modelpack.Pack) string {
	ids := make([]string, len(packs))
	for i, pack := range packs {
		ids[i] = pack.ID()
	}
	return cmp.Or(strings.Join(ids, " "), "none")
}

// plug starts the work on a stick that has arrived, or stops it on one that has gone.
func (l *loop) plug(ctx context.Context, change stick.Event) event {
	if change.Stick == nil {
		l.cancels[change.ID]()
		delete(l.cancels, change.ID)
		crashMarks(l.CrashMarks).clear(change.ID)
		l.Log.Print("stick removed")
		return removed{change.ID}
	}
	ctx, l.cancels[change.ID] = context.WithCancel(ctx)
	context.AfterFunc(ctx, l.Busy.Hold())
	l.Log.Print("stick inserted")
	j := &job{Config: &l.Config, id: change.ID, stick: change.Stick, events: l.events}
	if crashMarks(l.CrashMarks).mark(change.ID) {
		l.Log.Print("stick left alone: it was in when the program stopped")
		l.jobs.Go(func() { j.send(ctx, finished{j.id, Outcome{crashed: true, Unmounted: true}}) })
	} else {
		l.jobs.Go(func() { j.run(ctx) })
	}
	return inserted{change.ID}
}

func (l *loop) report(outcomes []Outcome) {
	for _, o := range outcomes {
		scored, refused := o.Counts()
		line := fmt.Sprintf("stick done: %d scored, %d refused, saved %t, unmounted %t", scored, refused, o.SavedTo != "", o.Unmounted)
		if l.PeakMemory != nil {
			line += fmt.Sprintf(", peak memory %d MiB", l.PeakMemory()>>20)
		}
		l.Log.Print(line)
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
