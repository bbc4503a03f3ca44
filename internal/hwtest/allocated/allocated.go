// Package allocated lets a test bound the memory that a reader takes.
package allocated

import (
	"runtime"
	"testing"
)

// AtMost fails the test if do allocates more bytes than the limit, garbage
// included. No other test may run meanwhile.
func AtMost(tb testing.TB, limit uint64, do func()) {
	tb.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > limit {
		tb.Errorf("allocated %d MiB, and the limit is %d", used>>20, limit>>20)
	}
}
