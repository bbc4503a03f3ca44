//go:build linux && !arm64

package kernel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// The emulated processor is the Pi 4's, and so faults on SDOT as that does.
func TestOnCortexA72(t *testing.T) {
	qemu, binary := need.Tool(t, "qemu-aarch64"), filepath.Join(t.TempDir(), "kernel.test")
	build := exec.CommandContext(t.Context(), need.Tool(t, "go"), "test", "-c", "-o", binary)
	build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.CommandContext(t.Context(), qemu, "-cpu", "cortex-a72", binary, "-test.v")
	run.Env = append(os.Environ(), "BOLDBOX_KERNEL=")
	if output, err := run.CombinedOutput(); err != nil || !strings.Contains(string(output), "chose neon") {
		t.Fatalf("want a pass on NEON, got %v\n%s", err, output)
	}
}
