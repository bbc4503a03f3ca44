package labels

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/boldbox/boldbox/internal/delimited"
	"github.com/boldbox/boldbox/internal/filename"
)

// Limits on a table, beside those of package delimited.
const (
	maxFileBytes = delimited.MaxTableBytes
	maxTitleRows = 100
)

var errFileSize = fmt.Errorf("is over the limit of %d MiB for a table", maxFileBytes>>20)

// A sheet holds trimmed cells, and no blank rows.
type sheet struct {
	name string
	rows []record
	// width is set for a workbook. Cells cannot slip there as they can in text, so
	// a remark to the right of the table is just a column without a heading.
	width int
}

// A budget counts what all the sheets of a file hold.
type budget struct{ rows, bytes int }

func (s *sheet) add(cells []string, b *budget) error {
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		cell = filename.Valid(cell) // so that two ids in Latin-1 stay apart, and each matches its file
		cells[i] = strings.TrimSpace(norm.NFKC.String(cell))
	}
	row := newRecord(cells)
	if b.bytes += len(row); b.bytes > delimited.MaxTableBytes {
		return delimited.ErrTableSize
	} else if row.trimmed() == "" {
		return nil
	}
	if b.rows++; b.rows > delimited.MaxRows {
		return delimited.ErrRows
	}
	s.rows = append(s.rows, row)
	return nil
}

// top returns the rows among which the header must be.
func (s *sheet) top() []record { return s.rows[:min(len(s.rows), maxTitleRows+1)] }

type opener func(name string) (fs.File, error)

func openFile(path string) (fs.File, error) { return os.Open(path) }

func readSheets(open opener, path string) ([]sheet, error) {
	file, err := open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, errFileSize
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return nil, withoutPath(err)
	} else if data.Len() > maxFileBytes {
		return nil, errFileSize
	}
	return decodeSheets(data.Bytes())
}

// withoutPath leaves it to the caller to name the file.
func withoutPath(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapped.Err
	}
	return err
}

func decodeSheets(data []byte) ([]sheet, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		sheets, err := decodeWorkbook(data)
		if err != nil {
			return nil, fmt.Errorf("cannot be read as an .xlsx workbook: %w; copy the columns that are needed into a new file", err)
		}
		return sheets, nil
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("is an old .xls workbook, or has a password: save it as plain .xlsx or CSV")
	}
	var s sheet
	var b budget
	err := delimited.EachRow(data, func(row []string) error { return s.add(row, &b) })
	return []sheet{s}, err
}
