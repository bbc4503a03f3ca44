package scanfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
	"github.com/boldbox/boldbox/internal/filename"
)

// The headings that a table of vectors may have beside its features.
var (
	idHeadings    = setOf("id subject subject_id subjectid sub sub_id subid participant participant_id file file_id filename patient patient_id")
	labelHeadings = setOf("y label class target group diagnosis dx dx_group")
	otherHeadings = setOf("index name site site_id age age_at_scan sex gender fold")
)

const absent = -1

// longestID tells an id from a whole row that has lost its separators.
const longestID = 100

// A table is a text file with a feature vector in each row.
type table struct {
	id, label int   // columns, or absent
	except    []int // the sorted columns that are no features
	features  int
	// declared is set if the file itself says that its rows are subjects.
	declared bool
}

// vectorTable returns nil unless the first row shows the file to be a table of
// vectors. Rows short enough to be something else are left to interpret.
func (t *textFile) vectorTable(atlas *connectome.Atlas) *table {
	v := t.tableColumns()
	_, misfit := vectorRegions(v.features, atlas)
	long := v.features > connectome.MaxRegions
	if misfit != nil && t.opensWithID(v, atlas) {
		v.id, v.except, v.features, misfit = 0, slices.Insert(v.except, 0, 0), v.features-1, nil
	}
	hasY := v.label != absent && t.heading(v.label) == "y"
	if v.features > 1 && (misfit == nil && (v.declared || long) || hasY || v.features > MaxTimePoints) {
		return v
	}
	return nil
}

func (t *textFile) tableColumns() *table {
	v := &table{id: absent, label: absent, except: slices.Clone(t.labelling)}
	for column := 0; column < t.width && len(t.headers) > 0; column++ {
		name := t.heading(column)
		switch {
		case idHeadings[name] && v.id == absent:
			v.id = column
		case name == "y" || labelHeadings[name] && v.label == absent:
			v.label = column
		case idHeadings[name] || labelHeadings[name] || otherHeadings[name] || name == "" && column == 0:
		default:
			continue
		}
		v.except = append(v.except, column)
	}
	v.declared = v.id != absent || v.label != absent && !regionHeadings[t.heading(v.label)] || t.fingerprint != ""
	slices.Sort(v.except)
	v.except = slices.Compact(v.except)
	v.features = t.width - len(v.except)
	for _, column := range v.except[:min(len(v.except), maxLabelling)] {
		if name := t.heading(column); v.id == absent && column != v.label && t.row.cell(column, t.dialect) != "" &&
			(name == "" || name == "name" || !otherHeadings[name] && !labelHeadings[name]) {
			v.id = column
		}
	}
	return v
}

// opensWithID recognises an unnamed id such as 50003 before a long vector.
func (t *textFile) opensWithID(v *table, atlas *connectome.Atlas) bool {
	_, misfit := vectorRegions(v.features-1, atlas)
	isWhole := func(r *row) bool { return strings.Trim(r.cell(0, t.dialect), "0123456789") == "" }
	return misfit == nil && v.features > connectome.MaxRegions && !slices.Contains(v.except, 0) && isWhole(&t.row) && isWhole(&t.sample)
}

// hasRowPerRegion reads ahead in a table that does not say what its rows are.
// With just as many rows as the atlas has regions, it could be a long series.
func (t *textFile) hasRowPerRegion(v *table, atlas *connectome.Atlas) (bool, error) {
	const lookAheadBytes = 128 << 20 // room for the longest such series, at 32 bytes a value
	if v.declared || atlas == nil || v.features > MaxTimePoints {
		return false, nil
	}
	rows, size := 0, 0 // a damaged row may or may not be counted
	for i := 0; rows <= len(atlas.Regions) && size < lookAheadBytes; i++ {
		if i == len(t.head) {
			line, err := t.lines.Next()
			if errors.Is(err, io.EOF) {
				return rows <= len(atlas.Regions) && len(t.head) >= len(atlas.Regions), nil
			} else if err != nil && line.Fault == nil {
				return false, err
			}
			line.Text = bytes.Clone(line.Text)
			t.head = append(t.head, line)
		}
		if size += max(len(t.head[i].Text), t.width); t.mayBeRow(t.head[i]) {
			rows++
		}
	}
	return false, nil
}

