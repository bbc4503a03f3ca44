package scanfile

import "slices"

// dropUnusedRegions removes the blank columns that some pipelines write for
// labels which have no voxels: HALFpipe for each number up to the highest label,
// and XCP-D for each name in the atlas's table. A column that holds signal is never dropped.
func (r *Reader) dropUnusedRegions() {
	g := &r.grid
	if r.Atlas == nil || g.cols <= len(r.Atlas.Regions) {
		return
	}
	used := r.namedColumns()
	if used == nil {
		used = r.labelledColumns()
	}
	if used == nil {
		return
	}
	square, isUsed := g.rows == g.cols && !g.timeInRows, make([]bool, g.cols)
	for _, col := range used {
		isUsed[col] = true
	}
	for i, v := range g.values {
		if row, col := i/g.cols, i%g.cols; !isUsed[col] && !isBlank(v) && (!square || row != col) {
			return
		}
	}
	var rows []int
	if square && g.isSymmetric() {
		rows, g.rowNames = used, pickNames(g.rowNames, used)
	}
	g.colNames = pickNames(g.colNames, used)
	r.reorder(rows, used)
	g.timeInRows = rows == nil
}

// namedColumns returns the columns whose headings are the atlas's names, if they all are there.
func (r *Reader) namedColumns() (used []int) {
	if len(r.grid.colNames) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, region := range r.Atlas.Regions {
		known[canonical(region.Name)] = true
	}
	for col, name := range r.grid.colNames[len(r.grid.colNames)-1] {
		if known[canonical(name)] {
			used = append(used, col)
		}
	}
	if !r.isRegions(len(used)) {
		return nil
	}
	return used
}

// labelledColumns returns the regions' columns, if column n can be label n.
func (r *Reader) labelledColumns() (used []int) {
	for _, region := range r.Atlas.Regions {
		used = append(used, region.Label-1)
	}
	if slices.Min(used) < 0 || slices.Max(used) != r.grid.cols-1 {
		return nil
	}
	return used
}

// pickNames leaves out plain counts, which mean nothing once they have gaps.
func pickNames(headers [][]string, at []int) (picked [][]string) {
	for _, names := range slices.DeleteFunc(headers, isCount) {
		picked = append(picked, pick(names, at))
	}
	return picked
}

func pick[T any](all []T, at []int) []T {
	picked := make([]T, len(at))
	for i, from := range at {
		picked[i] = all[from]
	}
	return picked
}
