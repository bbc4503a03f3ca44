package trainer

import (
	"runtime/debug"
	"testing"
)

func TestTheCollectorIsRestoredByTheLastOfOverlappingCalls(t *testing.T) {
	const usual = 137
	defer debug.SetGCPercent(debug.SetGCPercent(usual))
	first, second := collectOften(), collectOften()
	first()
	if got := debug.SetGCPercent(tightGarbage); got != tightGarbage {
		t.Errorf("the setting is %d while a call remains", got)
	}
	second()
	if got := debug.SetGCPercent(usual); got != usual {
		t.Errorf("the setting is %d afterwards", got)
	}
}
