// Package results writes to a stick, so that a pull or a power cut leaves no
// part of a file under a whole one's name, and overwrites nothing. Call [Save]
// for a run, and [SaveNumbered] for any other file.
package results

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/printout"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// What the appliance writes to a stick.
const (
	Folder = "boldbox-results" // holds a folder for each run
	Table  = "results.csv"     // in a run's folder
	Report = printout.File     // beside it

	runPrefix = "run-"
)

// A ReportError says that the table was saved, but not the report.
type ReportError struct{ error }

func (e ReportError) Unwrap() error { return e.error }

// Save writes the table and then the report into a new run folder, and returns
// its path. After a [ReportError] the folder holds just the table, and after any
// other error it is gone. progress counts the report's pages.
func Save(ctx context.Context, volume *stick.Volume, run printout.Run, progress func(done, total int)) (string, error) {
	table, err := encodeTable(run.Rows)
	if err != nil {
		return "", err
	}
	root := volume.Root
	dir, err := claimRunFolder(volume)
	if err != nil {
		return "", err
	}
	if err := writeWhole(volume, path.Join(dir, Table), table); err != nil {
		_ = root.RemoveAll(dir) // fails if the stick has gone
		return "", err
	}
	var parts []string
	err = printout.Write(ctx, run, func(name string, pdf []byte) error {
		parts = append(parts, path.Join(dir, name))
		return writeWhole(volume, path.Join(dir, name), pdf)
	}, progress)
	if err != nil {
		for _, part := range parts {
			_ = root.Remove(part)
		}
		return dir, ReportError{err}
	}
	return dir, nil
}

// encodeTable begins with a byte order mark only if it must. Excel misreads
// all but ASCII without one, and plain CSV readers take it for part of the header.
func encodeTable(rows []batch.Row) ([]byte, error) {
	var buffer bytes.Buffer
	csv := batch.NewCSV(&buffer)
	for _, row := range rows {
		if err := csv.Write(row); err != nil {
			return nil, err
		}
	}
	err := csv.Flush()
	table := buffer.Bytes()
	if utf8.RuneCount(table) != len(table) {
		table = slices.Concat([]byte("\ufeff"), table)
	}
	return table, err
}

// claimRunFolder numbers runs without a clock. It makes a new folder,
// so no earlier run's file is overwritten. It looks before it writes, so that a
// damaged stick is left as it is.
func claimRunFolder(volume *stick.Volume) (string, error) {
	earlier, err := fs.ReadDir(volume.Root.FS(), Folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = volume.Mkdir(Folder)
	}
	if err != nil {
		return "", err
	}
	var last uint64
	for _, entry := range earlier {
		if digits, ok := strings.CutPrefix(strings.ToLower(entry.Name()), runPrefix); ok {
			if n, err := strconv.ParseUint(digits, 10, 32); err == nil {
				last = max(last, n)
			}
		}
	}
	for n := last + 1; ; n++ {
		dir := path.Join(Folder, fmt.Sprintf("%s%04d", runPrefix, n))
		if err := volume.Mkdir(dir); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
