// Package delimited reads tables saved as text, with whatever separator, line
// ends and byte-order mark they were given.
//
// Call ReadAll for a small table, or EachRow to keep only part of one. For a
// large one, take Lines and Cut them into cells, which allocates nothing.
package delimited

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// Separators lists the separators in order of trust: a comma may also be a
// decimal mark, and a space part of a cell. A space stands for any run of
// spaces and tabs.
const Separators = "\t;|, "

// The limits of EachRow and ReadAll.
const (
	MaxTableBytes = 32 << 20
	MaxRowBytes   = 1 << 20
	MaxColumns    = 16_384 // as in Excel
	MaxRows       = 100_000
	maxKeptCells  = 1_000_000 // by ReadAll
)

// The errors for a table that is past a limit.
var (
	ErrTableSize = fmt.Errorf("the table is larger than the limit of %d MiB", MaxTableBytes>>20)
	ErrRowSize   = fmt.Errorf("a row is longer than the limit of %d MiB", MaxRowBytes>>20)
	ErrColumns   = fmt.Errorf("a row has more columns than the limit of %d", MaxColumns)
	ErrRows      = fmt.Errorf("the table has more rows than the limit of %d", MaxRows)
)

// ReadAll returns the rows that EachRow finds.
func ReadAll(src io.Reader) (rows [][]string, err error) {
	text, err := io.ReadAll(io.LimitReader(src, MaxTableBytes+1))
	if err != nil {
		return nil, err
	}
	cells := 0
	err = EachRow(text, func(row []string) error {
		if cells += len(row); cells > maxKeptCells {
			return fmt.Errorf("the table has more cells than the limit of %d", maxKeptCells)
		}
		rows = append(rows, slices.Clone(row))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// EachRow passes on a table's rows, without the blank ones and with each cell
// trimmed. Titles and comments are kept, so rows may differ in length. The
// slice is reused for the next row, and text is overwritten.
func EachRow(text []byte, use func(row []string) error) (err error) {
	if len(text) > MaxTableBytes {
		return ErrTableSize
	}
	if len(text) > 0 && text[0] >= utf8.RuneSelf { // which may begin a byte-order mark
		if text, err = io.ReadAll(decode(bytes.NewReader(text))); err != nil {
			return err
		}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return ErrNotText
	}
	text = withPlainLineEnds(text)
	separator, cut, rows := steadiestSeparator(text), cutLines, 0
	if separator == ' ' {
		for i, c := range text {
			if c == '\t' {
				text[i] = ' '
			}
		}
	}
	if recordsFit(text, separator) && cutQuoted(text, separator, func([]string) error { return nil }) == nil {
		cut = cutQuoted
	}
	return cut(text, separator, func(row []string) error {
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if cmp.Or(row...) == "" {
			return nil
		}
		if rows++; rows > MaxRows {
			return ErrRows
		}
		return use(row)
	})
}

// withPlainLineEnds turns CR LF and CR into LF, in place.
func withPlainLineEnds(text []byte) []byte {
	plain, afterCR := text[:0], false
	for _, c := range text {
		if c == '\r' {
			plain = append(plain, '\n')
		} else if c != '\n' || !afterCR {
			plain = append(plain, c)
		}
		afterCR = c == '\r'
	}
	return plain
}

// recordsFit checks the limits of a row beforehand, since encoding/csv has none.
func recordsFit(text []byte, separator byte) bool {
	start, columns, quoted := 0, 1, false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '\n':
			start, columns = i+1, 1
		case c == separator && (c != ' ' || i > start && text[i-1] != ' '):
			columns++
		}
		if columns > MaxColumns || i-start >= MaxRowBytes {
			return false
		}
	}
	return true
}

// cutQuoted reads text whose quotes follow RFC 4180, so that a cell may span lines.
func cutQuoted(text []byte, separator byte, use func([]string) error) error {
	table := csv.NewReader(bytes.NewReader(text))
	table.Comma, table.FieldsPerRecord, table.TrimLeadingSpace, table.ReuseRecord = rune(separator), -1, separator != '\t', true
	for {
		row, err := table.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
	}
}

// cutLines reads text with stray quotes. With csv's LazyQuotes, a cell such as
// "shy" child would run on into later rows, and give one row another's last cells.
func cutLines(text []byte, separator byte, use func([]string) error) error {
	var row []string
	for line := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' }) {
		if row = row[:0]; len(line) > MaxRowBytes {
			return ErrRowSize
		}
		for column, cell := range Cells(line, separator) {
			if column == MaxColumns {
				return ErrColumns
			}
			row = append(row, string(cell))
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return nil
}

// steadiestSeparator returns the one that cuts the most lines into the same
// number of cells.
func steadiestSeparator(text []byte) byte {
	const sample = 200
	lines := bytes.SplitN(bytes.TrimSpace(text), []byte("\n"), sample+1)
	lines = lines[:min(len(lines), sample)]
	best, most := byte(','), 0
	for _, separator := range []byte(Separators) {
		if separator == ' ' {
			most *= 2 // titles and cells hold spaces too
		}
		linesOfWidth := map[int]int{}
		for _, line := range lines {
			width := 0
			for range Cells(line[:min(len(line), MaxRowBytes)], separator) {
				width++
			}
			if linesOfWidth[width]++; width > 1 && linesOfWidth[width] > most {
				best, most = separator, linesOfWidth[width]
			}
		}
	}
	return best
}
