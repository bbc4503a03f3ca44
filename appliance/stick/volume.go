package stick

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/boldbox/boldbox/internal/filename"
)

// A Volume is one mounted file system. It starts read-only, so a stick that is
// pulled before there is anything to save is left exactly as it came.
type Volume struct {
	// Root confines every path, and every link, to the volume.
	Root *os.Root

	mount mount // nil for a folder
}

// FS returns the volume's files. Unlike Root.FS, it opens those whose names are not UTF-8.
func (v *Volume) FS() fs.FS { return filename.Root(v.Root) }

type mount interface {
	// allowWrites makes each write wait for the one before, if inOrder.
	allowWrites(inOrder bool) error
	unmount() error
}

// AllowWrites makes the volume writable. If it fails, reading still works.
func (v *Volume) AllowWrites() error {
	if v.mount == nil {
		return nil
	}
	return v.mount.allowWrites(false)
}

// Mkdir makes a folder and leaves the volume writable. FAT has no journal, so
// unless the folder is on the stick before its name, a pull can leave a name
// that leads nowhere.
func (v *Volume) Mkdir(name string) error {
	if v.mount != nil {
		if err := v.mount.allowWrites(true); err != nil {
			return err
		}
	}
	err := v.Root.Mkdir(name, 0o777)
	return cmp.Or(v.AllowWrites(), err)
}

// Sync puts a file of the volume on the stick. Syncing the top folder first
// writes FAT's table, so that the file's entry never points at free space.
func (v *Volume) Sync(file *os.File) error {
	if v.mount == nil {
		return file.Sync()
	}
	top, err := v.Root.Open(".")
	if err != nil {
		return err
	}
	defer top.Close()
	return cmp.Or(top.Sync(), file.Sync())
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
