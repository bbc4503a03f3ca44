package scanfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
)

// maxLabelling is the most columns of ids, labels and the like beside the values.
const maxLabelling = 64

// The headings of columns that hold no signal.
var (
	timeHeadings   = setOf("time t tr time_s time_sec seconds timepoint time_point timestamp frame volume vol sub_brick")
	regionHeadings = setOf("region regions roi rois node parcel name label labels index row edge feature")
)

func (r *Reader) readText(src *bufio.Reader, yield sink) error {
	t := &r.text
	if err := t.open(src, r.Atlas); err != nil {
		return err
	}
	if table := t.vectorTable(r.Atlas); table != nil {
		if either, err := t.hasRowPerRegion(table, r.Atlas); err != nil {
			return err
		} else if !either {
			return r.readTable(table, yield)
		}
	}
	if err := t.readGrid(&r.grid, r.Atlas); err != nil {
		return err
	}
	if err := r.keepAverages(); err != nil {
		return err
	}
	return r.interpret(yield)
}

// readGrid reads all the rows, setting aside the columns that only label them.
func (t *textFile) readGrid(g *grid, atlas *connectome.Atlas) error {
	for column := range t.width {
		if name := t.heading(column); timeHeadings[name] || regionHeadings[name] || idHeadings[name] {
			t.labelling = append(t.labelling, column)
		}
	}
	if err := t.settleLabelling(); err != nil {
		return err
	}
	opensWithZero := t.row.cell(t.width-1, t.dialect) == "0"
	*g = grid{cols: t.width - len(t.labelling), values: g.values[:0], fingerprint: t.fingerprint}
	g.rowNames = make([][]string, len(t.labelling))
	for _, names := range t.headers {
		g.colNames = append(g.colNames, appendExcept(nil, names, t.labelling))
	}
	err := t.start()
	for ; err == nil; err = t.next() {
		if err := t.checkRow(); err != nil && t.byRow {
			g.addDamaged(t, err)
		} else if err != nil {
			return err
		}
		if g.rows++; g.rows*t.width > MaxValues {
			return errValues
		}
		g.values = appendExcept(g.values, t.row.values[:t.width], t.labelling)
		for i, column := range t.labelling {
			g.rowNames[i] = append(g.rowNames[i], t.row.cell(column, t.dialect))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	for i, column := range slices.Backward(t.labelling) {
		if timeHeadings[t.heading(column)] {
			g.timeInRows, g.rowNames = true, slices.Delete(g.rowNames, i, i+1)
		}
	}
	if _, misfit := vectorRegions(g.rows-1, atlas); misfit == nil && g.cols == 1 && opensWithZero {
		g.values, g.rows, g.rowNames = g.values[1:], g.rows-1, nil // pandas heads a lone column 0
	}
	g.setAsideIndexes(atlas)
	return nil
}

// countAt returns what a damaged row's first cell would be if the column counts the rows.
func (g *grid) countAt(row int) float64 {
	for sound := range g.rows {
		if g.damaged[sound] == nil {
			return g.values[sound*g.cols] + float64(row-sound)
		}
	}
	return math.NaN()
}

func (t *textFile) settleLabelling() error {
	slices.Sort(t.labelling)
	if t.labelling = slices.Compact(t.labelling); len(t.labelling) > maxLabelling {
		return t.notANumber(t.labelling[maxLabelling])
	}
	return nil
}

// setAsideIndexes turns leading columns that count or time the rows into their names.
func (g *grid) setAsideIndexes(atlas *connectome.Atlas) {
	for range 2 { // a row number, then a time
		if g.cols < 2 {
			return
		}
		first := make([]float64, g.rows)
		for i := range first {
			if first[i] = g.values[i*g.cols]; g.damaged[i] != nil && first[i] != math.Trunc(first[i]) {
				first[i] = g.countAt(i)
			}
		}
		if !isIndex(first, atlas) {
			return
		}
		names := make([]string, g.rows)
		for i, v := range first {
			names[i] = strconv.FormatFloat(v, 'f', -1, 64)
			copy(g.values[i*(g.cols-1):], g.values[i*g.cols+1:(i+1)*g.cols])
		}
		g.cols--
		g.values, g.rowNames = g.values[:g.rows*g.cols], append(g.rowNames, names)
		for i := range g.colNames {
			g.colNames[i] = g.colNames[i][1:]
		}
	}
}

// appendExcept appends all but the elements at the sorted indices.
func appendExcept[T any](dst, src []T, except []int) []T {
	start := 0
	for _, i := range except {
		dst, start = append(dst, src[start:i]...), i+1
	}
	return append(dst, src[start:]...)
}

// start moves to the first row of data, if open has not.
func (t *textFile) start() error {
	if !t.byRow {
		return nil
	}
	err := t.nextRow()
	if errors.Is(err, io.EOF) {
		return errors.New("the table has no row for a scan, only totals, means or notes")
	}
	return err
}

// next moves to the next row of data. After the last, the error is io.EOF.
func (t *textFile) next() error {
	if t.byRow {
		return t.nextRow()
	}
	note := 0
	for {
		line, err := t.nextLine()
		if err != nil {
			return err
		}
		t.row.parse(line, t.dialect)
		switch {
		case len(t.headers) > 0 && t.isWordy() && t.isHeader(line):
			return fmt.Errorf("line %d is a second header: give each run a file of its own", line.Number)
		case bytes.HasPrefix(line.Text, []byte("# name: ")):
			return errSecondVariable(line)
		case t.isComment():
		case t.isNote() || len(t.row.words) > 0 && summaries[canonical(t.row.cell(0, t.dialect))]:
			note = line.Number
		case note != 0:
			return fmt.Errorf("line %d is text amid the rows of numbers", note)
		default:
			return nil
		}
	}
}

func errSecondVariable(line delimited.Line) error {
	return fmt.Errorf("line %d begins a second Octave variable: save the scan in a file of its own", line.Number)
}

func (t *textFile) nextLine() (line delimited.Line, err error) {
	if len(t.again) > 0 {
		line, t.again = t.again[0], t.again[1:]
		return line, nil
	}
	if t.taken == len(t.head) {
		return t.lines.Next()
	}
	t.taken++
	return t.head[t.taken-1], nil
}

func (t *textFile) isHeader(line delimited.Line) bool {
	names := splitHeader(line.Text, t.separator, t.maxColumns)
	return slices.ContainsFunc(t.headers, func(header []string) bool { return slices.Equal(header, names) })
}

// summaries open a row that a spreadsheet's user adds below the data.
var summaries = setOf("total totals sum mean average")

var prose = regexp.MustCompile(`\pL[.:,]? +\S`)

// isNote recognises a remark below the data, which must not be mistaken for a
// row that was cut off within its id.
func (t *textFile) isNote() bool {
	mayBeRow := !t.row.Ended && len(t.labelling) > 0 && t.row.filled == 1
	return t.isWordy() && t.row.numbers() <= len(t.row.words) && !mayBeRow && prose.Match(t.row.Text)
}

// checkRow refuses a row that is damaged or cut short.
func (t *textFile) checkRow() error {
	r := &t.row
	if t.byRow {
		if err := t.checkCells(); err != nil {
			return err
		}
	}
	if len(r.values) < t.width && !r.Ended {
		return fmt.Errorf("the file is cut short in line %d, after %d of %d values", r.Number, r.filled, t.width)
	}
	if len(r.values) < t.width || r.filled > t.width {
		return fmt.Errorf("line %d has %d values, where %d are expected", r.Number, r.filled, t.width)
	}
	if last := t.width - 1; !r.Ended && len(r.values) == t.width && !slices.Contains(t.labelling, last) {
		if cell := r.cell(last, t.dialect); slices.Contains(r.words, last) || t.isStump(cell, r.values[last]) {
			return fmt.Errorf("the file is cut short in the last number of line %d, %.30q; if that is whole, end the line", r.Number, cell)
		}
	}
	for _, column := range r.words {
		if !slices.Contains(t.labelling, column) {
			return t.notANumber(column)
		}
	}
	return nil
}

func (t *textFile) notANumber(column int) error {
	return fmt.Errorf("line %d, column %d: %.30q is not a number", t.row.Number, column+1, t.row.cell(column, t.dialect))
}

// isStump says whether the file's last cell has fewer decimals than any other
// in the head. Among n others, a whole number has under one chance in n of that.
func (t *textFile) isStump(last string, value float64) bool {
	const enoughIfAlike, enough = 8, 100
	if last == "" {
		return t.sample.filled == t.width && t.sample.Number != t.row.Number
	} else if math.IsNaN(value) || math.IsInf(value, 0) {
		return false
	}
	has, others, fewest, most := t.decimals([]byte(last)), 0, math.MaxInt, 0
	for _, line := range t.head {
		for column, cell := range delimited.Cells(line.Text, t.separator) {
			v, _ := parseCell(cell, t.point)
			isLast := line.Number == t.row.Number && column == t.width-1
			mayBeIndex := column == 0 && t.width > 1
			if isLast || mayBeIndex || math.IsNaN(v) || v == 0 && value != 0 || slices.Contains(t.labelling, column) {
				continue
			}
			others, fewest, most = others+1, min(fewest, t.decimals(cell)), max(most, t.decimals(cell))
			if fewest <= has {
				return false
			}
		}
	}
	return others >= enough || others >= enoughIfAlike && fewest == most
}

// decimals counts what follows the decimal mark, the exponent included.
func (d dialect) decimals(cell []byte) int {
	_, after, _ := bytes.Cut(cell, []byte{d.point})
	return len(after)
}
