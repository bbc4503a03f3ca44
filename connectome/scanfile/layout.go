package scanfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
)

// A text's layout is learnt from its head, and its dialect from the head's last
// lines, which lie past any titles.
const (
	headBytes   = 32 << 10
	sampleBytes = 512
	maxHeaders  = 8
)

var errNoNumbers = errors.New("the file holds no numbers")

// A textFile is a table of numbers, found among its titles, headers and notes.
type textFile struct {
	lines delimited.Lines
	store []byte           // the short lines of head
	held  int              // the size of head
	head  []delimited.Line // once open, from the first row of data on
	taken int              // how many of head have been read

	dialect
	sample      row // a typical row of data
	row         row // the current one
	width       int
	headers     [][]string // each of width names
	labelling   []int      // the columns that hold words or nothing
	fingerprint string

	maxColumns int
	fault      error // the first in head
	// byRow is set if the rows may be vectors, each of which is read or refused alone.
	byRow      bool
	again      []delimited.Line // to be read before any others
	lastRemark int              // the last line that has been put in again
}

// open reads as far as the first row of data, and leaves it in t.row. With
// t.byRow, that is a sound row and not the first, until start is called.
func (t *textFile) open(src io.Reader, atlas *connectome.Atlas) error {
	t.reset(src, lineLimits(atlas))
	return t.findLayout(atlas)
}

func (t *textFile) reset(src io.Reader, limit lineLimit) {
	t.maxColumns, t.row.most, t.sample.most, t.lines.MaxBytes = limit.columns, limit.columns, limit.columns, limit.bytes
	t.lines.Reset(src)
}

func (t *textFile) findLayout(atlas *connectome.Atlas) error {
	t.headers, t.labelling, t.fingerprint = nil, nil, ""
	t.fault, t.byRow, t.again, t.lastRemark = nil, false, nil, 0
	if err := t.readHead(); err != nil {
		return cmp.Or(t.fault, err)
	}
	if opened, err := t.openRows(atlas); opened {
		return err
	} else if err := cmp.Or(t.fault, err); err != nil {
		return err
	}
	if err := t.takeSample(atlas); err != nil {
		return err
	}
	first := slices.IndexFunc(t.head, func(line delimited.Line) bool {
		t.row.parse(line, t.dialect)
		return t.row.filled > 0 && !t.isComment() && !t.isWordy() && !t.isNumberedHeader(atlas)
	})
	if first < 0 {
		return errNoNumbers
	}
	if len(t.row.values) > t.maxColumns {
		return t.errColumns()
	}
	above := t.head[:first]
	t.head, t.taken = t.head[first:], 1
	if t.width = t.row.filled; t.sample.filled <= len(t.row.values) {
		t.width = max(t.width, t.sample.filled)
	}
	if err := t.readHeaders(above); err != nil {
		return err
	}
	t.findLabellingColumns()
	return nil
}

func (t *textFile) readHead() error {
	clear(t.head)
	t.store, t.head, t.held = t.store[:0], t.head[:0], 0
	for t.held <= headBytes {
		before := len(t.head)
		if err := t.extendHead(1); err != nil || len(t.head) == before {
			return err
		}
	}
	return t.extendHead(3) // since a header may fill the head by itself
}

// extendHead takes more lines, as far as the text and the room go.
func (t *textFile) extendHead(lines int) error {
	for ; lines > 0 && t.held < 2*t.lines.MaxBytes; lines-- {
		line, err := t.lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if line.Fault != nil {
			if t.fault = cmp.Or(t.fault, err); !errors.Is(err, delimited.ErrNotText) {
				t.held += t.lines.MaxBytes // so that a file of such lines is soon given up
			}
		} else if err != nil {
			return err
		}
		if t.held += len(line.Text); len(line.Text) > headBytes {
			line.Text = bytes.Clone(line.Text)
		} else {
			t.store = append(t.store, line.Text...)
			line.Text = t.store[len(t.store)-len(line.Text):]
		}
		t.head = append(t.head, line)
	}
	return nil
}

// twoHeadings shows that the likes of 50003,1 are two numbers, not one with a decimal comma.
var twoHeadings = regexp.MustCompile(`^\w*,\pL\w*$`)

// takeSample finds the dialect, and the row with the most numbers.
func (t *textFile) takeSample(atlas *connectome.Atlas) error {
	start := len(t.head)
	for size := 0; start > 0 && (size < sampleBytes || len(t.head)-start < 2); {
		start--
		size += len(t.head[start].Text)
	}
	t.dialect = detectDialect(t.head[start:])
	if t.point == ',' && t.separator == '\t' && twoHeadings.Match(t.head[0].Text) {
		t.dialect = dialect{',', '.'}
	}
	most := 0
	for _, line := range t.head[start:] {
		if t.row.parse(line, t.dialect); t.row.numbers() >= max(most, 1) && !isIndex(t.row.values, atlas) {
			most, t.row, t.sample = t.row.numbers(), t.sample, t.row
		}
	}
	if most == 0 {
		return errNoNumbers
	}
	return t.checkThousands(t.head[start:])
}

var thousands = regexp.MustCompile(`^-?[1-9]\d{0,2}([.,]\d{3})?$`)

