// Package delimited reads tables saved as text, with whatever separator, line
// ends and byte-order mark they were given.
//
// Call ReadAll for a small table. For a large one, take Lines and Cut them
// into cells, which allocates nothing.
package delimited

import (
	"bytes"
	"cmp"
	"encoding/csv"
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
	rows, err := cutQuoted(text, separator)
	if err != nil {
		rows = cutLines(text, separator)
	}
	for _, row := range rows {
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return cmp.Or(row...) == "" }), nil
}

// cutQuoted reads text whose quotes follow RFC 4180, so that a cell may span lines.
func cutQuoted(text []byte, separator byte) ([][]string, error) {
	if separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	table := csv.NewReader(bytes.NewReader(text))
	table.Comma, table.FieldsPerRecord, table.TrimLeadingSpace = rune(separator), -1, separator != '\t'
	return table.ReadAll()
}

// cutLines reads text with stray quotes. With csv's LazyQuotes, a cell such as
// "shy" child would run on into later rows, and give one row another's last cells.
func cutLines(text []byte, separator byte) (rows [][]string) {
	for line := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' }) {
		var row []string
		for _, cell := range Cells(line, separator) {
			row = append(row, string(cell))
		}
		rows = append(rows, row)
	}
	return rows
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
