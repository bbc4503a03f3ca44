package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestWriteFileReplacesAndStaysPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := errors.Join(os.WriteFile(path, []byte("an older key"), 0o644), WriteFile(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(path); string(got) != "new" {
		t.Errorf("got %q, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFlushFolderFailsOnlyWhereItCouldHaveWorked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes /proc for a file system that cannot flush")
	}
	if err := FlushFolder("/proc"); err != nil {
		t.Error(err)
	}
	if err := FlushFolder(filepath.Join(t.TempDir(), "gone")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
