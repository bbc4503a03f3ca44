package appliance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/boldbox/boldbox/appliance/printout"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack/batch"
)

// What the appliance writes to a stick.
const (
	ResultsFolder = "boldbox-results" // holds a folder for each run
	ResultsFile   = "results.csv"     // in a run's folder
	ReportFile    = printout.File     // beside it

	runPrefix = "run-"
)

// A reportError says that the table was saved, but not the report.
type reportError struct{ error }

func (e reportError) Unwrap() error { return e.error }

func (e reportError) notice() display.Notice {
	return display.Notice{
		Health: display.Failing,
		Title:  "The printable report was not saved",
		Detail: "The table, " + ResultsFile + ", is complete. The report is missing because " + whyNotSaved(e.error) + ".",
	}
}

// save writes the table and then the report into a new run folder, and returns
// its path. After a reportError the folder holds just the table, and after any
// other error it is gone. progress counts the report's pages.
func save(ctx context.Context, volume *stick.Volume, run printout.Run, progress func(done, total int)) (string, error) {
	table, err := resultsTable(run.Rows)
	if err != nil {
		return "", err
	}
	root := volume.Root
	dir, err := claimRunFolder(volume)
	if err != nil {
		return "", err
	}
	if err := writeWhole(volume, path.Join(dir, ResultsFile), table); err != nil {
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
		return dir, reportError{err}
	}
	return dir, nil
}

// resultsTable begins with a byte order mark only if it must. Excel misreads
// all but ASCII without one, and plain CSV readers take it for part of the header.
func resultsTable(rows []batch.Row) ([]byte, error) {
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

// claimRunFolder numbers runs without a clock. Making the folder is the claim,
// so nothing in it can be anyone else's. It looks before it writes, so that a
// damaged stick is left as it is.
func claimRunFolder(volume *stick.Volume) (string, error) {
	earlier, err := fs.ReadDir(volume.Root.FS(), ResultsFolder)
	if errors.Is(err, fs.ErrNotExist) {
		err = volume.Mkdir(ResultsFolder)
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
		dir := path.Join(ResultsFolder, fmt.Sprintf("%s%04d", runPrefix, n))
		if err := volume.Mkdir(dir); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// writeWhole gives a file its name only once its content is on the stick.
func writeWhole(volume *stick.Volume, name string, content []byte) error {
	root, partial := volume.Root, name+".partial"
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = volume.Sync(file)
	}
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err == nil {
		// On FAT the new name is an empty file until this fills in its entry.
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = root.Remove(partial) // gives a full stick its room back
	}
	return err
}
