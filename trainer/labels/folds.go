package labels

import (
	"fmt"
	"math"
)

// Folds holds the fold that a table fixes for each subject.
type Folds struct {
	ids     index
	written []string
	folds   []int
}

// ReadFolds reads a table with a column of ids and a column "fold" of whole numbers.
func ReadFolds(path string) (*Folds, error) {
	sheets, err := readSheets(openFile, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	folds, err := parseFolds(sheets)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return folds, nil
}

func parseFolds(sheets []sheet) (*Folds, error) {
	fold := wanted{what: "folds", names: []string{"fold", "folds", "testfold", "cvfold"}}
	g, err := findGrid(sheets, wanted{what: "subject ids", names: idColumns}, fold)
	if err != nil {
		return nil, err
	}
	f := &Folds{ids: index{}}
	cells := g.column(fold.names)
	for i, id := range g.column(idColumns) {
		if missing(id) || missing(cells[i]) {
			continue
		}
		value, ok := number(cells[i])
		if !ok || value < 0 || value > math.MaxInt32 || value != math.Trunc(value) {
			return nil, fmt.Errorf("the fold of %q is %q, not a whole number from 0 up", id, cells[i])
		}
		if first, ok := f.ids[idKey(id)]; ok {
			return nil, repeatedID(f.written[first], id)
		}
		f.ids[idKey(id)] = len(f.folds)
		f.written, f.folds = append(f.written, id), append(f.folds, int(value))
	}
	if len(f.folds) == 0 {
		return nil, errNoSubjects
	}
	return f, nil
}

// Of returns a subject's fold, as the table numbers it. It reports false if the
// id is not certainly there.
func (f *Folds) Of(id string) (fold int, ok bool) {
	row, ok := f.ids[idKey(id)]
	if !ok {
		m, err := f.ids.find(id, func(row int) string { return f.written[row] })
		if err != nil || m.row == NoRow || m.prefix != "" {
			return 0, false
		}
		row = m.row
	}
	return f.folds[row], true
}
