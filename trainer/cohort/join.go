package cohort

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/trainer/labels"
)

// match reads the label table and returns the files worth opening: those named
// by an id or, if there are none, all, since the ids may be inside them.
func (l *loader) match(ctx context.Context, runs []source.Run) ([]source.Run, error) {
	if l.Labels == "" {
		return runs, l.namedWithin(ctx, runs[0])
	}
	var err error
	if l.table, err = l.tables(l.Labels, l.Table); err != nil {
		return nil, err
	}
	for _, note := range l.table.Notes {
		l.remark("%s", note)
	}
	rows, err := l.table.Join(namesOf(runs))
	if err != nil {
		return nil, err
	}
	l.rowOf = map[string]int{}
	var matched []source.Run
	var unmatched []string
	for i, run := range runs {
		if rows[i] == labels.NoRow {
			unmatched = append(unmatched, run.Name)
			continue
		}
		matched, l.rowOf[run.Name] = append(matched, run), rows[i]
	}
	if len(matched) == 0 {
		return runs, l.namedWithin(ctx, runs[0])
	}
	l.leaveOutAll(notInTable, unmatched)
	return matched, nil
}

// namedWithin fails early if the first file shows that the files will not say
// whose they are, since reading them all may take long.
func (l *loader) namedWithin(ctx context.Context, first source.Run) error {
	if scan, err := new(source.Reader).First(ctx, first); err == nil && scan.Name == "" && scan.Label == "" {
		return l.noMatch(first.Name)
	}
	return nil
}

func namesOf(runs []source.Run) (names []string) {
	for _, run := range runs {
		names = append(names, run.Name)
	}
	return names
}

const notInTable = "not in the table"

var errNoLabels = errors.New("the scans have no diagnoses: give a label table with --labels")

func (l *loader) noMatch(name string) error {
	if l.table == nil {
		return errNoLabels
	}
	return fmt.Errorf("no scan matches an id in %s: the ids look like %q and the scans like %q; "+
		"put the id in each file's name%s", l.Labels, l.table.Rows[0].ID, name, l.Table.Advise(", or choose the column with --id-column", ""))
}

// label gives each scan its subject, and drops those of neither group.
func (l *loader) label(entries []entry) ([]entry, error) {
	if l.table == nil {
		return l.labelFromCells(entries)
	}
	rows, err := l.rows(entries)
	if err != nil {
		return nil, err
	}
	scanned := map[string]bool{}
	for _, row := range l.rowOf {
		scanned[l.table.Rows[row].ID] = true
	}
	var kept []entry
	var unmatched []string
	for i, e := range entries {
		if rows[i] == labels.NoRow {
			unmatched = append(unmatched, e.File)
			continue
		}
		row := l.table.Rows[rows[i]]
		scanned[row.ID] = true
		e.ID, e.Site, e.Age, e.Motion, e.Sex = row.ID, row.Site, row.Age, row.Motion, row.Sex
		e.label, e.diagnosis = row.Written, row.Diagnosis
		kept = append(kept, e)
	}
	if len(kept) == 0 && len(unmatched) > 0 {
		return nil, l.noMatch(unmatched[0])
	}
	l.leaveOutAll(notInTable, unmatched)
	var unscanned []string
	for _, row := range l.table.Rows {
		if !scanned[row.ID] {
			unscanned, scanned[row.ID] = append(unscanned, row.ID), true
		}
	}
	l.leaveOutAll("in the table but without a scan", unscanned)
	return l.inEitherGroup(kept), nil
}

// rows returns each scan's row of the table. A scan that shares its file is
// known by its own name, unless the file is one subject's set of series.
func (l *loader) rows(entries []entry) ([]int, error) {
	names := make([]string, len(entries))
	for i, e := range entries {
		if !l.namedByFile(e) {
			names[i] = e.name
		}
	}
	rows, err := l.table.Join(names)
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		if l.namedByFile(e) {
			rows[i] = l.rowOf[e.run]
		} else if e.indexed && e.name == "0" && rows[i] == labels.NoRow {
			return nil, fmt.Errorf(`the rows of %s are numbered from 0, unlike the table's ids: give them a column "id"`, e.run)
		}
	}
	return rows, nil
}

func (l *loader) namedByFile(e entry) bool {
	_, ok := l.rowOf[e.run]
	return ok && (e.alone || e.Vector == nil)
}

// labelFromCells labels vectors by their own table's label column.
func (l *loader) labelFromCells(entries []entry) ([]entry, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	cells := make([]string, len(entries))
	for i, e := range entries {
		cells[i] = e.label
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return nil, errNoLabels
	}
	diagnoses, err := l.Table.Decode("y", cells)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", entries[0].run, err)
	}
	first := map[string]int{}
	for i := range entries {
		e := &entries[i]
		e.ID, e.diagnosis, e.Age, e.Motion = e.ownID(), diagnoses[i], math.NaN(), math.NaN()
		if j, ok := first[e.ID]; !ok {
			first[e.ID] = i
		} else if diagnoses[j] != e.diagnosis {
			return nil, fmt.Errorf("%s and %s have one id and two labels: give each subject an id of their own", entries[j].File, e.File)
		}
	}
	return l.inEitherGroup(entries), nil
}

func (l *loader) inEitherGroup(entries []entry) []entry {
	var kept []entry
	var other, undiagnosed []string
	for _, e := range entries {
		switch e.diagnosis {
		case labels.Missing:
			undiagnosed = append(undiagnosed, e.File)
		case labels.Other:
			other = append(other, fmt.Sprintf("%s (%q)", e.File, e.label))
		default:
			e.Case = e.diagnosis == labels.Case
			kept = append(kept, e)
		}
	}
	l.leaveOutAll("without a diagnosis", undiagnosed)
	l.leaveOutAll("neither "+l.Cohort.Target.String()+" nor "+l.Cohort.Target.Controls()+l.Table.Advise(" unless "+l.Table.CaseFlag()+" or --control says so", ""), other)
	return kept
}
