package labels

import (
	"iter"
	"strings"
)

// A record is a row's cells in one string. It takes a byte for an empty cell,
// where a slice of strings takes 16, and wide tables are mostly empty.
type record string

// cellEnd is in no cell, since neither text nor XML may hold it.
const cellEnd = "\x00"

func newRecord(cells []string) record { return record(strings.Join(cells, cellEnd)) }

func (r record) cells() []string { return strings.Split(string(r), cellEnd) }

// filled yields the cells that are not empty.
func (r record) filled() iter.Seq[string] {
	return strings.FieldsFuncSeq(string(r), func(c rune) bool { return c == 0 })
}

// cut returns the first cell and the others. Past the end, all cells are empty.
func (r record) cut() (cell string, rest record) {
	cell, after, _ := strings.Cut(string(r), cellEnd)
	return cell, record(after)
}

func (r record) cell(column int) (cell string) {
	for range column + 1 {
		if r == "" {
			return ""
		}
		cell, r = r.cut()
	}
	return cell
}

// trimmed drops the empty cells at the end.
func (r record) trimmed() record { return record(strings.TrimRight(string(r), cellEnd)) }

func (r record) width() int { return strings.Count(string(r), cellEnd) + 1 }

// String shows the start of the row, for a message.
func (r record) String() string {
	const enough = 240
	return strings.ReplaceAll(string(r[:min(len(r), enough)]), cellEnd, ", ")
}
