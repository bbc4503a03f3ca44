// Package parallel spreads a loop over all cores. Call [For] or [Chunks].
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// workers is fixed at start-up, because callers size their buffers by it.
var workers = runtime.GOMAXPROCS(0)

// Workers returns how many goroutines For may use.
func Workers() int { return workers }

// For calls work once for each index below n, on all cores, and returns
// when every call has. Calls that run at the same time have different values
// of worker, all below Workers, so it can pick a scratch buffer.
func For(n int, work func(worker, index int)) {
	var (
		next  atomic.Int64
		group sync.WaitGroup
	)
	drain := func(worker int) {
		for index := int(next.Add(1)) - 1; index < n; index = int(next.Add(1)) - 1 {
			work(worker, index)
		}
	}
	for worker := 1; worker < min(n, workers); worker++ {
		group.Go(func() { drain(worker) })
	}
	drain(0)
	group.Wait()
}

// Do calls each function, at the same time if there are cores for it.
func Do(jobs ...func()) {
	For(len(jobs), func(_, i int) { jobs[i]() })
}

// Chunks is For over the indexes below total, in runs of size. Only the
// last may be shorter.
func Chunks(total, size int, work func(worker, from, to int)) {
	For((total+size-1)/size, func(worker, chunk int) {
		work(worker, chunk*size, min(total, (chunk+1)*size))
	})
}
