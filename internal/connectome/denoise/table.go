package denoise

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/delimited"
)

// Limits on a table. One of fMRIPrep's has a column for each outlier, and so can be very wide.
const (
	maxRows, maxColumns = 20_000, 50_000
	maxLineBytes        = 4 << 20
	maxTableBytes       = 256 << 20
	maxDescriptionBytes = 16 << 20
)

const (
	displacementColumn = "framewise_displacement"
	componentPrefix    = "a_comp_cor_"
)

// ErrOtherTable means that a table has none of the columns that [ReadTable] knows.
var ErrOtherTable = errors.New("its first line names no known column, such as " + displacementColumn)

// ReadTable reads fMRIPrep's confounds table, XCP-D's motion table, or C-PAC's
// bare column of displacements. description is the table's JSON file, or nil.
// What the table lacks stays nil.
func ReadTable(table, description io.Reader) (*Confounds, error) {
	lines := delimited.Lines{MaxBytes: maxLineBytes}
	limited := &io.LimitedReader{R: table, N: maxTableBytes}
	lines.Reset(limited)
	line, err := lines.Next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, err
	}
	names, separator, err := header(line.Text)
	if err != nil {
		return nil, err
	}
	if _, notNumber := number(names[0]); len(names) == 1 && notNumber == nil {
		names[0] = displacementColumn // and this line is the first row
	} else {
		line, err = lines.Next()
	}
	components, descriptionErr := combinedComponents(names, description)
	if descriptionErr != nil {
		return nil, descriptionErr
	}
	c := new(Confounds)
	columns := c.columns(names, components)
	if !slices.ContainsFunc(columns, func(c column) bool { return c != column{} }) {
		return nil, ErrOtherTable
	}
	for rows := 0; err == nil; rows++ {
		if rows == maxRows {
			return nil, fmt.Errorf("it has more rows than the limit of %d", maxRows)
		}
		if err := readRow(line.Text, separator, columns, rows); err != nil {
			return nil, fmt.Errorf("line %d: %w", line.Number, err)
		}
		if line, err = lines.Next(); limited.N == 0 {
			return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxTableBytes>>20)
		} else if errors.Is(err, io.EOF) {
			return c, nil
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it has no rows")
	}
	return nil, err
}

// ReadOutliers reads XCP-D's table of censored volumes, in which a 1 stands for the displacement.
func ReadOutliers(table io.Reader) ([]bool, error) {
	c, err := ReadTable(table, nil)
	if err != nil {
		return nil, err
	}
	if c.Displacement == nil || slices.ContainsFunc(c.Displacement, func(v float64) bool { return v != 0 && v != 1 }) {
		return nil, errors.New("it has no " + displacementColumn + " column of zeros and ones")
	}
	censored := make([]bool, len(c.Displacement))
	for t, v := range c.Displacement {
		censored[t] = v == 1
	}
	return censored, nil
}

func header(line []byte) (names []string, separator byte, err error) {
	separator = '\t'
	if i := strings.IndexFunc(delimited.Separators, func(r rune) bool { return slices.Contains(line, byte(r)) }); i >= 0 {
		separator = delimited.Separators[i]
	}
	for i, cell := range delimited.Cells(line, separator) {
		if i == maxColumns {
			return nil, 0, fmt.Errorf("it has more columns than the limit of %d", maxColumns)
		}
		names = append(names, strings.ToLower(string(cell)))
	}
	if len(names) == 0 {
		return nil, 0, errors.New("it has no header")
	}
	return names, separator, nil
}

// combinedComponents names the first components of the mask that joins white
// matter and CSF. Before version 21, fMRIPrep gave those of three masks one prefix.
func combinedComponents(names []string, description io.Reader) ([]string, error) {
	components := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, componentPrefix) })
	slices.SortFunc(components, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var masks map[string]string
	if description != nil && len(components) > 0 {
		var err error
		if masks, err = readMasks(description, names); err != nil {
			return nil, fmt.Errorf("its JSON file is damaged: %w", err)
		}
	}
	const onlyCombined = 6 // as many as fMRIPrep wrote when it had one mask
	unambiguous := len(components) <= onlyCombined || slices.Contains(names, "w_comp_cor_00")
	components = slices.DeleteFunc(slices.Compact(components), func(name string) bool {
		mask := masks[name]
		return mask != "combined" && (mask != "" || !unambiguous)
	})
	return components[:min(noiseComponents, len(components))], nil
}

// readMasks returns the mask of each column that a JSON file describes. It takes
// an entry at a time, so that the other entries cost no memory.
func readMasks(description io.Reader, names []string) (map[string]string, error) {
	masks := map[string]string{}
	for _, name := range names {
		masks[name] = ""
	}
	decoder := json.NewDecoder(io.LimitReader(description, maxDescriptionBytes))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var entry struct{ Mask string }
		err = decoder.Decode(&entry)
		// Entries of other shapes describe no component.
		if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherShape {
			return nil, err
		}
		name, _ := key.(string)
		if _, wanted := masks[name]; wanted {
			masks[name] = entry.Mask
		}
	}
	_, err := decoder.Token()
	return masks, err
}

// A column says where one of a table's columns goes. With neither field set, it is not read.
type column struct {
	values *[]float64
	flags  *[]bool
}

func (c *Confounds) columns(names, components []string) []column {
	wanted := map[string]*[]float64{
		"trans_x": &c.Motion[0], "trans_y": &c.Motion[1], "trans_z": &c.Motion[2],
		"rot_x": &c.Motion[3], "rot_y": &c.Motion[4], "rot_z": &c.Motion[5],
		"global_signal": &c.Global, "white_matter": &c.White, "csf": &c.CSF, displacementColumn: &c.Displacement,
	}
	// XCP-D censors by the displacement from which it has filtered breathing, if it has.
	if filtered := displacementColumn + "_filtered"; slices.Contains(names, filtered) {
		wanted[filtered], wanted[displacementColumn] = &c.Displacement, nil
	}
	c.Components = make([][]float64, len(components))
	for i, name := range components {
		wanted[name] = &c.Components[i]
	}
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i].values = wanted[name]
		delete(wanted, name) // of two columns of one name, the first counts
		if strings.HasPrefix(name, "non_steady_state_outlier") {
			columns[i].flags = &c.Unsteady
		} else if strings.HasPrefix(name, "motion_outlier") {
			columns[i].flags = &c.Outliers
		}
	}
	return columns
}

func readRow(line []byte, separator byte, columns []column, t int) error {
	cells := 0
	for i, cell := range delimited.Cells(line, separator) {
		if cells++; i >= len(columns) || columns[i] == (column{}) {
			continue
		}
		v, err := number(string(cell))
		if err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
		if values := columns[i].values; values != nil {
			*values = append(*values, v)
			continue
		}
		flags := columns[i].flags
		if len(*flags) == t {
			*flags = append(*flags, false)
		}
		(*flags)[t] = (*flags)[t] || v > 0
	}
	if cells != len(columns) {
		return fmt.Errorf("%d cells, where the header has %d", cells, len(columns))
	}
	return nil
}

func number(cell string) (float64, error) {
	if cell == "" || strings.EqualFold(cell, "n/a") || cell == "NA" {
		return math.NaN(), nil
	}
	v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || math.IsInf(v, 0) {
		return 0, errors.New("not a number")
	}
	return v, nil
}
