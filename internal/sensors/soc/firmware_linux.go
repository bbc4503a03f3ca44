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

// A message asks the firmware for one word, and is overwritten by its answer.
type message struct{ size, status, tag, room, tagStatus, value, _ uint32 }

// A value of zero clears no sticky bit, so the kernel still sees them all.
var throttledRequest = message{size: uint32(unsafe.Sizeof(message{})), tag: getThrottled, room: 4}

// askFirmware goes through the mailbox, since the appliance's kernel has no
// get_throttled file in sysfs.
func askFirmware() (uint32, error) {
	mailbox, err := os.Open("/dev/vcio")
	if err != nil {
		return 0, err
	}
	defer mailbox.Close()
	m := throttledRequest
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, mailbox.Fd(), mailboxProperty, uintptr(unsafe.Pointer(&m))); errno != 0 {
		return 0, errno
	}
	return m.answer()
}

// answer fails for a tag that the firmware has passed over, whose zero would read as good health.
func (m message) answer() (uint32, error) {
	if m.status != answered || m.tagStatus != answered|m.room {
		return 0, errors.ErrUnsupported
	}
	return m.value, nil
}
