package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/modelpack/batch"
)

// findInputs returns the files that are named and the likely scans in the
// folders that are, each called by its path. A path that is missing becomes an
// input that is refused, and does not stop the others.
func findInputs(paths []string) ([]batch.Input, error) {
	var inputs []batch.Input
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			inputs = append(inputs, batch.Input{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }})
			continue
		}
		found := batch.Find(os.DirFS(path))
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no scans", path)
		}
		for _, input := range found {
			input.Name = filepath.Join(path, input.Name)
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}
