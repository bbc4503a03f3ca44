package stick

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const mountFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC | unix.MS_NOATIME

// mountDevice mounts a block device read-only, in a new folder under mounts.
func mountDevice(device, mounts string) (*Volume, error) {
	file, err := os.Open(device)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	f, err := identify(file)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(mounts, "")
	if err != nil {
		return nil, err
	}
	point := mountPoint(dir)
	err = unix.Mount(device, dir, f.driver, mountFlags|unix.MS_RDONLY, f.options)
	if errors.Is(err, unix.EROFS) && f.driver == "ext4" {
		// A write-protected stick cannot have its journal replayed.
		err = unix.Mount(device, dir, f.driver, mountFlags|unix.MS_RDONLY, f.options+",noload")
	}
	if err != nil {
		point.detach()
		return nil, fmt.Errorf("mounting %s: %w", f.name, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		point.detach()
		return nil, err
	}
	return &Volume{Root: root, mount: point}, nil
}

type mountPoint string

func (p mountPoint) allowWrites(inOrder bool) error {
	flags := uintptr(mountFlags | unix.MS_REMOUNT)
	if inOrder {
		flags |= unix.MS_SYNCHRONOUS
	}
	err := unix.Mount("", string(p), "", flags, "")
	if errors.Is(err, unix.EACCES) {
		err = unix.EROFS // how the kernel tells of a write-protect switch
	}
	return os.NewSyscallError("remount", err)
}

func (p mountPoint) unmount() error {
	defer p.detach()
	// Unmounting flushes too, but only syncfs reports a failure to.
	return errors.Join(p.sync(), os.NewSyscallError("umount", unix.Unmount(string(p), 0)))
}

func (p mountPoint) sync() error {
	dir, err := os.Open(string(p))
	if err != nil {
		return err
	}
	defer dir.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd())))
}

// detach frees the mount point, whether or not anything is mounted or in use.
func (p mountPoint) detach() {
	_ = unix.Unmount(string(p), unix.MNT_DETACH)
	_ = os.Remove(string(p))
}
