package scanfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/connectome"
)

var (
	// 3dNetCorr opens a .netcc file with its counts of regions and of matrices.
	netccStart = regexp.MustCompile(`^\x{feff}?\s*# +\d+ +# [^\r\n]*\s+# +\d+ +# `)
	// 3dmaskave writes a line for each volume: the mean, perhaps its deviation, and the mask's size.
	maskaveLine = regexp.MustCompile(`(?m)^\s*[-+.\de]+( +[-+.\de]+)? \[\d+ voxels\]`)
	// 3dROIstats heads each column with a statistic and a region.
	roiStatistic = regexp.MustCompile(`^((?:NZ)?(?:Mean|Med|Mod|Sigma|Min|Max|Sum|count)|Key)_(.+)$`)

	errMaskave = errors.New("3dmaskave's output, with counts of voxels: use 3dROIstats, or run 3dmaskave -quiet for each region and join the files with 1dcat")
)

// readNetCC takes the matrix of Pearson's r, which 3dNetCorr always writes, and no other.
func (r *Reader) readNetCC(src *bufio.Reader, yield sink) error {
	t, g := &r.text, &r.grid
	t.reset(src, leastLine)
	*g = grid{values: g.values[:0]}
	var labels []string
	for inMatrix := false; !inMatrix || g.rows < g.cols; {
		line, err := t.lines.Next()
		switch {
		case errors.Is(err, io.EOF) && !inMatrix:
			return errors.New(`AFNI's matrices, but none is headed "# CC" as 3dNetCorr's correlations are`)
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case err != nil:
			return err
		}
		title, isTitle := strings.CutPrefix(strings.TrimSpace(string(line.Text)), "#")
		switch {
		case inMatrix:
			t.row.parse(line, dialect{' ', '.'})
			if t.row.filled != g.cols || len(t.row.words) > 0 { // the last value is on the diagonal, so a cut in it does no harm
				return fmt.Errorf("line %d is not a whole row of %d correlations", line.Number, g.cols)
			}
			g.values, g.rows = append(g.values, t.row.values[:g.cols]...), g.rows+1
		case isTitle && strings.TrimSpace(title) == "CC" && len(labels) > 0:
			if inMatrix, g.cols = true, len(labels); g.cols*g.cols > MaxValues {
				return errValues
			}
		case !isTitle: // the regions' names may come first, and their labels come last
			labels = splitHeader(line.Text, ' ', connectome.MaxRegions)
		}
	}
	return r.yieldMatrix(labels, yield)
}

// keepAverages reduces the output of 3dROIstats to one column for each region.
func (r *Reader) keepAverages() error {
	g := &r.grid
	if len(g.colNames) == 0 {
		return nil
	}
	header := g.colNames[len(g.colNames)-1]
	columns, regions := map[string][]int{}, make([]string, len(header))
	for col, name := range header {
		match := roiStatistic.FindStringSubmatch(name)
		if name == "" { // -1DRformat leaves a gap after the volumes' names
			continue
		} else if match == nil {
			return nil
		}
		columns[match[1]], regions[col] = append(columns[match[1]], col), match[2]
		if _, err := strconv.Atoi(match[2]); err == nil {
			regions[col] = name // a bare number could also count time points
		}
	}
	if len(columns) == 0 {
		return nil
	}
	averages := []string{"Mean", "NZMean", "Med", "NZMed"}
	best := slices.IndexFunc(averages, func(name string) bool { return columns[name] != nil })
	if best < 0 {
		return errors.New("3dROIstats's output has neither means nor medians: run it without -nomeanout")
	}
	kept := columns[averages[best]]
	g.colNames, g.timeInRows = [][]string{pick(regions, kept)}, true
	if len(kept) < g.cols {
		r.reorder(nil, kept)
	}
	return nil
}
