package stick

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// loopStick returns a block device with an empty ext4 file system.
func loopStick(t *testing.T, losetupFlags ...string) string {
	t.Helper()
	image := filepath.Join(t.TempDir(), "stick.img")
	if output, err := exec.Command(need.Tool(t, "mkfs.ext4"), image, "8M").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	output, err := exec.Command("losetup", append(losetupFlags, "--find", "--show", image)...).Output()
	if err != nil {
		t.Skipf("needs root and a loop device: %v", err)
	}
	device := strings.TrimSpace(string(output))
	t.Cleanup(func() {
		if err := exec.Command("losetup", "--detach", device).Run(); err != nil {
			t.Error(err)
		}
	})
	return device
}

func TestMountIsGuardedAndReadOnlyUntilAsked(t *testing.T) {
	for name, c := range map[string]struct {
		losetupFlags []string
		wantErr      error
	}{
		"writable":        {},
		"write-protected": {[]string{"--read-only"}, unix.EROFS},
	} {
		t.Run(name, func(t *testing.T) {
			mounts := t.TempDir()
			volume, err := mountDevice(loopStick(t, c.losetupFlags...), mounts)
			if errors.Is(err, unix.EPERM) {
				t.Skipf("needs the right to mount: %v", err)
			} else if err != nil {
				t.Fatal(err)
			}
			if err := volume.Root.Mkdir("early", 0o700); !errors.Is(err, unix.EROFS) {
				t.Errorf("writing before AllowWrites: %v", err)
			}
			if err := errors.Join(volume.AllowWrites(), volume.Root.Mkdir("late", 0o700)); !errors.Is(err, c.wantErr) {
				t.Errorf("writing after AllowWrites: %v, want %v", err, c.wantErr)
			}
			const guards = unix.ST_NOSUID | unix.ST_NODEV | unix.ST_NOEXEC
			var stat unix.Statfs_t
			if err := unix.Statfs(volume.Root.Name(), &stat); err != nil || stat.Flags&guards != guards {
				t.Errorf("mount flags are %#x: %v", stat.Flags, err)
			}
			if err := volume.Close(); err != nil {
				t.Error(err)
			}
			if left, err := os.ReadDir(mounts); err != nil || len(left) > 0 {
				t.Errorf("Close left %v: %v", left, err)
			}
		})
	}
}
