package stick

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// fakeMachine has the parts of sysfs and /dev that USB reads. It booted from 8:2.
type fakeMachine struct {
	*USB
	t *testing.T
}

func newFakeMachine(t *testing.T) fakeMachine {
	return fakeMachine{&USB{sys: t.TempDir(), dev: t.TempDir(), mounts: t.TempDir(), rootDevice: "8:2"}, t}
}

func (m fakeMachine) write(path, content string) {
	m.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		m.t.Fatal(err)
	}
}

func (m fakeMachine) add(name, bus string, attributes map[string]string) {
	m.t.Helper()
	device := filepath.Join(m.sys, "devices", bus, name)
	for attribute, value := range attributes {
		m.write(filepath.Join(device, attribute), value+"\n")
	}
	// Made now, so that a late wake creates nothing while the test cleans up.
	m.write(filepath.Join(device, "events_poll_msecs"), "-1\n")
	if err := os.Symlink(filepath.Join("devices", bus, name), filepath.Join(m.sys, name)); err != nil {
		m.t.Fatal(err)
	}
}

func (m fakeMachine) expect(ids ...string) {
	m.t.Helper()
	if got := slices.Sorted(maps.Keys(m.List())); !slices.Equal(got, ids) {
		m.t.Errorf("sticks are %q, want %q", got, ids)
	}
}

func TestListsOnlySticks(t *testing.T) {
	m := newFakeMachine(t)
	m.add("mmcblk0", "mmc0", map[string]string{"diskseq": "1", "size": "99", "dev": "179:0"})
	m.add("sda", "usb1", map[string]string{"diskseq": "2", "size": "99", "dev": "8:0", "sda2/dev": "8:2"})
	m.add("sdb", "usb1", map[string]string{"diskseq": "3", "size": "99", "dev": "8:16", "sdb1/dev": "8:17"})
	m.add("sdc", "usb2", map[string]string{"diskseq": "4", "size": "99", "dev": "8:32"})
	m.add("sdd", "usb2", map[string]string{"diskseq": "5", "size": "0", "dev": "8:48"}) // an empty card reader
	m.expect()
	m.expect("sdb-3", "sdc-4")

	m.write(filepath.Join(m.sys, "sdb", "diskseq"), "6\n") // swapped between two polls
	m.expect("sdc-4")
	m.expect("sdb-6", "sdc-4")
}

func TestMountNamesWhatItCannotRead(t *testing.T) {
	for want, partition := range map[string]string{"NTFS": "\xeb\x52\x90NTFS    ", "": "blank"} {
		m := newFakeMachine(t)
		m.add("sdb", "usb1", map[string]string{"sdb1/dev": "8:17", "sdb2/dev": "8:18"})
		m.write(filepath.Join(m.dev, "sdb"), "a partition table")
		m.write(filepath.Join(m.dev, "sdb1"), "reserved")
		m.write(filepath.Join(m.dev, "sdb2"), partition)
		volumes, err := disk{m.USB, "sdb"}.Mount()
		if got, ok := errors.AsType[*FormatError](err); len(volumes) > 0 || !ok || got.Format != want {
			t.Errorf("Mount gave %v, %v; want a FormatError for %q", volumes, err, want)
		}
	}
}

func TestIdentifiesRealFileSystems(t *testing.T) {
	for want, command := range map[string][]string{
		"FAT32": {"mkfs.vfat", "-F", "32"},
		"FAT":   {"mkfs.vfat", "-F", "16"},
		"exFAT": {"mkfs.exfat"},
		"ext4":  {"mkfs.ext4", "-F"},
	} {
		t.Run(want, func(t *testing.T) {
			image, err := os.Create(filepath.Join(t.TempDir(), "stick.img"))
			if err != nil {
				t.Fatal(err)
			}
			defer image.Close()
			if err := image.Truncate(64 << 20); err != nil {
				t.Fatal(err)
			}
			mkfs := exec.Command(need.Tool(t, command[0]), append(command[1:], image.Name())...)
			if output, err := mkfs.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			if got, err := identify(image); err != nil || got.name != want {
				t.Errorf("identify gave %q, %v", got.name, err)
			}
		})
	}
}
