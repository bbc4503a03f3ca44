package fetch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/delimited"
)

// MaxSubjects limits the table's rows. ABIDE I has 1,112.
const MaxSubjects = 20_000

const (
	idColumn, motionColumn = "FILE_ID", "func_mean_fd"
	noScan                 = "no_filename"
)

// An id becomes part of a path, so it may hold no dot or separator.
var plainID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// passes lists the ratings that nilearn's quality filter accepts.
var passes = map[string][]string{
	"qc_rater_1":      {"ok"},
	"qc_anat_rater_2": {"ok", "maybe"},
	"qc_func_rater_2": {"ok", "maybe"},
	"qc_anat_rater_3": {"ok"},
	"qc_func_rater_3": {"ok"},
}

// A Filter chooses subjects. Its zero value takes all who have a scan.
type Filter struct {
	// Quality keeps those whom the raters passed, as nilearn does.
	Quality bool
	// MaxMotion, unless zero, keeps those whose mean framewise displacement is under it, in mm.
	MaxMotion float64
}

// tableName is the table that lists just the filter's subjects.
func (f Filter) tableName() string {
	name := strings.TrimSuffix(Table, ".csv")
	if f.Quality {
		name += "_quality"
	}
	if f.MaxMotion > 0 {
		name += fmt.Sprint("_fd", f.MaxMotion)
	}
	return name + ".csv"
}

type table struct {
	header []string
	rows   [][]string
}

func checkTable(data []byte) error {
	_, err := parseTable(data)
	return err
}

// parseTable returns the rows of the subjects who have a scan.
func parseTable(data []byte) (*table, error) {
	rows, err := delimited.ReadAll(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	start := slices.IndexFunc(rows, func(row []string) bool { return column(row, idColumn) >= 0 })
	if start < 0 {
		return nil, fmt.Errorf("it has no column %s, and may be an error page", idColumn)
	}
	t := &table{header: rows[start]}
	if rows = rows[start+1:]; len(rows) > MaxSubjects {
		return nil, fmt.Errorf("it has more than %d rows", MaxSubjects)
	}
	for i, row := range rows {
		if len(row) < len(t.header) {
			return nil, fmt.Errorf("row %d is cut short", i+1)
		}
		switch id := t.id(row); {
		case id == "" || strings.EqualFold(id, noScan):
		case plainID.MatchString(id):
			t.rows = append(t.rows, row)
		default:
			return nil, fmt.Errorf("row %d has the %s %.80q, which is not a plain name", i+1, idColumn, id)
		}
	}
	return t, nil
}

func column(header []string, name string) int {
	return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(cell, name) })
}

func (t *table) id(row []string) string { return row[column(t.header, idColumn)] }

func (t *table) ids() []string {
	var ids []string
	for _, row := range t.rows {
		ids = append(ids, t.id(row))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// narrow drops the rows that the filter does not take.
func (t *table) narrow(f Filter) error {
	tests := map[string]func(cell string) bool{}
	if f.Quality {
		for rater, ratings := range passes {
			tests[rater] = func(cell string) bool { return slices.Contains(ratings, strings.ToLower(cell)) }
		}
	}
	if f.MaxMotion > 0 {
		tests[motionColumn] = func(cell string) bool {
			motion, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
			return err == nil && motion < f.MaxMotion
		}
	}
	for name, keep := range tests {
		at := column(t.header, name)
		if at < 0 {
			return fmt.Errorf("the table has no column %s to filter by", name)
		}
		t.rows = slices.DeleteFunc(t.rows, func(row []string) bool { return !keep(row[at]) })
	}
	if len(t.rows) == 0 {
		return errors.New("no subject in the table has a scan and passes the filters")
	}
	return nil
}

func (t *table) encode() ([]byte, error) {
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(append([][]string{t.header}, t.rows...))
	return text.Bytes(), err
}
