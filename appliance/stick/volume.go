package stick

import (
	"errors"
	"os"
)

// A Volume is one mounted file system. It starts read-only, so a stick that is
// pulled before there is anything to save is left exactly as it came.
type Volume struct {
	// Root confines every path, and every link, to the volume.
	Root *os.Root

	mount mount // nil for a folder
}

type mount interface {
	allowWrites() error
	unmount() error
}

// AllowWrites makes the volume writable. If it fails, reading still works.
func (v *Volume) AllowWrites() error {
	if v.mount == nil {
		return nil
	}
	return v.mount.allowWrites()
}

// Close flushes and unmounts the volume. It is safe to remove once Close has
// returned nil.
func (v *Volume) Close() error {
	err := v.Root.Close()
	if v.mount == nil {
		return err
	}
	return errors.Join(err, v.mount.unmount())
}

// A FormatError tells of a volume that is not FAT, exFAT or ext4.
type FormatError struct {
	Format string // such as "NTFS"; empty if blank or unknown
}

func (e *FormatError) Error() string {
	if e.Format == "" {
		return "no known file system"
	}
	return e.Format + " cannot be read"
}
