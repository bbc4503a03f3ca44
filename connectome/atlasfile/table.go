package atlasfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
)

// findTable returns the path of the image's table of names, or "" if it has none.
func findTable(imagePath string) (string, error) {
	dir := filepath.Dir(imagePath)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	image := strings.ToLower(stem(filepath.Base(imagePath)))
	best := ""
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		table, extension := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Ext(name)
		// BIDS lets the most specific table win.
		if (extension == ".tsv" || extension == ".csv") && describes(table, image) && len(name) > len(filepath.Base(best)) {
			best = filepath.Join(dir, entry.Name())
		}
	}
	return best, nil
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
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, err := delimited.ReadAll(file)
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
	matched := false
	for i := range regions {
		name, listed := names[regions[i].Label]
		regions[i].Name, matched = cmp.Or(name, regions[i].Name), matched || listed
	}
	if !matched {
		return errors.New(`names none of the image's labels: it needs the columns "index" and "name"`)
	}
	return nil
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
			return nil, fmt.Errorf("label %d is both %q and %q", label, earlier, name)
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
