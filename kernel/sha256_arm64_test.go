//go:build !noasm

package kernel

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// QEMU's Cortex-A72 has the SHA instructions that the Pi's lacks.
func TestSumSHA256InLanes(t *testing.T) {
	if checkedSHATables() == nil {
		t.Fatal("the lanes failed their start-up check")
	}
	defer func(had bool) { cpu.ARM64.HasSHA2 = had }(cpu.ARM64.HasSHA2)
	cpu.ARM64.HasSHA2 = false
	checkSHA256(t)
}
