package scanfile

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"github.com/boldbox/boldbox/internal/delimited"
	"github.com/boldbox/boldbox/kernel"
)

// longestCell is more than %f makes of any float64, and than any id needs.
const longestCell = 400

// A dialect is how a text file writes its numbers.
type dialect struct{ separator, point byte }

// A row is a line of text read as numbers.
type row struct {
	delimited.Line
	values []float64 // one a cell; NaN for a cell that is empty, missing or a word
	words  []int     // the columns that hold words
	empty  int       // how many cells hold nothing
	filled int       // how many cells remain without the empty ones at the end
	most   int
	padded []byte
	// wait is how many cells to read singly before the next try at a run, and patience its last value.
	wait, patience int
}

// numbers counts the cells that hold a number or a mark such as n/a.
func (r *row) numbers() int { return len(r.values) - len(r.words) - r.empty }

// parse reads a line. It stops soon after r.most cells.
func (r *row) parse(line delimited.Line, d dialect) {
	r.Line, r.words, r.empty, r.filled = line, r.words[:0], 0, 0
	r.padded = append(append(r.padded[:0], line.Text...), make([]byte, padding)...)
	text, size, values := r.padded, len(line.Text), r.values[:0]
	point := d.point
	if point == d.separator {
		point = '.' // decimal commas then stand within quotes only
	}
	for at := 0; at <= size && len(values) <= r.most; {
		// The first cell is often an id.
		if r.wait--; r.wait < 0 && at > 0 {
			values, at = r.appendRun(values, text[:min(size, at+r.most)], at, dialect{d.separator, point})
		}
		for text[at] == ' ' {
			at++
		}
		value, end, ok := parseDecimal(text, at, point)
		if ok && (text[end] == d.separator || end == size) {
			values, at = append(values, value), end+1
			r.filled = len(values)
			continue
		}
		cell, rest, more := delimited.Cut(text[at:size], d.separator)
		if value, ok = parsePaddedCell(cell, d.point); len(cell) == 0 {
			r.empty++
		} else if r.filled = len(values) + 1; !ok {
			r.words = append(r.words, len(values))
		}
		if values, at = append(values, value), size-len(rest); !more {
			break
		}
	}
	r.values = values
}

// appendRun reads short decimals, as C-PAC writes them, many at a time. Each
// failure doubles the wait, so other numbers lose little by the attempts.
func (r *row) appendRun(values []float64, text []byte, at int, d dialect) ([]float64, int) {
	const mostPatience = 4096
	values, taken := kernel.AppendDecimals(values, text[at:], d.separator, d.point)
	if r.patience = min(2*r.patience+1, mostPatience); taken > 0 {
		r.patience, r.filled = 0, len(values)
	}
	r.wait = r.patience
	return values, at + taken
}

// cell returns the text in a column.
func (r *row) cell(column int, d dialect) string {
	for i, cell := range delimited.Cells(r.Text, d.separator) {
		if i == column {
			return string(cell[:min(len(cell), longestCell)])
		}
	}
	return ""
}

var missingMarks = bytes.Fields([]byte("n/a na nan -nan #n/a <na> null none"))

// grouped matches a number with marks between its thousands, by decimal mark.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+\.\d+$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.' \x{a0}\x{202f}]\d{3})+,\d+$`),
}

// parsePaddedCell is parseCell for a cell within padded text, and is quicker on a quoted number.
func parsePaddedCell(cell []byte, point byte) (value float64, ok bool) {
	if len(cell) > 0 {
		if value, end, ok := parseDecimal(cell[:len(cell)+padding], 0, point); ok && end == len(cell) {
			return value, true
		}
	}
	return parseCell(cell, point)
}

// parseCell reads a number in any spelling. A word gives NaN and false.
func parseCell(cell []byte, point byte) (value float64, ok bool) {
	for _, mark := range missingMarks {
		if len(cell) == len(mark) && bytes.EqualFold(cell, mark) {
			return math.NaN(), true
		}
	}
	if len(cell) == 0 || len(cell) > longestCell || cell[len(cell)-1] == ',' {
		return math.NaN(), false
	}
	plain := make([]byte, 0, 32)
	cell, minus := bytes.CutPrefix(cell, []byte("−"))
	if minus {
		plain = append(plain, '-')
	}
	hasGroups := false
	for _, c := range cell {
		switch {
		case c == point:
			plain = append(plain, '.')
		case c == '.' || c == ',' || c == '\'' || c == ' ' || c >= 0x80:
			hasGroups = true
		case c == '#' || c == '_' || c|0x20 == 'x': // the last two are Go's own syntax to strconv
			return math.NaN(), false
		default:
			plain = append(plain, c)
		}
	}
	if hasGroups && !grouped[point].Match(cell) {
		return math.NaN(), false
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return math.NaN(), false
	}
	return value, true
}

// detectDialect returns the dialect that reads most of the lines as numbers.
func detectDialect(lines []delimited.Line) dialect {
	best, most := dialect{delimited.Separators[0], '.'}, 0
	for _, separator := range []byte(delimited.Separators) {
		d := dialect{separator, '.'}
		read, size := d.coverage(lines)
		if withCommas, _ := (dialect{separator, ','}).coverage(lines); withCommas > read {
			d.point, read = ',', withCommas
		}
		// A less trusted separator must do clearly better than find a number within an id.
		if read > most+most/4 {
			best, most = d, read
		}
		if most+most/4 >= size {
			break
		}
	}
	return best
}

// coverage returns how many bytes it read as numbers, of how many it tried.
func (d dialect) coverage(lines []delimited.Line) (read, size int) {
	for _, line := range lines {
		text := line.Text[:min(len(line.Text), sampleBytes)]
		if size += len(text); d.point == ',' && bytes.IndexByte(text, ',') < 0 {
			continue
		}
		for _, cell := range delimited.Cells(text, d.separator) {
			if _, ok := parseCell(cell, d.point); ok {
				read += len(cell)
			}
		}
	}
	return read, size
}
