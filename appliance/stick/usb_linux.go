package stick

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// USB is the Source of the machine's USB storage, less the disk it booted from.
type USB struct {
	sys, dev, mounts string
	rootDevice       string // "major:minor"
	seen             map[string]bool
}

// NewUSB returns a source that mounts sticks under the folder mounts, which it
// owns: whatever an earlier run left mounted there is released. It needs root.
func NewUSB(mounts string) (*USB, error) {
	var root unix.Stat_t
	if err := unix.Stat("/", &root); err != nil {
		return nil, fmt.Errorf("finding the boot disk: %w", err)
	}
	if err := os.MkdirAll(mounts, 0o700); err != nil {
		return nil, err
	}
	left, err := os.ReadDir(mounts)
	if err != nil {
		return nil, err
	}
	for _, entry := range left {
		mountPoint(filepath.Join(mounts, entry.Name())).detach()
	}
	return &USB{
		sys: "/sys/block", dev: "/dev", mounts: mounts,
		rootDevice: fmt.Sprintf("%d:%d", unix.Major(root.Dev), unix.Minor(root.Dev)),
	}, nil
}

// List implements Source. It reads only sysfs, which never waits for a device.
func (u *USB) List() map[string]Stick {
	sticks, seen := map[string]Stick{}, map[string]bool{}
	entries, _ := os.ReadDir(u.sys) // without sysfs there are no sticks
	for _, entry := range entries {
		d := disk{usb: u, name: entry.Name()}
		if !d.onUSB() || d.holdsRoot() {
			continue
		}
		// The kernel reuses names at once, but never a sequence number.
		id := d.name + "-" + d.attribute("diskseq")
		seen[id] = true
		if !u.seen[id] {
			go d.wake() // and give the kernel one poll to find the partitions
		} else if size := d.attribute("size"); size != "" && size != "0" {
			sticks[id] = d
		}
	}
	u.seen = seen
	return sticks
}

type disk struct {
	usb  *USB
	name string
}

func (d disk) sysPath(elem ...string) string {
	return filepath.Join(d.usb.sys, d.name, filepath.Join(elem...))
}

// attribute is empty once the disk has gone.
func (d disk) attribute(elem ...string) string {
	text, _ := os.ReadFile(d.sysPath(elem...))
	return strings.TrimSpace(string(text))
}

func (d disk) onUSB() bool {
	device, err := os.Readlink(d.sysPath())
	return err == nil && strings.Contains(device, "/usb")
}

func (d disk) holdsRoot() bool {
	return slices.ContainsFunc(append(d.partitions(), "."), func(part string) bool {
		return d.attribute(part, "dev") == d.usb.rootDevice
	})
}

func (d disk) partitions() []string {
	var names []string
	entries, _ := os.ReadDir(d.sysPath())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), d.name) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// wake does udev's job for card readers: the kernel notices a new card only if
// told to poll, and learns its size only when the disk is opened.
func (d disk) wake() {
	_ = os.WriteFile(d.sysPath("events_poll_msecs"), []byte("1000"), 0o600) // fixed disks refuse
	if f, err := os.Open(filepath.Join(d.usb.dev, d.name)); err == nil {
		f.Close()
	}
}

// Mount implements Stick.
func (d disk) Mount() ([]*Volume, error) {
	// Opening the disk waits for a partition scan that is under way.
	whole, err := os.Open(filepath.Join(d.usb.dev, d.name))
	if err != nil {
		return nil, err
	}
	defer whole.Close()

	var volumes []*Volume
	var failures error
	for _, name := range append(d.partitions(), d.name) {
		// Some formatters put a partition table into an unpartitioned disk's boot sector.
		if name == d.name && len(volumes) > 0 {
			break
		}
		volume, err := mountDevice(filepath.Join(d.usb.dev, name), d.usb.mounts)
		if unreadable, ok := errors.AsType[*FormatError](err); ok && unreadable.Format == "" {
			continue // reserved and extended partitions hold no file system
		}
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		volumes = append(volumes, volume)
	}
	if len(volumes) == 0 && failures == nil {
		return nil, &FormatError{}
	}
	return volumes, failures
}
