// Package source finds runs and reads their scans, for every command and for
// the appliance. Call [Find] or [FindPaths], then [Reader.Scans] or [ReadAll].
package source

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/dicom"
)

// A Run is one acquisition as it is stored: a file, and the side files that
// describe it. A table of feature vectors is one Run of many scans.
type Run struct {
	// Name is the file's path, as the user knows it. It is valid UTF-8: see [scanfile.Dir].
	Name string
	Open func() (io.ReadCloser, error)
	// Folder holds the file and its side files. It may be nil.
	Folder fs.FS
	// Subject, Session and Task are BIDS labels, such as "01" for sub-01. Each is empty if unknown.
	Subject, Session, Task string

	// More holds the visit's other runs, which a [Reader] pools with this one.
	More []Run
	// Vet, if set, may refuse each run of the pool that is long enough to be judged alone.
	Vet func(Run, *connectome.Scan) error

	// top holds the file at fullPath, which has every folder above it that can be seen.
	top      fs.FS
	fullPath string
	// series is set for a scanner's DICOM export.
	series *dicom.Series
}

func (r Run) base() string { return path.Base(filepath.ToSlash(r.Name)) }

// Entity returns a BIDS entity of the file's name, or nothing. "sub" and "ses"
// say whose run it is.
func (r Run) Entity(key string) string {
	stem, _, _ := strings.Cut(r.base(), ".")
	for pair := range strings.SplitSeq(stem, "_") {
		if name, value, _ := strings.Cut(pair, "-"); strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// Cause words a file system's error without the path, which may name a patient.
func Cause(err error) string {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return Cause(withPath.Err)
	}
	return err.Error()
}
