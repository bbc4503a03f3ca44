package soc

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// mailboxProperty is _IOWR(100, 0, char *).
	mailboxProperty = 3<<30 | unsafe.Sizeof(uintptr(0))<<16 | 100<<8
	getThrottled    = 0x00030046
	answered        = 1 << 31
)

// askFirmware goes through the mailbox, since the appliance's kernel has no
// get_throttled file in sysfs.
func askFirmware() (uint32, error) {
	mailbox, err := os.Open("/dev/vcio")
	if err != nil {
		return 0, err
	}
	defer mailbox.Close()
	// A value of zero clears no sticky bit, so the kernel still sees them all.
	message := struct{ size, status, tag, room, tagStatus, value, end uint32 }{size: 7 * 4, tag: getThrottled, room: 4}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, mailbox.Fd(), mailboxProperty, uintptr(unsafe.Pointer(&message))); errno != 0 {
		return 0, errno
	}
	if message.status != answered || message.tagStatus != answered|4 {
		return 0, errors.ErrUnsupported
	}
	return message.value, nil
}