// checkThousands refuses numbers such as 987 and 1,023, whose mark may as well group thousands.
func (t *textFile) checkThousands(lines []delimited.Line) error {
	var plain, marked [][]byte
	for _, line := range lines {
		for _, cell := range delimited.Cells(line.Text[:min(len(line.Text), sampleBytes)], t.separator) {
			switch {
			case !thousands.Match(cell) && bytes.IndexByte(cell, t.point) >= 0:
				return nil
			case bytes.IndexByte(cell, t.point) >= 0:
				marked = append(marked, cell)
			case thousands.Match(cell) && len(cell) >= 3:
				plain = append(plain, cell)
			}
		}
	}
	if len(marked) == 0 || len(plain) <= len(lines) { // an index accounts for one a line
		return nil
	}
	return fmt.Errorf("the mark in %q may be a decimal mark or may group thousands: save the file without digit grouping", marked[0])
}

// isWordy says whether the current row has words and far fewer numbers than data has.
func (t *textFile) isWordy() bool {
	return len(t.row.words) > 0 && 2*t.row.numbers() <= t.sample.numbers()
}

// isComment tells a comment from a row of data that opens with #2001 or #N/A.
// A Markdown fence counts as one.
func (t *textFile) isComment() bool {
	return bytes.HasPrefix(t.row.Text, []byte("# ")) || t.row.Text[0] == '#' && t.isWordy() || bytes.HasPrefix(t.row.Text, []byte("```"))
}

// isNumberedHeader recognises such as "0,1,2", ",0" and "id,1,2,3,y".
func (t *textFile) isNumberedHeader(atlas *connectome.Atlas) bool {
	if t.row.numbers() == 1 && t.sample.numbers() > 1 {
		return t.row.values[t.row.filled-1] == 0
	}
	numbers := slices.DeleteFunc(slices.Clone(t.row.values), math.IsNaN)
	return 2*len(numbers) > t.sample.numbers() && isIndex(numbers, atlas)
}

// countsColumns is isNumberedHeader where no sample has been taken.
func (t *textFile) countsColumns(atlas *connectome.Atlas) bool {
	if isWhole := func(v float64) bool { return v == math.Trunc(v) || math.IsNaN(v) }; t.row.filled > 2 && !isWhole(t.row.values[t.row.filled/2]) {
		return false // which spares a row of data the copy
	}
	return isIndex(slices.DeleteFunc(slices.Clone(t.row.values), math.IsNaN), atlas)
}

// readHeaders keeps those lines above the data that name each column.
func (t *textFile) readHeaders(above []delimited.Line) error {
	const unmistakable = 24 // more cells than a title has
	for _, line := range above {
		if t.readFingerprint(line) {
			continue
		}
		names := splitHeader(line.Text, t.separator, t.maxColumns)
		for _, other := range []byte(delimited.Separators) {
			if len(names) == 1 && t.width >= unmistakable {
				names = splitHeader(line.Text, other, t.maxColumns)
			}
		}
		switch n := len(names); {
		case n < 2:
		case n >= t.width && n <= len(t.row.values):
			t.width, t.headers = n, append(t.headers, names)
		case n == t.width-1: // R gives its row names no heading
			t.headers = append(t.headers, slices.Insert(names, 0, ""))
		case n >= max(unmistakable, t.width/2) && line.Number == above[len(above)-1].Number && !repeats(names):
			return fmt.Errorf("line %d names %d columns, but line %d has %d", line.Number, n, t.row.Number, t.width)
		}
	}
	t.headers = slices.DeleteFunc(t.headers, func(names []string) bool { return len(names) != t.width })
	t.headers = t.headers[max(0, len(t.headers)-maxHeaders):]
	return nil
}

func splitHeader(text []byte, separator byte, maxColumns int) []string {
	if bytes.HasPrefix(text, []byte("# ")) {
		text = text[2:]
	}
	names, filled := make([]string, 0, 256), 0
	for column, cell := range delimited.Cells(text, separator) {
		if column > maxColumns {
			break
		}
		if names = append(names, string(cell)); len(cell) > 0 {
			filled = len(names)
		}
	}
	if filled > 1 && !strings.HasPrefix(names[1], "#") { // the mark is the line's, as in C-PAC's #Mean_1,Mean_2
		names[0] = strings.TrimPrefix(names[0], "#")
	}
	return names[:filled]
}

// repeats tells prose from a header, whose names are distinct.
func repeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}

func (t *textFile) readFingerprint(line delimited.Line) bool {
	fingerprint := findFingerprint(line.Text[:min(len(line.Text), sampleBytes)])
	if fingerprint != "" {
		t.fingerprint = fingerprint
	}
	return fingerprint != ""
}

// wordOrDate does not match a misspelt number, such as (2.5) or #DIV/0!.
var wordOrDate = regexp.MustCompile(`^[^#]*\pL|^#\w+$|\d[-:/_]\d`)

// findLabellingColumns notes the columns of words, and an empty margin on the left.
func (t *textFile) findLabellingColumns() {
	for column, cell := range delimited.Cells(t.row.Text, t.separator) {
		if len(cell) > 0 || t.sample.cell(column, t.dialect) != "" || t.heading(column) != "" || column == maxHeaders {
			break
		}
		t.labelling = append(t.labelling, column)
	}
	for _, column := range t.row.words[:min(len(t.row.words), maxLabelling)] {
		if _, again := slices.BinarySearch(t.sample.words, column); again && wordOrDate.MatchString(t.row.cell(column, t.dialect)) {
			t.labelling = append(t.labelling, column)
		}
	}
}

// heading returns a column's nearest name, in lower case and with _ between words.
func (t *textFile) heading(column int) string {
	for _, names := range slices.Backward(t.headers) {
		if name := canonical(names[column]); name != "" && !strings.HasPrefix(name, "unnamed_") {
			return name
		}
	}
	return ""
}
