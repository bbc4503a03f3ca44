package keyboard

import (
	"os"

	"golang.org/x/sys/unix"
)

// grab keeps a keyboard's keys from the console, where they could switch
// terminals, reboot, or make gokrazy start a shell. Keys arrive even if it fails.
func grab(device *os.File) {
	const eviocgrab = 0x40044590
	if conn, err := device.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.IoctlSetInt(int(fd), eviocgrab, 1) })
	}
}
