package scanfile

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Find returns the likely scans, sorted.
func Find(fsys fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == "boldbox-results" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && slices.Contains([]string{".1d", ".npy", ".csv", ".tsv", ".txt"}, strings.ToLower(path.Ext(name))) {
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}
