package batch

import (
	"errors"
	"io"
	"io/fs"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

// Find returns the likely scans in fsys, named by their paths in it. A folder
// that cannot be searched becomes an input that is refused, so that no scan
// goes missing in silence.
func Find(fsys fs.FS) []Input {
	names, err := scanfile.Find(fsys)
	inputs := make([]Input, len(names))
	for i, name := range names {
		inputs[i] = Input{Name: name, Open: func() (io.ReadCloser, error) { return fsys.Open(name) }}
	}
	for _, failure := range unjoin(err) {
		folder := "."
		if withPath, ok := errors.AsType[*fs.PathError](failure); ok && fs.ValidPath(withPath.Path) {
			folder = withPath.Path
		}
		inputs = append(inputs, Input{Name: folder, Open: func() (io.ReadCloser, error) { return nil, failure }})
	}
	return inputs
}

func unjoin(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err != nil {
		return []error{err}
	}
	return nil
}
