package firmware

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// RootPartition splits the name of the mounted root partition into a prefix,
// such as mmcblk0p or sda, and its number. It needs /sys.
func RootPartition() (prefix string, live Slot, err error) {
	var root unix.Stat_t
	if err := unix.Stat("/", &root); err != nil {
		return "", 0, err
	}
	link, err := os.Readlink(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(root.Dev), unix.Minor(root.Dev)))
	if err != nil {
		return "", 0, err
	}
	name := filepath.Base(link)
	prefix, live = name[:len(name)-1], Slot(name[len(name)-1]-'0')
	if live != A && live != B {
		return "", 0, fmt.Errorf("%s is no root of a boldbox card", name)
	}
	return prefix, live, nil
}

// OpenCard opens the card that holds the mounted root, for as long as the program runs.
func OpenCard() (Card, error) {
	name, live, err := RootPartition()
	if err != nil {
		return Card{}, err
	}
	// The kernel puts a p between two numbers: mmcblk0p2, but sdp2.
	if disk, ok := strings.CutSuffix(name, "p"); ok && strings.ContainsAny(disk, "0123456789") {
		name = disk
	}
	file, err := os.OpenFile("/dev/"+name, os.O_RDWR, 0)
	return Card{Disk: device{file}, Live: live}, err
}

type device struct{ *os.File }

// WriteAt sends a change within one sector as that sector alone. The kernel's cache
// would send 4 KiB, and on earlier cards cmdline.txt shares those with the site's settings.
func (d device) WriteAt(p []byte, offset int64) (int, error) {
	within := offset % sectorSize
	if within+int64(len(p)) > sectorSize {
		return d.File.WriteAt(p, offset)
	}
	direct, err := os.OpenFile(d.Name(), os.O_RDWR|unix.O_DIRECT, 0)
	if err != nil {
		return 0, err
	}
	defer direct.Close()
	// Direct transfers need aligned memory, which only a mapping is sure to be.
	sector, err := unix.Mmap(-1, 0, sectorSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, os.NewSyscallError("mmap", err)
	}
	defer func() { _ = unix.Munmap(sector) }()
	if _, err := direct.ReadAt(sector, offset-within); err != nil {
		return 0, err
	}
	copy(sector[within:], p)
	if _, err := direct.WriteAt(sector, offset-within); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (d device) Flush() error {
	if err := d.Sync(); err != nil {
		return err
	}
	return os.NewSyscallError("fadvise", unix.Fadvise(int(d.Fd()), 0, 0, unix.FADV_DONTNEED))
}
