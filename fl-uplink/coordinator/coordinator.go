// Package coordinator runs a federation: it enrols sites, gathers their secure
// sums into a model, and rolls out packs and firmware.
//
// Call [Open] on a state folder, then [Coordinator.Serve]. [Coordinator.Start]
// begins a run and [Coordinator.Snapshot] shows everything. The folder's
// [Registry] can also be used without a coordinator, or beside one.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/modelpack"
)

// Options adjust a coordinator. A zero duration takes its default.
type Options struct {
	// Sign gives a finished run's pack its serial, and returns it signed.
	Sign func(*modelpack.Pack) ([]byte, error)
	// Decode opens a run's pack or a pushed one, so that a snapshot can say whether
	// it is simulated. Without it, a pushed pack is judged by its atlas's name.
	Decode func(file []byte) (*modelpack.Pack, error)

	// Grace is the least that a phase waits for the rest once it has a quorum: a minute.
	// It waits twice as long as the others took, if that is longer.
	Grace time.Duration
	// Deadline ends a phase whatever has happened: an hour.
	Deadline time.Duration
	// Heartbeat is the longest that a request is held unanswered: 20 s. A site
	// that has not polled for three of them is offline.
	Heartbeat time.Duration
	// Retry is the first pause after a failed step: a second. It grows to 60 times that.
	Retry time.Duration

	// Received, if set, sees the body of every request, from several goroutines at once.
	Received func(site, path string, body []byte)
}

// ErrBusy reports that another coordinator holds the state folder.
var ErrBusy = errors.New("another coordinator is running on this state folder")

// A Coordinator is safe for concurrent use.
type Coordinator struct {
	*Registry
	options Options
	folder  *flock.Flock
	sumSlot chan struct{} // one sum at a time

	security  securityLog
	simulated sync.Map // whether a pack is, by its id

	lock          sync.Mutex
	changed       chan struct{} // closed and replaced at every change below
	stateJSON     []byte        // the file that state was read from
	state         *registryState
	current       []uplink.Release
	sites         map[string]*site
	savedSites    []byte
	conns         map[net.Conn]*site
	sum           *sum
	waiting       string // why the next sum has not begun
	runs          []*run
	problems      map[string]string
	lastRejection time.Time
}

// Open takes hold of a state folder, and makes it if there is none.
func Open(dir string, o Options) (*Coordinator, error) {
	registry, err := OpenRegistry(dir)
	if err != nil {
		return nil, err
	}
	o.Grace, o.Deadline = cmp.Or(o.Grace, time.Minute), cmp.Or(o.Deadline, time.Hour)
	o.Heartbeat, o.Retry = cmp.Or(o.Heartbeat, 20*time.Second), cmp.Or(o.Retry, time.Second)
	c := &Coordinator{
		Registry: registry, options: o, folder: flock.New(registry.path("coordinator.lock")), sumSlot: make(chan struct{}, 1),
		changed: make(chan struct{}), sites: map[string]*site{}, conns: map[net.Conn]*site{}, problems: map[string]string{},
	}
	if held, err := c.folder.TryLock(); !held {
		return nil, fmt.Errorf("%s: %w", dir, cmp.Or(err, ErrBusy))
	}
	if err := errors.Join(c.loadSites(), c.refresh(), c.loadRuns(), os.RemoveAll(c.path(spool)), os.Mkdir(c.path(spool), 0o700)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close lets go of the state folder. Call it once Serve has returned.
func (c *Coordinator) Close() error { return c.folder.Close() }

// edit makes a change under the lock, and wakes all who wait.
func (c *Coordinator) edit(change func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	change()
	c.wake()
}

func (c *Coordinator) wake() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// until calls done under the lock after every change. It returns false if ctx ends first.
func (c *Coordinator) until(ctx context.Context, done func() bool) bool {
	for {
		c.lock.Lock()
		finished, changed := done(), c.changed
		c.lock.Unlock()
		if finished {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// within is until with a time limit.
func (c *Coordinator) within(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return c.until(ctx, done)
}
