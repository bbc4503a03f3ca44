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
	"github.com/boldbox/boldbox/modelpack/batch"
)

// What the appliance writes to a stick.
const (
	ResultsFolder = "boldbox-results" // holds a folder for each run
	ResultsFile   = "results.csv"     // in a run's folder

	excelFile = "results-excel.csv"
	runPrefix = "run-"
)

type resultFile struct {
	name    string
	content []byte
}

// resultFiles lists the table last, so that a run that has it is complete.
func resultFiles(rows []batch.Row) ([]resultFile, error) {
	var buffer bytes.Buffer
	csv := batch.NewCSV(&buffer)
	for _, row := range rows {
		if err := csv.Write(row); err != nil {
			return nil, err
		}
	}
	if err := csv.Flush(); err != nil {
		return nil, err
	}
	table := buffer.Bytes()
	var files []resultFile
	// Excel misreads all but ASCII unless a byte order mark comes first, and
	// plain CSV readers take that mark for part of the first column's name.
	if utf8.RuneCount(table) != len(table) {
		files = append(files, resultFile{excelFile, slices.Concat([]byte("\ufeff"), table)})
	}
	return append(files, resultFile{ResultsFile, table}), nil
}

// save writes the results into a new run folder, and returns its path. If it
// fails, it takes the folder away again.
func save(_ context.Context, volume *stick.Volume, run printout.Run, _ func(done, total int)) (string, error) {
	files, err := resultFiles(run.Rows)
	if err != nil {
		return "", err
	}
	if err := volume.AllowWrites(); err != nil {
		return "", err
	}
	root := volume.Root
	dir, err := claimRunFolder(root)
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if err := writeWhole(root, path.Join(dir, file.name), file.content); err != nil {
			_ = root.RemoveAll(dir) // fails if the stick has gone
			return "", err
		}
	}
	return dir, nil
}

// claimRunFolder numbers runs without a clock. Making the folder is the claim,
// so nothing in it can be anyone else's.
func claimRunFolder(root *os.Root) (string, error) {
	if err := root.Mkdir(ResultsFolder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	earlier, err := fs.ReadDir(root.FS(), ResultsFolder)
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
		if err := root.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// writeWhole gives a file its name only once its content is on the stick.
func writeWhole(root *os.Root, name string, content []byte) error {
	partial := name + ".partial"
	file, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return root.Rename(partial, name)
}
