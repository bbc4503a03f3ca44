package soc

import (
	"sync"
	"time"
)

// watchEvery is well inside the two seconds after which Linux clears the sticky flags.
const watchEvery = 250 * time.Millisecond

// Watch keeps reading the health. Its stop returns every flag that has held
// meanwhile, however briefly, and may be called more than once.
func Watch(read func() Health) (stop func() Flags) {
	var (
		flags   Flags
		watcher sync.WaitGroup
	)
	last, stopped := read(), make(chan struct{})
	watcher.Go(func() {
		for watching := true; watching; {
			select {
			case <-stopped:
				watching = false
			case <-time.After(watchEvery):
			}
			now := read()
			flags, last = flags|now.Since(last), now
		}
	})
	return sync.OnceValue(func() Flags {
		close(stopped)
		watcher.Wait()
		return flags
	})
}
