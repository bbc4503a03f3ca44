package packstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack"
)

// A Disk is the one folder in which a Store keeps its files.
type Disk interface {
	List() ([]string, error) // sorted
	Read(name string) ([]byte, error)
	// Write returns once the content would survive a power cut, and Sync once the names would.
	Write(name string, data []byte) error
	Sync() error
	Rename(from, to string) error
	Remove(name string) error
}

// Folder returns the Disk at a path, which is made on the first write.
func Folder(path string) Disk { return folder(path) }

type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) List() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f folder) Read(name string) ([]byte, error) { return modelpack.ReadFile(f.path(name)) }
func (f folder) Rename(from, to string) error     { return os.Rename(f.path(from), f.path(to)) }
func (f folder) Remove(name string) error         { return os.Remove(f.path(name)) }

func (f folder) Write(name string, data []byte) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func (f folder) Sync() error { return durable.FlushFolder(string(f)) }
