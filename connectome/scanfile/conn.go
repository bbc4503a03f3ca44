package scanfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/internal/matfile"
)

// A connFile gathers the variables by which the CONN toolbox's files are known.
type connFile struct {
	names, targets []string    // of the rows and of the columns of z
	data           [][]float64 // each region's and each covariate's first component
	weights        [][]float64 // the first says which volumes belong to the condition
	condition      []string
	z              grid // transposed
	subjects       int  // in a group's file
	raw            bool // not yet denoised
	failure        error
}

// take reads a variable if CONN would have written it. Another program's
// may have the same name, so a failure counts only if the file is CONN's.
func (c *connFile) take(file *matfile.Reader, v matfile.Variable) {
	var err error
	switch {
	case v.Name == "sampledata":
		c.raw = true
	case v.Name == "Z" && len(v.Shape) == 3 && v.Shape[2] > 1:
		c.subjects = v.Shape[2]
	case v.Name == "Z" && len(v.Shape) == 2:
		err = c.z.readTransposed(file, v.Shape)
	case v.Name == "conditionname":
		c.condition, _ = file.Strings() // it only words a note
	case !v.IsCell:
	case v.Name == "names":
		c.names, err = file.Strings()
	case v.Name == "names2":
		c.targets, err = file.Strings()
	case v.Name == "data":
		c.data, err = file.FirstColumns(MaxValues)
	case v.Name == "conditionweights":
		c.weights, err = file.FirstColumns(MaxValues)
	}
	if c.failure == nil {
		c.failure = err
	}
}

func (c *connFile) hasResults() bool {
	return c.names != nil && (c.subjects > 0 || c.targets != nil && c.z.rows > 0)
}

func (r *Reader) readCONN(c *connFile, yield sink) error {
	switch {
	case c.subjects > 0:
		return fmt.Errorf("CONN's group file, with the matrices of %d subjects: give their own files, resultsROI_Subject*.mat", c.subjects)
	case c.failure != nil:
		return c.failure
	case c.raw:
		return errors.New("CONN's signals before denoising: give the ROI_Subject*_Condition*.mat files of results/preprocessing")
	}
	at, names, err := connRegions(c.names, r.Atlas)
	if err != nil {
		return err
	}
	if len(at)*len(at) > MaxValues {
		return errValues
	}
	r.grid = grid{cols: len(at), values: r.grid.values[:0]}
	if c.hasResults() {
		if err := c.fillMatrix(&r.grid, at); err != nil {
			return err
		}
		return r.yieldMatrix(names, yield)
	}
	r.grid.colNames, r.grid.timeInRows = [][]string{names}, true
	if err := c.fillSeries(&r.grid, at); err != nil {
		return err
	}
	if err := r.series(); err != nil {
		return err
	}
	if len(c.condition) == 1 && !strings.Contains(strings.ToLower(c.condition[0]), "rest") {
		r.scan.Notes = []string{"its condition in CONN is not named as rest"}
	}
	yield(&r.scan, nil)
	return nil
}

func (c *connFile) fillMatrix(g *grid, at []int) error {
	if c.z.cols != len(c.names) || c.z.rows != len(c.targets) {
		return errors.New("CONN's matrix does not have a name for each row and column")
	}
	for _, col := range at {
		target := slices.Index(c.targets, c.names[col])
		if target < 0 {
			return fmt.Errorf("CONN's matrix has %.40q as a source, but not as a target", c.names[col])
		}
		for _, row := range at {
			z := c.z.values[target*c.z.cols+row]
			if row == col {
				z = math.Inf(1) // CONN's values are Fisher z, with a blank diagonal
			}
			g.values = append(g.values, z)
		}
	}
	g.rows = len(at)
	return nil
}

func (c *connFile) fillSeries(g *grid, at []int) error {
	if len(c.data) != len(c.names) {
		return fmt.Errorf("CONN's file has %d signals and %d names", len(c.data), len(c.names))
	}
	signals := pick(c.data, at)
	length := len(signals[0])
	if slices.ContainsFunc(signals, func(s []float64) bool { return len(s) != length }) || len(c.weights) > 0 && len(c.weights[0]) != length {
		return errors.New("CONN's signals differ in length")
	}
	for t := range length {
		if len(c.weights) > 0 && !(c.weights[0][t] > 0) {
			continue
		}
		for _, signal := range signals {
			g.values = append(g.values, signal[t])
		}
		g.rows++
	}
	if g.rows == 0 {
		return errors.New("CONN's condition has no volumes for this subject")
	}
	return nil
}

// connCovariate matches what CONN stores beside the regions.
var connCovariate = regexp.MustCompile(`^(Gr[ea]y Matter|White Matter|CSF|realignment|scrubbing|QC_.*|QA_.*|Effect of .*)$`)

// connRegions picks one atlas's regions. CONN calls each ATLAS.REGION, and adds its own networks to any project.
func connRegions(all []string, atlas *connectome.Atlas) (at []int, names []string, err error) {
	sets, short := map[string][]int{}, slices.Clone(all)
	for i, name := range all {
		if set, region, dotted := strings.Cut(name, "."); dotted {
			sets[set], short[i] = append(sets[set], i), region
		} else if !connCovariate.MatchString(name) {
			sets[""] = append(sets[""], i)
		}
	}
	var held, fitting []string
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		held = append(held, fmt.Sprintf("%.40q (%d)", set, len(sets[set])))
		if atlas != nil && len(sets[set]) == len(atlas.Regions) || atlas == nil && (len(sets) == 1 || set != "" && set != "networks") {
			fitting = append(fitting, set)
		}
	}
	if named := slices.IndexFunc(fitting, func(set string) bool { return atlas != nil && strings.EqualFold(set, atlas.Name) }); named >= 0 {
		fitting = fitting[named:][:1]
	}
	switch {
	case len(fitting) == 1:
		return sets[fitting[0]], pick(short, sets[fitting[0]]), nil
	case len(sets) == 0:
		return nil, nil, errors.New("CONN's file holds no regions")
	case atlas == nil:
		return nil, nil, fmt.Errorf("CONN's file holds the atlases %s: choose one with --atlas IMAGE", firstFew(held))
	}
	return nil, nil, fmt.Errorf("CONN's file holds the atlases %s, and not just one with the %d regions of atlas %s", firstFew(held), len(atlas.Regions), atlas.Name)
}
