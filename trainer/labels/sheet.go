package labels

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/boldbox/boldbox/internal/delimited"
)

// Limits on a table.
const (
	maxFileBytes     = delimited.MaxTableBytes
	maxUnpackedBytes = 128 << 20
	maxCells         = 16_000_000
	maxTitleRows     = 100
)

var errCells = fmt.Errorf("it is over the limit of %d cells", maxCells)

// A sheet holds trimmed cells, and no blank rows.
type sheet struct {
	name string
	rows [][]string
}

func (s *sheet) add(row []string) {
	for i, cell := range row {
		row[i] = strings.TrimSpace(norm.NFKC.String(strings.ToValidUTF8(cell, "\uFFFD")))
	}
	if len(trimRow(row)) > 0 {
		s.rows = append(s.rows, row)
	}
}

// top returns the rows among which the header must be.
func (s *sheet) top() [][]string { return s.rows[:min(len(s.rows), maxTitleRows+1)] }

// trimRow drops the empty cells at the end.
func trimRow(row []string) []string {
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

type opener func(name string) (fs.File, error)

func openFile(path string) (fs.File, error) { return os.Open(path) }

func readSheets(open opener, path string) ([]sheet, error) {
	file, err := open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("is over the limit of %d MB for a table", maxFileBytes>>20)
	}
	return decodeSheets(data)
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
			return nil, fmt.Errorf("cannot be read as an .xlsx workbook (save it as CSV): %w", err)
		}
		return sheets, nil
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("is an old .xls workbook, or has a password: save it as plain .xlsx or CSV")
	}
	rows, err := delimited.ReadAll(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var s sheet
	for _, row := range rows {
		s.add(row)
	}
	return []sheet{s}, nil
}

// decodeWorkbook reads the visible sheets, with values as stored and not as shown.
func decodeWorkbook(data []byte) ([]sheet, error) {
	// With both limits equal, nothing is unpacked to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(data),
		excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	var sheets []sheet
	budget := maxCells
	for _, name := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(name); err == nil && !visible {
			continue
		}
		s, err := decodeWorksheet(book, name, &budget)
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, s)
	}
	if len(sheets) == 0 {
		return nil, errors.New("it has no visible sheet")
	}
	return sheets, nil
}

func decodeWorksheet(book *excelize.File, name string, budget *int) (sheet, error) {
	s := sheet{name: name}
	rows, err := book.Rows(name)
	if err != nil {
		return s, err
	}
	defer rows.Close()
	width := 0
	for rows.Next() {
		row, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return s, err
		}
		if *budget -= 1 + len(row); *budget < 0 {
			return s, errCells
		}
		width = max(width, len(row))
		s.add(row)
	}
	if *budget -= width * len(s.top()); *budget < 0 {
		return s, errCells
	}
	// Cells cannot slip here as they can in text, so a remark to the right of
	// the table is just a column without a heading.
	for i, row := range s.top() {
		s.rows[i] = slices.Concat(row, make([]string, width-len(row)))
	}
	return s, rows.Error()
}
