package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/filename"
)

// In returns the run in a file of fsys.
func In(fsys fs.FS, name string) Run {
	folder, _ := fs.Sub(fsys, path.Dir(name)) // an invalid name fails in Open
	return Run{Name: name, Open: func() (io.ReadCloser, error) { return scanfile.Open(fsys, name) }, Folder: folder, top: fsys, fullPath: name}.named()
}

// File returns the run at a path.
func File(path string) Run {
	return Run{Name: filename.Text(path), Open: func() (io.ReadCloser, error) { return os.Open(path) }, Folder: scanfile.Dir(filepath.Dir(path))}.At(path).named()
}

// Find returns the likely runs in fsys, sorted by their paths in it. Each folder
// that cannot be searched is in the error, and also follows as a run that cannot
// be opened. So a caller that carries on still misses no scan in silence.
func Find(fsys fs.FS) ([]Run, error) { return FindExcept(fsys, func(string) bool { return false }) }

// FindExcept is [Find] without the files that are unwanted.
func FindExcept(fsys fs.FS, unwanted func(name string) bool) ([]Run, error) {
	names, others, failures := scanfile.FindWithOthers(fsys)
	names = slices.DeleteFunc(names, unwanted)
	runs := make([]Run, len(names))
	for i, name := range names {
		runs[i] = In(fsys, name)
	}
	if exported := exportedRuns(fsys, slices.DeleteFunc(others, unwanted)); len(exported) > 0 {
		runs = append(runs, exported...)
		slices.SortStableFunc(runs, func(a, b Run) int { return strings.Compare(a.Name, b.Name) })
	}
	if joined, ok := failures.(interface{ Unwrap() []error }); ok {
		for _, failure := range joined.Unwrap() {
			folder := "."
			if withPath, ok := errors.AsType[*fs.PathError](failure); ok && fs.ValidPath(withPath.Path) {
				folder = withPath.Path
			}
			runs = append(runs, Run{Name: folder, Open: func() (io.ReadCloser, error) { return nil, failure }})
		}
	}
	return runs, failures
}

// FindPaths returns the files that are named, and the runs in the folders that
// are. A missing path becomes a run that cannot be opened, and stops no other.
func FindPaths(paths ...string) (runs []Run, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			runs = append(runs, File(path))
			continue
		}
		found, _ := Find(scanfile.Dir(path))
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no scans", filename.Text(path))
		}
		for _, run := range found {
			file := filepath.Join(path, filename.Raw(run.Name))
			run.Name = filename.Text(file)
			runs = append(runs, run.At(file).named())
		}
	}
	return runs, nil
}
