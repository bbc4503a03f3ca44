package scanfile

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
)

// A grid is the numbers of a file as they are stored, a row after a row.
type grid struct {
	rows, cols int
	values     []float64
	// Each edge may have several lists of names, such as two headers.
	colNames, rowNames [][]string
	timeInRows         bool // the file says so
	fingerprint        string
	// damaged has the causes for which rows are to be refused, if they are vectors.
	damaged     map[int]error
	firstDamage error
}

// interpret decides what r.grid holds, and yields its scans.
func (r *Reader) interpret(yield sink) error {
	g := &r.grid
	if len(g.values) == 0 {
		return errNoNumbers
	}
	if g.damaged != nil {
		_, misfit := vectorRegions(g.cols, r.Atlas)
		if misfit != nil || g.rows == 1 || g.timeInRows || r.isRegions(g.rows) || r.isRegions(g.rows-len(g.damaged)) {
			return g.firstDamage // it may be one series
		}
		return r.yieldVectors(yield)
	}
	r.dropUnusedRegions()
	var err error
	switch {
	case r.holdsVectors():
		return r.yieldVectors(yield)
	case g.isMatrix():
		err = r.matrix()
	default:
		err = r.series()
	}
	if err == nil {
		yield(&r.scan, nil)
	}
	return err
}

// yieldMatrix is for a file which says that r.grid is a matrix of the named regions.
func (r *Reader) yieldMatrix(names []string, yield sink) error {
	r.grid.colNames = [][]string{names}
	if r.dropUnusedRegions(); !r.grid.isMatrix() {
		return errors.New("the matrix is not symmetric, so it is not of plain correlations")
	}
	if err := r.matrix(); err != nil {
		return err
	}
	yield(&r.scan, nil)
	return nil
}

// holdsVectors also turns the grid, if it must, to put each vector in a row.
func (r *Reader) holdsVectors() bool {
	g := &r.grid
	fits := func(length int) bool {
		_, err := vectorRegions(length, r.Atlas)
		return err == nil && (r.Atlas != nil || length > connectome.MaxRegions)
	}
	switch {
	case r.isRegions(g.cols) || r.isRegions(g.rows) && g.cols > 1:
		return false
	case g.rows == 1 || fits(g.cols):
		return true
	case g.cols == 1 || r.Atlas != nil && fits(g.rows) && g.rows > connectome.MaxRegions:
		r.transpose()
		return true
	}
	return false
}

func (r *Reader) isRegions(n int) bool { return r.Atlas != nil && n == len(r.Atlas.Regions) }

func (r *Reader) yieldVectors(yield sink) error {
	g := &r.grid
	if _, err := vectorRegions(g.cols, r.Atlas); err != nil {
		return err
	}
	if g.rows > MaxScans {
		return errRows
	}
	var order []int
	if len(g.colNames) > 0 {
		order = numberedOrder(g.colNames[len(g.colNames)-1])
	}
	for i := range g.rows {
		id := ""
		if len(g.rowNames) > 0 && g.rows > 1 {
			id = g.rowNames[0][i]
		}
		scan, err := r.vector(rowName(id, i+1, g.rows > 1), g.values[i*g.cols:][:g.cols], order, g.fingerprint)
		if g.damaged[i] != nil {
			scan, err = &connectome.Scan{Name: scan.Name}, g.damaged[i]
		}
		if !yield(scan, err) {
			break
		}
	}
	return nil
}

func (r *Reader) series() error {
	g := &r.grid
	if g.isPartOfMatrix() {
		return fmt.Errorf("a correlation matrix of %d rows and %d columns: part of it is missing", g.rows, g.cols)
	}
	if g.isLopsidedMatrix() {
		return errors.New("a correlation matrix that is not symmetric: put its rows and columns in one order, and look for edited cells")
	}
	if err := r.putRegionsInColumns(); err != nil {
		return err
	}
	if err := checkSize(g.cols, g.rows); err != nil {
		return err
	}
	if err := g.checkFinite(); err != nil {
		return err
	}
	order, names, err := regionOrder(g.colNames, r.Atlas)
	if err != nil {
		return err
	}
	r.reorder(nil, order)
	r.scan = connectome.Scan{Kind: connectome.Series, Regions: g.cols, TimePoints: g.rows, Values: g.values, RegionNames: names}
	return nil
}

