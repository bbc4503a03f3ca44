// Package durable writes files that a power cut must not take back: keys, and
// records of what has already left the machine.
package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/moby/sys/atomicwriter"
)

// WriteFile replaces a file that only its owner may read, and returns once the change is on disk.
func WriteFile(path string, data []byte) error {
	if err := atomicwriter.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return FlushFolder(filepath.Dir(path))
}

// FlushFolder puts the folder's renames on disk, where that can be
// done: Windows and some network shares have no such call.
func FlushFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
