package scanfile_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

func TestDirIsAFileSystem(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{"a/b": {Data: []byte("text")}, "c": {}}); err != nil {
		t.Fatal(err)
	}
	if err := fstest.TestFS(scanfile.Dir(folder), "a/b", "c"); err != nil {
		t.Error(err)
	}
}
