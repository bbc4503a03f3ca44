// Package busy keeps work that needs a quiet board apart from all other work.
// Call [Gate.Hold] or [Gate.Work] around ordinary work, and [Gate.WhenIdle] for the rest.
package busy

import (
	"context"
	"sync"
	"time"
)

// A Gate knows whether the appliance is busy. The zero value is idle.
type Gate struct {
	mu      sync.Mutex
	holders int
	idle    context.Context // ends at the next Hold; nil until someone asks
	endIdle context.CancelFunc
	freed   chan struct{} // closes when the last holder releases it

	working, begun int // calls of Work: not yet released, and in all

	drawn        time.Duration
	drawingSince time.Time // zero unless a picture is being drawn
}

// Hold marks the appliance as busy until release is called. It never waits.
func (g *Gate) Hold() (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders++; g.holders == 1 {
		g.freed = make(chan struct{})
	}
	if g.idle != nil {
		g.endIdle()
		g.idle = nil
	}
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.holders--; g.holders == 0 {
			close(g.freed)
		}
	})
}

// Work is Hold for work that draws power. The sensor sees the whole board, so a
// measurement counts only while alone is true: no other Work has overlapped this one.
func (g *Gate) Work() (alone func() bool, release func()) {
	releaseHold := g.Hold()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.working, g.begun = g.working+1, g.begun+1
	first, ordinal := g.working == 1, g.begun
	alone = func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return first && g.begun == ordinal
	}
	return alone, sync.OnceFunc(func() {
		defer releaseHold()
		g.mu.Lock()
		defer g.mu.Unlock()
		g.working--
	})
}

// Draw is for drawing the screen, which goes on beside all work. One goroutine at a time may call it.
func (g *Gate) Draw() (done func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.drawingSince = time.Now()
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.drawn, g.drawingSince = g.drawn+time.Since(g.drawingSince), time.Time{}
	}
}

// Drawn returns all the time that drawing has taken up to now.
func (g *Gate) Drawn() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.drawingSince.IsZero() {
		return g.drawn
	}
	return g.drawn + time.Since(g.drawingSince)
}

// Idle reports whether nobody holds the gate.
func (g *Gate) Idle() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.holders == 0
}

// WhenIdle waits until nobody holds the gate, and calls work with a context that
// ends as soon as somebody does. If ctx ends first, work is not called.
func (g *Gate) WhenIdle(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		idle, freed := g.state()
		if idle != nil {
			quiet, cancel := context.WithCancel(idle)
			stop := context.AfterFunc(ctx, cancel)
			work(quiet)
			stop()
			cancel()
			return
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
}

func (g *Gate) state() (idle context.Context, freed <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders == 0 && g.idle == nil {
		g.idle, g.endIdle = context.WithCancel(context.Background())
	}
	return g.idle, g.freed
}
