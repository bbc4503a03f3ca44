//go:build linux

// Package guest lets a test's program run beside an unchanged card, on QEMU's
// generic board. The kernel starts it first, and it then calls [HandOver].
package guest

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// HandOver starts a copy of this program, and becomes the card's init. It returns only a failure.
func HandOver() error {
	twin := exec.Command("/init")
	twin.Stdin, twin.Stdout, twin.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := errors.Join(
		os.Mkdir("/proc", 0o755), unix.Mount("proc", "/proc", "proc", 0, ""),
		unix.Mount("dev", "/dev", "devtmpfs", 0, ""),
		os.Mkdir("/card", 0o755), unix.Mount("/dev/vda2", "/card", "squashfs", unix.MS_RDONLY, ""),
		twin.Start(),
		os.Chdir("/card"), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."),
	)
	if err != nil {
		return err
	}
	return unix.Exec("/gokrazy/init", []string{"/gokrazy/init"}, os.Environ())
}