// checkFinite lets missing values pass.
func (g *grid) checkFinite() error {
	if math.Abs(floats.Sum(g.values)) <= math.MaxFloat64 {
		return nil
	}
	for i, v := range g.values {
		if math.IsInf(v, 0) {
			return fmt.Errorf("region %d is infinite at time point %d", i%g.cols+1, i/g.cols+1)
		}
	}
	return nil
}

func (r *Reader) putRegionsInColumns() error {
	if r.Atlas == nil {
		return nil
	}
	g := &r.grid
	inColumns := g.timeInRows || slices.ContainsFunc(g.colNames, namesRegions)
	inRows := slices.ContainsFunc(g.rowNames, namesRegions)
	if g.rows == g.cols && !inColumns && !inRows {
		// A count from 1 along one edge, and not the other, is the labels of most atlases.
		isLabels := func(names []string) bool { return areLabels(names, r.Atlas) }
		inColumns, inRows = slices.ContainsFunc(g.colNames, isLabels), slices.ContainsFunc(g.rowNames, isLabels)
	}
	switch {
	case r.isRegions(g.cols) && r.isRegions(g.rows) && inColumns == inRows && !g.timeInRows:
		return fmt.Errorf("%d rows and as many columns, so either could be the regions: save it as text, with the regions in columns under a header of their labels, such as #%d",
			g.rows, r.Atlas.Regions[0].Label)
	case r.isRegions(g.cols) && g.rows == connectome.Edges(g.cols) && g.rows > connectome.MaxRegions && !inColumns && len(g.colNames) == 0:
		return fmt.Errorf("%d columns of %d values could be regions or feature vectors: save them as text, headed by the regions' labels", g.cols, g.rows)
	case r.isRegions(g.cols) && (inColumns || !inRows || !r.isRegions(g.rows)):
		return nil
	case r.isRegions(g.rows) && g.cols == connectome.Edges(g.rows) && !inRows:
		return fmt.Errorf(`%d rows of %d values could be regions or feature vectors: save them as text, and begin each row with its region's name or add an "id" column`,
			g.rows, g.cols)
	case r.isRegions(g.rows) && !inColumns:
		r.transpose()
		return nil
	case inColumns:
		return r.wrongSize(fmt.Sprint(g.cols, " regions"))
	}
	return r.wrongSize(fmt.Sprint(g.cols, " columns and ", g.rows, " rows"))
}

func (r *Reader) wrongSize(found string) error {
	return fmt.Errorf("%s, but atlas %s has %d regions", found, r.Atlas.Name, len(r.Atlas.Regions))
}

func (r *Reader) transpose() {
	g := &r.grid
	r.spare = slices.Grow(r.spare[:0], len(g.values))
	for col := range g.cols {
		for i := col; i < len(g.values); i += g.cols {
			r.spare = append(r.spare, g.values[i])
		}
	}
	g.values, r.spare = r.spare, g.values
	g.rows, g.cols, g.rowNames, g.colNames = g.cols, g.rows, g.colNames, g.rowNames
}

// reorder keeps the columns given, in that order, and the rows too if they are not nil.
func (r *Reader) reorder(rows, cols []int) {
	if cols == nil {
		return
	}
	g := &r.grid
	if rows != nil {
		g.rows = len(rows)
	}
	r.spare = slices.Grow(r.spare[:0], len(g.values))
	for row := range g.rows {
		if rows != nil {
			row = rows[row]
		}
		for _, col := range cols {
			r.spare = append(r.spare, g.values[row*g.cols+col])
		}
	}
	g.values, r.spare, g.cols = r.spare, g.values, len(cols)
}
