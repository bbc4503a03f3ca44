// Package sticktest fills and reads the folders that stand in for sticks. Call [With], and later [Files].
package sticktest

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
)

// With returns a new folder that holds files, by path.
func With(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Files returns all that a folder holds, by path.
func Files(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree, files := os.DirFS(dir), map[string]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
