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

func TestOnlyACommittedDraftReplacesTheFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "table")
	if err := Replace(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	draft, err := NewDraft(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := draft.WriteString("half of the new"); err != nil {
		t.Fatal(err)
	}
	draft.Discard()
	if got, err := os.ReadFile(path); string(got) != "old" {
		t.Errorf("got %q, %v", got, err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o644 {
		t.Errorf("got %v, %v", info, err)
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestReplaceLeavesALinkAlone(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("elsewhere", link); err != nil {
		t.Skip(err)
	}
	if err := Replace(link, []byte("new"), 0o644); err == nil {
		t.Error("the link was replaced")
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
