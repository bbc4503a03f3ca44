// Package durable writes files that appear whole or not at all. Call [Replace]
// for most files, [WriteFile] for those that a power cut must not take back,
// and [NewDraft] for those too large to hold in memory.
package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/rogpeppe/go-internal/robustio"
)

// A Draft is a hidden file beside the one that it will replace.
type Draft struct {
	*os.File
	path string
}

// NewDraft starts a file that [Draft.Commit] puts at path. Defer [Draft.Discard].
func NewDraft(path string) (Draft, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return Draft{}, fmt.Errorf("cannot write to %s: it is a folder, a link or a device", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp-"+filepath.Base(path))
	return Draft{f, path}, err
}

// Commit flushes the draft and moves it into place, with exactly these permissions.
func (d Draft) Commit(perm fs.FileMode) error {
	if err := errors.Join(d.Sync(), d.Close(), os.Chmod(d.Name(), perm)); err != nil {
		return err
	}
	return robustio.Rename(d.Name(), d.path) // it retries on Windows, which cannot replace an open file
}

// Discard removes the draft, unless it was committed.
func (d Draft) Discard() {
	d.Close()
	os.Remove(d.Name())
}

// Replace writes a file atomically. A power cut soon afterwards may bring the old one back.
func Replace(path string, data []byte, perm fs.FileMode) error {
	draft, err := NewDraft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(data); err != nil {
		return err
	}
	return draft.Commit(perm)
}

// WriteFile replaces a file that only its owner may read, and returns once the change is on disk.
func WriteFile(path string, data []byte) error {
	if err := Replace(path, data, 0o600); err != nil {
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
