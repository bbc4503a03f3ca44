package selftest

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache makes the next read of a synced file come from its disk.
func uncache(file *os.File) error {
	return os.NewSyscallError("fadvise", unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}
