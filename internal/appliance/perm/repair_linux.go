package perm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	rebuiltMark = "/run/boldbox-perm-rebuilt" // in memory, so it lasts for one boot
	leastFree   = 4 << 20
	mountFlags  = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC | unix.MS_NOATIME
)

// Check says what is wrong with the partition, without writing to it.
func Check() error {
	var stat unix.Statfs_t
	switch err := unix.Statfs(Dir, &stat); {
	case err != nil, stat.Flags&unix.ST_RDONLY != 0: // as is the root, if nothing is mounted
		return ErrUnusable
	case stat.Bavail*uint64(stat.Bsize) < leastFree:
		return ErrFull
	}
	if _, err := os.Stat(rebuiltMark); err == nil {
		return ErrRebuilt
	}
	return nil
}

// Repair reformats the partition, such as mmcblk0p4, if its file system is
// damaged, and puts back every file that could be read. Nothing may be using it.
func Repair(partition string) error {
	device := "/dev/" + partition
	if !mounted() {
		// Any other error may pass, or is the card's own: formatting could only lose packs.
		if err := unix.Mount(device, Dir, "ext4", mountFlags, ""); err != nil && !isDamage(err) {
			return os.NewSyscallError("mount", err)
		}
	}
	if mounted() && !damaged(partition) {
		return nil
	}
	if sysfs("class/block", partition, "start") != fmt.Sprint(Start/sectorSize) || sysfs("class/block", partition, "size") != fmt.Sprint(Size/sectorSize) {
		return errors.New("it is damaged, and is not the partition that this card was made with")
	}
	mountToRead := func() { _ = unix.Mount(device, Dir, "ext4", mountFlags|unix.MS_RDONLY, "noload") }
	if !mounted() {
		mountToRead() // works if only the journal is broken
	}
	saved, err := rescue(os.DirFS(Dir))
	if err != nil {
		return err
	}
	if err := reformat(device); err != nil {
		mountToRead() // a worn-out card often still reads
		return err
	}
	defer unix.Sync()
	return errors.Join(saved.restore(Dir), os.WriteFile(rebuiltMark, nil, 0o600))
}

func mounted() bool {
	var root, dir unix.Stat_t
	return unix.Stat("/", &root) == nil && (unix.Stat(Dir, &dir) != nil || dir.Dev != root.Dev)
}

func isDamage(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EUCLEAN) || errors.Is(err, unix.EBADMSG)
}

// damaged tries a write, and asks ext4, which remembers the faults of earlier boots.
func damaged(partition string) bool {
	probe := filepath.Join(Dir, ".probe")
	err := errors.Join(os.WriteFile(probe, []byte("probe"), 0o600), os.Remove(probe))
	faults := sysfs("fs/ext4", partition, "errors_count")
	return isDamage(err) || faults != "" && faults != "0"
}

func sysfs(elem ...string) string {
	text, _ := os.ReadFile(filepath.Join("/sys", filepath.Join(elem...)))
	return strings.TrimSpace(string(text))
}

func reformat(device string) error {
	if mounted() {
		if err := unix.Unmount(Dir, 0); err != nil {
			return os.NewSyscallError("umount", err)
		}
	}
	disk, err := os.OpenFile(device, os.O_RDWR|os.O_EXCL, 0) // refused while anything has it mounted
	if err != nil {
		return err
	}
	if err := errors.Join(Format(disk, 0), disk.Sync(), disk.Close()); err != nil {
		return err
	}
	return os.NewSyscallError("mount", unix.Mount(device, Dir, "ext4", mountFlags, ""))
}