func (t *textFile) mayBeRow(line delimited.Line) bool {
	return 2*len(line.Text) > t.width && !bytes.HasPrefix(line.Text, []byte("# "))
}

// readTable streams the rows. One that is damaged does not stop the others.
func (r *Reader) readTable(v *table, yield sink) error {
	t := &r.text
	if _, err := vectorRegions(v.features, r.Atlas); err != nil {
		return err
	}
	t.labelling = v.except
	if err := t.settleLabelling(); err != nil {
		return err
	}
	var order []int
	if len(t.headers) > 0 {
		order = numberedOrder(appendExcept(nil, t.headers[len(t.headers)-1], v.except))
	}
	several := slices.ContainsFunc(t.head[1:], func(line delimited.Line) bool { return t.mayBeRow(line) || t.byRow && line.Number == t.sample.Number })
	err := t.start()
	for number := 1; err == nil; number++ {
		if number > MaxScans {
			return errRows
		}
		if !yield(r.tableRow(v, order, number, several)) {
			return nil
		}
		err = t.next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r *Reader) tableRow(v *table, order []int, number int, several bool) (*connectome.Scan, error) {
	t, name := &r.text, ""
	if v.id != absent {
		name = t.row.cell(v.id, t.dialect)
	}
	err := t.checkRow()
	if err != nil && (len(t.row.values) == 1 && (len(name) > longestID || t.row.Fault != nil) || strings.Contains(name, "\x00")) {
		name = "" // it is only the start of the damage
	}
	name = rowName(name, number, several || number > 1)
	if strings.HasSuffix(name, `"`) && strings.Count(name, `"`)%2 == 1 {
		err = fmt.Errorf("line %d: the id closes a quote that it did not open: remove any line break from it", t.row.Number)
	}
	if err != nil {
		r.scan = connectome.Scan{Name: name}
		return &r.scan, err
	}
	r.grid.values = appendExcept(r.grid.values[:0], t.row.values[:t.width], v.except)
	scan, err := r.vector(name, r.grid.values, order, t.fingerprint)
	if v.label != absent {
		scan.Label = t.row.cell(v.label, t.dialect)
	}
	return scan, err
}

func rowName(id string, number int, several bool) string {
	if id == "" && several {
		return fmt.Sprint("row ", number)
	}
	return filename.Valid(id)
}

// vector makes a scan of one vector, whose features are to be taken in the order given, if any is.
func (r *Reader) vector(name string, values []float64, order []int, fingerprint string) (*connectome.Scan, error) {
	r.scan = connectome.Scan{Name: name}
	regions, err := vectorRegions(len(values), r.Atlas)
	if err != nil {
		return &r.scan, err
	}
	if order != nil {
		r.spare = r.spare[:0]
		for _, from := range order {
			r.spare = append(r.spare, values[from])
		}
		copy(values, r.spare)
	}
	if fingerprint != "" { // WriteVector gave just the digits that single out a float32
		for i, v := range values {
			values[i] = float64(float32(v))
		}
	}
	r.scan = connectome.Scan{Kind: connectome.Vector, Name: name, Regions: regions, Values: values, Fingerprint: fingerprint}
	return &r.scan, nil
}

// vectorRegions returns the number of regions that gives a vector of this length.
func vectorRegions(length int, atlas *connectome.Atlas) (int, error) {
	regions := int(1+math.Sqrt(1+8*float64(max(length, 0)))) / 2
	whole := length > 0 && connectome.Edges(regions) == length
	if atlas == nil {
		if !whole {
			return 0, fmt.Errorf("a vector of %d values fits no atlas: n regions give n(n-1)/2", length)
		}
		return regions, checkSize(regions, 0)
	}
	want, hint := len(atlas.Regions), ""
	switch {
	case whole && regions == want:
		return regions, nil
	case whole && regions == want+1:
		hint = ": leave out the diagonal"
	case length-connectome.Edges(want) == 1 || length-connectome.Edges(want) == 2:
		hint = `: leave out any id or label, or save it as text with those columns headed "id" or "y"`
	}
	return 0, fmt.Errorf("a vector of %d values, but the %d regions of atlas %s give %d%s", length, want, atlas.Name, connectome.Edges(want), hint)
}
