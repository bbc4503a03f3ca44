// Package labels reads the tables that say who is in which group.
//
// Call [Read], then [Table.Join] to find the row of each scan. [ReadFolds] reads
// a table of fixed folds. Nothing is guessed: where a column, a coding or an id
// is uncertain, the error names the flag that settles it.
package labels

import (
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/shortlist"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

// Options settle what a table leaves uncertain. Each field is a flag of the
// command line, and errors call it by that name.
type Options struct {
	IDColumn    string // --id-column
	LabelColumn string // --label-column
	// Target names the groups. Only autism is known by other words and by ABIDE's codes.
	Target modelpack.Target // --case
	// Case and Control list the cells that mean each group. A list replaces
	// the words known for its group.
	Case    []string // --case-value or --autism
	Control []string // --control

	// NoFlags is for a reader who has no command line. Errors then say how to change the table.
	NoFlags bool
}

// Advise returns the advice that names flags or, with NoFlags, the other.
func (o Options) Advise(flags, otherwise string) string {
	if o.NoFlags {
		return otherwise
	}
	return flags
}

// A Row is one subject of a table, or one of their visits.
type Row struct {
	ID        string
	Diagnosis Diagnosis
	Written   string // the diagnosis as the table has it
	Site      string
	Age       float64 // years, NaN if unknown
	Motion    float64 // mean framewise displacement in mm, NaN if unknown
	Sex       string  // "male", "female" or empty

	file  string // the scan, if the table names it
	visit string // as visitKey gives it
}

// A Table holds the subjects of a label table, in its order.
type Table struct {
	Rows  []Row
	Notes []string // what could not be used

	ids    index
	files  index
	visits map[visitOf]int // the rows after a subject's first
}

// Column names, in order of preference, as heading returns them.
var (
	fileColumns = []string{"fileid", "file", "filename", "scanfile"}
	idColumns   = slices.Concat([]string{
		"subid", "participantid", "subjectid", "subjid", "patientid", "srcsubjectid",
		"subject", "participant", "patient", "subj", "sub",
		"subjectnumber", "participantnumber", "patientnumber", "id", "scanid", "recordid", "studyid",
	}, fileColumns)
	labelColumns = []string{
		abideLabel, "diagnosis", "dx", "diagnosisgroup", "diagnosticgroup", "group", "researchgroup",
		"autism", "asd", "label", "class", "condition", "status", "y",
	}
	siteColumns   = []string{"siteid", "site", "sitename", "centre", "center", "clinic", "hospital"}
	ageColumns    = []string{"ageatscan", "age", "ageyears", "ageinyears", "ageyrs", "agey"}
	sexColumns    = []string{"sex", "gender"}
	motionColumns = []string{"funcmeanfd", "meanfd", "meanfdmm", "fdmean", "fd", "meanframewisedisplacement", "motion"}
)

// Read reads a label table saved as text or as an Excel workbook.
func Read(path string, o Options) (*Table, error) { return read(openFile, path, o) }

// ReadFS is Read for a file in fsys.
func ReadFS(fsys fs.FS, name string, o Options) (*Table, error) { return read(fsys.Open, name, o) }

func read(open opener, path string, o Options) (*Table, error) {
	sheets, err := readSheets(open, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, NoTableError{err})
	}
	table, err := parse(sheets, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func parse(sheets []sheet, o Options) (*Table, error) {
	id := wanted{"subject ids", o.Advise("--id-column", ""), idColumns}.or(o.IDColumn)
	label := wanted{"diagnoses", o.Advise("--label-column", ""), o.labelColumns()}.or(o.LabelColumn)
	g, err := findGrid(sheets, id, label)
	if err != nil {
		return nil, err
	}
	g.mergeRows(g.find(id.names)[0], slices.Concat(label.names, visitColumns, fileColumns, siteColumns, ageColumns, sexColumns, motionColumns))
	written, diagnoses, err := o.diagnoses(g, label.names)
	if err != nil {
		return nil, err
	}
	t := &Table{Rows: make([]Row, 0, len(g.rows)), ids: index{}, files: index{}, visits: map[visitOf]int{}}
	ids, files, visits := g.column(id.names), g.column(fileColumns), g.column(visitColumns)
	sites := siteNames(g.column(siteColumns))
	ages, motions := t.ages(g.column(ageColumns)), t.motions(g.column(motionColumns))
	sexes := t.sexes(g.column(sexColumns), slices.Contains(g.headings, abideLabel))
	var unnamed []string
	for i := range g.rows {
		if missing(ids[i]) || idKey(ids[i]) == "" {
			unnamed = append(unnamed, fmt.Sprintf("%.60q", g.rows[i]))
			continue
		}
		row := Row{
			ID: ids[i], Diagnosis: diagnoses[i], Written: written[i],
			Site: sites[i], Age: ages[i], Motion: motions[i], Sex: sexes[i], visit: visitKey(visits[i]),
		}
		if !missing(files[i]) {
			row.file = files[i]
		}
		if err := t.add(row); err != nil {
			return nil, err
		}
	}
	if len(unnamed) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("the table has no id in %s: %s", wording.Count(len(unnamed), "row"), shortlist.Join(unnamed, ", ")))
	}
	if len(t.Rows) == 0 {
		return nil, errNoSubjects
	}
	return t, nil
}

