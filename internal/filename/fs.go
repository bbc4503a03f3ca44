package filename

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Dir is [os.DirFS] with the names that [Text] gives.
func Dir(path string) fs.FS { return textFS{folder(path)} }

// Root is [os.Root.FS] with the names that [Text] gives.
func Root(root *os.Root) fs.FS { return textFS{root} }

// A disk takes raw paths.
type disk interface {
	Open(path string) (*os.File, error)
	Stat(path string) (fs.FileInfo, error)
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
}

type folder string

func (f folder) join(path string) string {
	if f == "" {
		return "" // which does not exist
	}
	return strings.TrimSuffix(string(f), string(filepath.Separator)) + string(filepath.Separator) + path
}

// Open asks for a file that does not block. That means nothing to a regular one, but spares Go
// setting the mode and undoing it, which is much of the time that an export's thousands of files take.
func (f folder) Open(path string) (*os.File, error) {
	return os.OpenFile(f.join(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (f folder) Stat(path string) (fs.FileInfo, error)  { return os.Stat(f.join(path)) }
func (f folder) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(f.join(path)) }
func (f folder) Readlink(path string) (string, error)   { return os.Readlink(f.join(path)) }

type textFS struct{ disk disk }

// onDisk calls do with a name's raw path, and puts the name in any error.
func onDisk[T any](name string, do func(path string) (T, error)) (result T, err error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return result, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	result, err = do(Raw(local))
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		withPath.Path = name
	}
	return result, err
}

func (t textFS) Open(name string) (fs.File, error) {
	file, err := onDisk(name, t.disk.Open)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (t textFS) Stat(name string) (fs.FileInfo, error)  { return onDisk(name, t.disk.Stat) }
func (t textFS) Lstat(name string) (fs.FileInfo, error) { return onDisk(name, t.disk.Lstat) }

func (t textFS) ReadLink(name string) (string, error) {
	target, err := onDisk(name, t.disk.Readlink)
	return Text(target), err
}

func (t textFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := onDisk(name, func(path string) ([]fs.DirEntry, error) {
		dir, err := t.disk.Open(path)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		return dir.ReadDir(-1)
	})
	for i, entry := range entries {
		if text := Text(entry.Name()); text != entry.Name() {
			entries[i] = renamed{entry, text}
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

type renamed struct {
	fs.DirEntry
	name string
}

func (r renamed) Name() string { return r.name }
