package scanfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
)

// The rows of a table of vectors are people, so a damaged one must cost no
// other. This file finds such a table's layout from a sound row, wherever that
// is, and tells its damaged rows from its titles and notes.

// openRows is for a file whose rows may be vectors. It reports false for any other.
// It leaves a sound row in t.row, from which to learn the columns.
func (t *textFile) openRows(atlas *connectome.Atlas) (bool, error) {
	longest := 0
	for _, line := range t.head {
		longest = max(longest, len(line.Text))
	}
	if atlas != nil && longest < 2*connectome.Edges(len(atlas.Regions))-1 {
		return false, nil
	}
	const lines = 8 // enough to outvote a few damaged ones
	if longest > 2*connectome.MaxRegions {
		if err := t.extendHead(lines - len(t.head)); err != nil {
			return false, err
		}
	}
	last := t.head[max(0, len(t.head)-lines):]
	t.dialect = detectDialect(last)
	sound := t.soundRow(atlas)
	if sound < 0 {
		return false, nil
	}
	t.sample.parse(t.head[sound], t.dialect)
	first := t.firstRow(sound, atlas)
	t.row.parse(t.head[sound], t.dialect)
	t.width = t.row.filled
	if len(t.row.values) > t.maxColumns {
		return false, t.errColumns()
	}
	err := t.readHeaders(t.head[:first])
	if err != nil || !t.mayHoldVectors(atlas) {
		t.headers, t.fingerprint = nil, ""
		return false, nil //nolint:nilerr // the ordinary way to open a file meets the same error
	}
	t.head, t.taken, t.byRow = t.head[first:], 0, true
	t.findLabellingColumns()
	return true, t.checkThousands(last)
}

func (t *textFile) mayHoldVectors(atlas *connectome.Atlas) bool {
	if atlas == nil {
		return t.width > connectome.MaxRegions || t.width > 2 && t.tableColumns().declared
	}
	// Each of the smallest atlases has about as many edges as regions.
	spare := t.width - connectome.Edges(len(atlas.Regions))
	return spare >= 0 && spare <= maxLabelling && t.width > len(atlas.Regions)+2
}

// soundRow returns the line of the head that has the most numbers, among those
// of the commonest width. A header counts towards its width too.
func (t *textFile) soundRow(atlas *connectome.Atlas) int {
	type shape struct{ line, width, numbers int }
	var rows []shape
	votes := map[int]int{}
	for i, line := range t.head {
		if t.row.parse(line, t.dialect); bytes.HasPrefix(line.Text, []byte("# ")) || line.Fault != nil {
			continue
		}
		votes[len(t.row.values)] += 2
		if numbers := t.row.numbers(); 2*numbers > t.row.filled && !t.countsColumns(atlas) {
			rows = append(rows, shape{i, len(t.row.values), numbers})
		}
	}
	score := func(s shape) int {
		// Between two lone rows, one with just a vector's numbers is the sound one.
		if _, misfit := vectorRegions(s.numbers, atlas); misfit == nil {
			return votes[s.width] + 1
		}
		return votes[s.width]
	}
	best := shape{line: -1}
	for _, s := range rows {
		if best.line < 0 || s.width == best.width && s.numbers > best.numbers ||
			s.width != best.width && (score(s) > score(best) || score(s) == score(best) && s.numbers > best.numbers) {
			best = s
		}
	}
	return best.line
}

// firstRow returns the line at which the rows begin, damaged or not.
func (t *textFile) firstRow(sound int, atlas *connectome.Atlas) int {
	headed := false
	for i, line := range t.head[:sound] {
		t.row.parse(line, t.dialect)
		switch {
		case bytes.HasPrefix(line.Text, []byte("# ")) || bytes.HasPrefix(line.Text, []byte("```")):
		case line.Fault == nil && (t.namesColumns(atlas) || headed && t.givesUnits()):
			headed = true
		case headed && !t.isRemark(), line.Fault != nil, t.isWide(), t.row.numbers() > max(1, len(t.row.words)):
			return i
		}
	}
	return sound
}

// isWide says whether the current row is far too long for a title or a note.
func (t *textFile) isWide() bool {
	const longestTitle = 200
	return 2*t.row.filled > t.sample.filled && t.row.filled > 2 || len(t.row.Text) > max(longestTitle, len(t.sample.Text)/2)
}

// measurement matches a number that has been spoilt, as in "[0.25]" or "np.float64(0.25)".
var measurement = regexp.MustCompile(`(^|[^\w.])-?\d+\.\d\d`)

// namesColumns says whether the current row is a header: numbered, or mostly of different words.
func (t *textFile) namesColumns(atlas *connectome.Atlas) bool {
	if 2*t.row.numbers() > t.sample.numbers() {
		return t.countsColumns(atlas)
	}
	for _, separator := range []byte(delimited.Separators) { // a header may have its own
		names := slices.DeleteFunc(splitHeader(t.row.Text, separator, t.maxColumns), func(name string) bool {
			_, withPoint := parseCell([]byte(name), '.')
			_, withComma := parseCell([]byte(name), ',')
			return withPoint || withComma || measurement.MatchString(name)
		})
		if slices.Sort(names); 2*len(slices.Compact(names)) > t.sample.numbers() {
			return true
		}
	}
	return false
}