// add refuses a repeated id, unless the rows are of different scans or visits, and agree.
func (t *Table) add(row Row) error {
	id, file := idKey(row.ID), fileKey(row.file)
	first, repeated := t.ids[id]
	_, fileRepeated := t.files[file]
	if !repeated {
		t.ids[id] = len(t.Rows)
	} else {
		if added, err := t.addVisit(first, row); added || err != nil {
			return err
		}
		earlier := t.Rows[first]
		if file == "" || fileRepeated || earlier.file == "" || earlier.Diagnosis != row.Diagnosis {
			return repeatedID(earlier.ID, row.ID)
		}
		row.ID = earlier.ID
	}
	if fileRepeated {
		t.files[file] = NoRow
	} else if file != "" {
		t.files[file] = len(t.Rows)
	}
	t.Rows = append(t.Rows, row)
	return nil
}

func repeatedID(first, second string) error {
	if first == second {
		return fmt.Errorf("the id %q is there twice: keep one row a subject", first)
	}
	return fmt.Errorf("one id is there twice, as %q and %q: keep one row a subject", first, second)
}

var plainMarks = strings.NewReplacer(",", ".", "−", "-")

// number reads a cell with a decimal point or a decimal comma. No age, motion
// or code is large enough to have a thousands separator.
func number(cell string) (float64, bool) {
	if !strings.ContainsAny(cell, "0123456789") { // which spares most cells the cost of an error
		return 0, false
	}
	value, err := strconv.ParseFloat(plainMarks.Replace(cell), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func missing(cell string) bool {
	if value, ok := number(cell); ok {
		return value == -9999
	}
	switch heading(cell) {
	case "", "na", "nan", "null", "unknown", "missing", "nofilename":
		return true
	}
	return false
}

// sexes takes numbers only in ABIDE's table, where their meaning is known.
func (t *Table) sexes(cells []string, abide bool) []string {
	values := make([]string, len(cells))
	var unread []string
	for i, cell := range cells {
		switch code := canonical(cell); {
		case slices.Contains([]string{"m", "male", "man", "boy"}, code), abide && code == "1":
			values[i] = "male"
		case slices.Contains([]string{"f", "female", "woman", "girl"}, code), abide && code == "2":
			values[i] = "female"
		case !missing(cell):
			unread = append(unread, cell)
		}
	}
	t.noteUnread("sex", unread)
	return values
}

// Three of ABIDE's sites gave two samples each.
var abideSample = regexp.MustCompile(`(?i)^(UM|UCLA|LEUVEN)_[12]$`)

// siteNames spells each site as the table first does.
func siteNames(cells []string) []string {
	sites := make([]string, len(cells))
	spelling := map[string]string{}
	for i, cell := range cells {
		if missing(cell) {
			continue
		}
		site := abideSample.ReplaceAllString(cell, "$1")
		key := canonical(site)
		if spelling[key] == "" {
			spelling[key] = site
		}
		sites[i] = spelling[key]
	}
	return sites
}
