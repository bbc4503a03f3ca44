// Package delimited reads tables saved as text, with whatever separator, line
// ends and byte-order mark they were given.
//
// Call ReadAll for a small table. For a large one, take Lines and Cut them
// into cells, which allocates nothing.
package delimited

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Separators lists the separators in order of trust: a comma may also be a
// decimal mark, and a space part of a cell. A space stands for any run of
// spaces and tabs.
const Separators = "\t;|, "

// MaxTableBytes is the most text that ReadAll accepts.
const MaxTableBytes = 32 << 20

// ReadAll returns a table's rows, without the blank ones and with each cell
// trimmed. Titles and comments are kept, so rows may differ in length.
func ReadAll(src io.Reader) ([][]string, error) {
	text, err := io.ReadAll(io.LimitReader(decode(src), MaxTableBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxTableBytes:
		return nil, fmt.Errorf("the table is larger than the limit of %d MiB", MaxTableBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return nil, ErrNotText
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	separator := steadiestSeparator(text)
	if separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	table := csv.NewReader(bytes.NewReader(text))
	table.Comma, table.FieldsPerRecord, table.LazyQuotes = rune(separator), -1, true
	table.TrimLeadingSpace = separator != '\t'
	var rows [][]string
	for {
		row, err := table.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			rows = append(rows, row)
		}
	}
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
			for range Cells(line, separator) {
				width++
			}
			if linesOfWidth[width]++; width > 1 && linesOfWidth[width] > most {
				best, most = separator, linesOfWidth[width]
			}
		}
	}
	return best
}
