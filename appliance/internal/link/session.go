package link

import (
	"context"
	"runtime/debug"
)

// A restarter runs one session after another. A session keeps a reference to the
// scans that it last used, so it must end before their memory can be freed. It needs a buffer of one.
type restarter chan struct{}

// restart ends the current session, or else the next. It never waits.
func (r restarter) restart() {
	select {
	case r <- struct{}{}:
	default:
	}
}

// run calls session again after each restart, until ctx ends.
func (r restarter) run(ctx context.Context, session func(context.Context)) {
	for ctx.Err() == nil {
		current, end := context.WithCancel(ctx)
		go func() {
			defer end()
			select {
			case <-r:
			case <-current.Done():
			}
		}()
		session(current)
		<-current.Done()
		debug.FreeOSMemory()
	}
}
