package trainer

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

const (
	// manyFeatures is a number of values, 256 MiB of them, beside which all else is small.
	manyFeatures = 64 << 20
	// tightGarbage is a percentage of the live heap. Go's default of 100 would double the peak.
	// The heap is nearly all numbers, which cost the collector nothing to mark.
	tightGarbage = 4
)

// collector shares the one setting of the garbage collector between concurrent calls.
var collector struct {
	sync.Mutex
	users, usual int
}

// roomForFeatures returns a row for each member. If that is much memory, garbage
// is collected more often until release is called.
func roomForFeatures(c *cohort.Cohort) (room kernel.Matrix, release func()) {
	rows, edges := len(c.Members), connectome.Edges(len(c.Atlas.Regions))
	if rows*edges < manyFeatures {
		return kernel.NewMatrix(rows, edges, nil), func() {}
	}
	restore := collectOften()
	debug.FreeOSMemory() // what loading left is in pieces too small to be used for the rows
	return kernel.NewMatrix(rows, edges, nil), func() {
		runtime.GC() // or what the caller does next would come on top of the rows
		restore()
	}
}

func collectOften() (restore func()) {
	collector.Lock()
	defer collector.Unlock()
	if collector.users++; collector.users == 1 {
		collector.usual = debug.SetGCPercent(tightGarbage)
	}
	return func() {
		collector.Lock()
		defer collector.Unlock()
		if collector.users--; collector.users == 0 {
			debug.SetGCPercent(collector.usual)
		}
	}
}
