package labels

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A wanted column is one without which a row is no header.
type wanted struct {
	what  string
	flag  string // that names the column, if any
	names []string
}

// or narrows the search to the column that the user named, if any.
func (w wanted) or(name string) wanted {
	if name == "" {
		return w
	}
	return wanted{fmt.Sprintf("the name %q", name), w.flag, []string{heading(name)}}
}

// A grid is a header and the rows below it, without the blank ones.
type grid struct {
	header   []string
	headings []string // the header, as heading returns it
	rows     []record
}

// heading keeps the letters and digits of a cell, in lower case.
func heading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

func newGrid(header []string) *grid {
	g := &grid{header: header}
	for _, cell := range header {
		g.headings = append(g.headings, heading(cell))
	}
	return g
}

// find returns the columns that have any of the names, best first.
func (g *grid) find(names []string) []int {
	var columns []int
	for _, name := range names {
		for c, h := range g.headings {
			if h == name && g.header[c] != "" {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func (g *grid) cells(column int) []string {
	cells := make([]string, len(g.rows))
	for i, row := range g.rows {
		cells[i] = row.cell(column)
	}
	return cells
}

// column returns the cells of the best column, or empty cells if there is none.
func (g *grid) column(names []string) []string {
	if columns := g.find(names); len(columns) > 0 {
		return g.cells(columns[0])
	}
	return make([]string, len(g.rows))
}

// findGrid returns the one table in the sheets that has all the wanted columns.
func findGrid(sheets []sheet, columns ...wanted) (*grid, error) {
	var found *grid
	var foundIn string
	for _, s := range sheets {
		at := slices.IndexFunc(s.top(), func(row record) bool { return len(lacking(row, columns)) == 0 })
		if at < 0 {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("the sheets %q and %q both hold a table: save the right one as a file of its own", foundIn, s.name)
		}
		header := s.rows[at].cells()
		found, foundIn = newGrid(append(header, make([]string, max(0, s.width-len(header)))...)), s.name
		if err := found.fill(s.rows[at+1:]); err != nil {
			return nil, err
		}
	}
	if found == nil {
		return nil, NoTableError{noHeader(sheets, columns)}
	}
	if len(found.rows) == 0 {
		return nil, errNoSubjects
	}
	return found, nil
}

// A NoTableError tells that a file cannot be read, or that no row of it names both ids and diagnoses.
type NoTableError struct{ error }

func (e NoTableError) Unwrap() error { return e.error }

var errNoSubjects = errors.New("has no subjects below its header")

func (g *grid) fill(rows []record) error {
	header := newRecord(g.header).trimmed()
	for _, row := range rows {
		if row.trimmed().width() > len(g.header) {
			return fmt.Errorf("the row %.60q has %d cells and the header has %d: put quotes round any cell that holds the separator",
				row, row.width(), len(g.header))
		}
		// Tables pasted together repeat their header.
		if !strings.EqualFold(string(row.trimmed()), string(header)) {
			g.rows = append(g.rows, row)
		}
	}
	return nil
}

func lacking(row record, columns []wanted) []wanted {
	lacks := slices.Clone(columns)
	for cell := range row.filled() {
		name := heading(cell)
		lacks = slices.DeleteFunc(lacks, func(w wanted) bool { return slices.Contains(w.names, name) })
	}
	return lacks
}

// noHeader says what the likeliest header lacks.
func noHeader(sheets []sheet, columns []wanted) error {
	var best record
	lacks := columns
	for _, s := range sheets {
		for _, row := range s.top() {
			row = row.trimmed()
			l := lacking(row, columns)
			if len(l) < len(lacks) || len(l) == len(lacks) && (best == "" || row.width() > best.width()) {
				best, lacks = row, l
			}
		}
	}
	if best == "" {
		return errors.New("is empty")
	}
	var what, flags []string
	for _, w := range lacks {
		what = append(what, w.what)
		if w.flag != "" {
			flags = append(flags, w.flag+" NAME")
		}
	}
	usual := slices.IndexFunc(lacks[0].names, func(name string) bool { return name != abideLabel }) // which implies a coding
	advice := fmt.Sprintf("head it %q", lacks[0].names[max(usual, 0)])
	if len(flags) > 0 {
		advice = "give " + strings.Join(flags, " and ")
	}
	return fmt.Errorf("found no column with %s among %s: %s", strings.Join(what, " or "), quoted(best.cells()), advice)
}
