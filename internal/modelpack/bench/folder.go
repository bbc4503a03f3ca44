package bench

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// A folder is a flat file system in memory. The device must not link testing/fstest, which has one.
type folder map[string][]byte

func (f folder) Open(name string) (fs.File, error) {
	data, found := f[name]
	if !found && name != "." {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return file{bytes.NewReader(data), name}, nil
}

func (f folder) ReadDir(string) (entries []fs.DirEntry, _ error) {
	for _, name := range f.names() {
		entries = append(entries, fs.FileInfoToDirEntry(file{bytes.NewReader(f[name]), name}))
	}
	return entries, nil
}

func (f folder) names() []string { return slices.Sorted(maps.Keys(f)) }

// A file is its own [fs.FileInfo].
type file struct {
	*bytes.Reader
	name string
}

func (f file) Stat() (fs.FileInfo, error) { return f, nil }
func (f file) Close() error               { return nil }
func (f file) Name() string               { return f.name }
func (f file) IsDir() bool                { return f.name == "." }
func (f file) ModTime() time.Time         { return time.Time{} }
func (f file) Sys() any                   { return nil }

func (f file) Mode() fs.FileMode {
	if f.IsDir() {
		return fs.ModeDir
	}
	return 0
}
