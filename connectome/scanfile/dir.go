package scanfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

type dirFS interface {
	fs.StatFS
	fs.ReadDirFS
	fs.ReadLinkFS
}

type quickDir struct {
	dirFS
	path string
}

// Dir is [os.DirFS] with fewer system calls, which are much of the time that an export's thousands of files take.
func Dir(path string) fs.FS {
	plain := os.DirFS(path)
	if whole, ok := plain.(dirFS); ok && path != "" {
		return quickDir{whole, path}
	}
	return plain
}

// Open asks for a file that does not block. That means nothing to a regular one, but spares Go setting the mode and undoing it.
func (d quickDir) Open(name string) (fs.File, error) {
	if local, err := filepath.Localize(name); err == nil {
		if file, err := os.OpenFile(d.path+string(filepath.Separator)+local, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			return file, nil
		}
	}
	return d.dirFS.Open(name) // for its wording of the error
}
