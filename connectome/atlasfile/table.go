package atlasfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
	"github.com/boldbox/boldbox/internal/filename"
)

// findTable returns the path of the image's table of names, or "" if it has none.
func findTable(imagePath string) (string, error) {
	dir := filepath.Dir(imagePath)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	image := strings.ToLower(stem(filepath.Base(imagePath)))
	best, text := "", ""
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		table, extension := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Ext(name)
		// BIDS lets the most specific table win.
		switch {
		case !describes(stem(table), image):
		case extension == ".txt":
			text = filepath.Join(dir, entry.Name())
		case (extension == ".tsv" || extension == ".csv") && len(name) > len(filepath.Base(best)):
			best = filepath.Join(dir, entry.Name())
		}
	}
	return cmp.Or(best, text), nil
}

func describes(table, image string) bool {
	atlas := strings.TrimSuffix(image, imageSuffix)
	if table == image || table == atlas+tableSuffix || table == atlas+"_roi"+tableSuffix {
		return true
	}
	// A BIDS table leaves out entities that do not matter to it, such as res-02.
	entities := strings.Split(image, "_")
	return strings.HasSuffix(table, "dseg") &&
		!slices.ContainsFunc(strings.Split(table, "_"), func(e string) bool { return !slices.Contains(entities, e) })
}

func nameRegions(regions []connectome.Region, path string) error {
	rows, err := readRows(path, regions[len(regions)-1].Label)
	if err != nil {
		return err
	}
	names, err := tableNames(rows)
	if err != nil {
		return err
	}
	// Such a table gives positions, and would shift every name by one.
	_, hasZero := names[0]
	if _, hasLast := names[regions[len(regions)-1].Label]; hasZero && !hasLast && len(names) == len(regions) {
		return errors.New("counts from 0, but the image's labels do not: give each region's label as its index")
	}
	if !slices.ContainsFunc(regions, func(r connectome.Region) bool { _, listed := names[r.Label]; return listed }) {
		if isText(path) { // such as a note on the image
			return nil
		}
		return errors.New(`names none of the image's labels: it needs the columns "index" and "name"`)
	}
	// Where labels just count the regions, one region more or fewer shifts all that follow it.
	if last := regions[len(regions)-1].Label; last == len(regions) && slices.Max(slices.Collect(maps.Keys(names))) != last {
		return nil
	}
	for i := range regions {
		regions[i].Name = cmp.Or(filename.Valid(names[regions[i].Label]), regions[i].Name)
	}
	return nil
}

func isText(path string) bool { return strings.EqualFold(filepath.Ext(path), ".txt") }

func readRows(path string, highestLabel int) ([][]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if isText(path) {
		return textRows(file, highestLabel)
	}
	return delimited.ReadAll(file)
}

// labelledLine is a label and a name, before any codes or colours, as MRIcron and FreeSurfer list them.
var labelledLine = regexp.MustCompile(`^(\d+)[\s,;]+"?([^\t"]*?\pL[^\t"]*?)"?(?:\t.*|(?:[ ,;]+[\d.]+)*)$`)

// textRows reads a list of labels with their names or, as CONN has it, of just a name for each label.
func textRows(src io.Reader, highestLabel int) ([][]string, error) {
	lines := delimited.Lines{MaxBytes: delimited.MaxRowBytes}
	var labelled, bare [][]string
	limited := &io.LimitedReader{R: src, N: delimited.MaxTableBytes + 1}
	lines.Reset(limited)
	for {
		line, err := lines.Next()
		if limited.N == 0 {
			return nil, delimited.ErrTableSize
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if len(labelled)+len(bare) == delimited.MaxRows {
			return nil, delimited.ErrRows
		}
		text := strings.TrimSpace(string(line.Text))
		if match := labelledLine.FindStringSubmatch(text); match != nil {
			labelled = append(labelled, match[1:])
		} else if !strings.HasPrefix(text, "#") {
			bare = append(bare, []string{strconv.Itoa(len(bare) + 1), text})
		}
	}
	if len(labelled) == 0 && len(bare) == highestLabel {
		return bare, nil
	}
	return labelled, nil
}

// tableNames reads the columns that a header names, or else the first two.
// Other rows without a label are titles and comments.
func tableNames(rows [][]string) (map[int]string, error) {
	names := make(map[int]string)
	labelAt, nameAt, headed := 0, 1, false
	for _, row := range rows {
		if len(names) == 0 {
			label := column(row, "index", "roi number", "id", "label id", "roi label", "number", "label")
			name := column(row, "name", "roi name", "label name", "region", "aal", "label")
			if label >= 0 && name >= 0 && label != name {
				labelAt, nameAt, headed = label, name, true
			}
		}
		if len(row) <= max(labelAt, nameAt) {
			continue
		}
		number, err := strconv.ParseFloat(row[labelAt], 64)
		label := int(number)
		if err != nil || float64(label) != number {
			continue
		}
		name := regionName(row[nameAt:])
		if _, err := strconv.ParseFloat(name, 64); err == nil && !headed {
			return nil, errors.New(`cannot tell which column has the names: head two columns "index" and "name"`)
		}
		if earlier, seen := names[label]; seen && earlier != name {
			return nil, fmt.Errorf("label %d is both %.60q and %.60q", label, earlier, name)
		}
		names[label] = name
	}
	return names, nil
}

// column finds the first of the headings that the row has, or returns -1.
func column(row []string, headings ...string) int {
	for _, heading := range headings {
		for i, cell := range row {
			if strings.EqualFold(strings.ReplaceAll(cell, "_", " "), heading) {
				return i
			}
		}
	}
	return -1
}

// overlap is how the Craddock tables list, largest first, the share of a region
// in each structure of an anatomical atlas: ["Angular_L": 0.49]["None": 0.45].
var overlap = regexp.MustCompile(`\["([^"]*)":`)

func regionName(cells []string) string {
	if plain := cells[0]; plain == "n/a" {
		return ""
	} else if !overlap.MatchString(plain) {
		return plain
	}
	minor := ""
	for _, cell := range cells {
		for rank, match := range overlap.FindAllStringSubmatch(cell, -1) {
			switch name := match[1]; {
			case name == "None":
			case rank == 0:
				return name
			default:
				minor = cmp.Or(minor, name)
			}
		}
	}
	return minor
}