// givesUnits recognises a second header, which says one thing of every column.
func (t *textFile) givesUnits() bool {
	first := t.row.cell(0, t.dialect)
	return t.isWide() && t.row.numbers() == 0 && !bytes.Contains(t.row.Text, []byte("#")) &&
		(first == "" || first == t.row.cell(1, t.dialect) || idHeadings[canonical(first)])
}

// isRemark recognises a line of prose. One that opens with an id and a separator is a row.
func (t *textFile) isRemark() bool {
	first := t.row.cell(0, t.dialect)
	opensWithID := t.separator != ' ' && t.row.filled > 1 && first != "" && !strings.Contains(first, " ")
	return !t.isWide() && !opensWithID && t.row.Fault == nil && (t.isNote() || t.isComment())
}

// nextRow is next for a file of vectors. A remark amid the rows may once have
// been a row, so it is passed on to be refused.
func (t *textFile) nextRow() error {
	var remarks []delimited.Line
	for {
		line, err := t.nextLine()
		if err != nil && line.Fault == nil {
			return err
		}
		t.row.parse(line, t.dialect)
		again, err := t.repeatsHeader()
		switch {
		case err != nil:
			return err
		case again:
		case bytes.HasPrefix(line.Text, []byte("# name: ")):
			return errSecondVariable(line)
		case bytes.HasPrefix(line.Text, []byte("# ")) || t.isComment() && t.isRemark():
			t.readFingerprint(line) // of a table that was joined to this one
		case len(t.row.words) > 0 && summaries[canonical(t.row.cell(0, t.dialect))]:
		case t.isRemark() && line.Number > t.lastRemark:
			if len(remarks) == maxRemarks {
				return fmt.Errorf("line %d is text amid the rows of numbers", remarks[0].Number)
			}
			line.Text = bytes.Clone(line.Text[:min(len(line.Text), sampleBytes)])
			remarks = append(remarks, line)
		case len(remarks) > 0:
			line.Text = bytes.Clone(line.Text)
			t.lastRemark = remarks[len(remarks)-1].Number
			remarks = append(remarks, line)
			t.again, remarks = remarks, nil
		default:
			return nil
		}
	}
}

// maxRemarks is the most lines of notes that may follow one another.
const maxRemarks = 10_000

// repeatsHeader recognises the header of a table that was joined to this one.
// If it differs, the rows below it cannot be read by the first.
func (t *textFile) repeatsHeader() (bool, error) {
	readable := t.row.Fault == nil && len(t.row.values) <= t.maxColumns
	if len(t.headers) == 0 || !readable || !t.isWide() || !t.namesColumns(nil) {
		return false, nil
	}
	if t.isHeader(t.row.Line) {
		return true, nil
	}
	names := map[string]bool{}
	for _, name := range t.headers[len(t.headers)-1] {
		names[name] = true
	}
	unknown := slices.DeleteFunc(splitHeader(t.row.Text, t.separator, t.maxColumns), func(name string) bool { return names[name] })
	if 2*len(unknown) < t.width || idHeadings[canonical(t.row.cell(0, t.dialect))] {
		return false, fmt.Errorf("line %d is another header, so the rows below it were not read: give each table a file of its own", t.row.Number)
	}
	return false, nil
}

// checkCells refuses a row whose cells may have slipped, which an empty cell
// or a spare separator at its end would hide from checkRow.
func (t *textFile) checkCells() error {
	r := &t.row
	switch {
	case errors.Is(r.Fault, delimited.ErrNotText):
		return fmt.Errorf("line %d holds bytes that are not text", r.Number)
	case r.Fault != nil:
		return r.Fault
	case len(r.values) > t.maxColumns:
		return fmt.Errorf("line %d has %w", r.Number, t.errColumns())
	}
	endsInFeature := !slices.Contains(t.labelling, t.width-1)
	if len(r.values) == len(t.sample.values) || r.filled == t.width && (len(r.values) == t.width || endsInFeature) {
		return nil
	} else if len(r.values) < t.width || r.filled > t.width {
		return nil // checkRow words these
	}
	return fmt.Errorf("line %d has %d cells, where the other rows have %d", r.Number, len(r.values), len(t.sample.values))
}

// addDamaged notes that the current row is to be refused, and fills it out to keep its place in the grid.
func (g *grid) addDamaged(t *textFile, cause error) {
	if g.damaged == nil {
		g.damaged, g.firstDamage = map[int]error{}, cause
	}
	g.damaged[g.rows] = cause
	for len(t.row.values) < t.width {
		t.row.values = append(t.row.values, 0)
	}
}
