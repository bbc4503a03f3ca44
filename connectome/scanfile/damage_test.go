package scanfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/hwtest/allocated"
)

var damages = map[string]func(row []string) string{
	"a word":        func(row []string) string { return cells{row}.with(0, 5, "oops").join(",") },
	"a cell less":   func(row []string) string { return cells{slices.Delete(slices.Clone(row), 5, 6)}.join(",") },
	"a cell more":   func(row []string) string { return cells{row}.with(0, 5, "0,25").join(",") },
	"cut short":     func(row []string) string { return cells{row[:4]}.join(",") },
	"doubled":       func(row []string) string { return cells{slices.Concat(row, row)}.join(",") },
	"errors":        func(row []string) string { return row[0] + strings.Repeat(",#VALUE!", len(row)-1) + "\n" },
	"all errors":    func(row []string) string { return "#REF!" + strings.Repeat(",#REF!", len(row)-1) + "\n" },
	"zero bytes":    func(row []string) string { return cells{row}.with(0, 5, "0.\x00\x00").join(",") },
	"semicolons":    func(row []string) string { return cells{row}.join(";") },
	"Python's repr": func(row []string) string { return row[0] + ",[" + strings.Join(row[1:], "],[") + "]\n" },
}

func TestOneDamagedRowCostsNoOther(t *testing.T) {
	for _, size := range []struct{ regions, rows int }{{testRegions, 3}, {testRegions, 70}, {92, 3}} {
		atlas, n := connectome.NumberedAtlas("test", size.regions, nil), connectome.Edges(size.regions)
		want, features := noise(size.rows, n)
		ids := counting("P", 1, size.rows)
		labelled := features.mirrored().beside(slices.Repeat([]string{"1"}, size.rows)...).mirrored().beside(ids...)
		for layout, table := range map[string]cells{
			"named":    labelled.headed(slices.Concat([]string{"id"}, counting("f", 0, n), []string{"y"})...),
			"numbered": labelled.headed(slices.Concat([]string{"id"}, counting("", 0, n), []string{"y"})...),
			"pandas":   features.beside(counting("", 0, size.rows)...).headed(slices.Concat([]string{""}, counting("", 0, n))...),
			"ids":      features.beside(ids...),
			"bare":     features,
		} {
			for damage, spoil := range damages {
				for _, bad := range []int{0, 1, size.rows - 1} {
					at := len(table) - size.rows + bad
					file := table[:at].join(",") + spoil(table[at]) + table[at+1:].join(",")
					t.Run(fmt.Sprint(size, layout, "/", damage, "/", bad), func(t *testing.T) {
						wantAllRowsBut(t, atlas, file, bad, want, n)
						if layout == "named" {
							wantAllRowsBut(t, nil, file, bad, want, n)
						}
					})
				}
			}
		}
	}
}

func wantAllRowsBut(t *testing.T, atlas *connectome.Atlas, file string, bad int, want []float64, n int) {
	t.Helper()
	row, r := 0, Reader{Atlas: atlas}
	for scan, err := range r.Read(strings.NewReader(file)) {
		if scan == nil || (err != nil) != (row == bad) {
			t.Fatalf("row %d gave the error %v", row, err)
		} else if err == nil && !slices.Equal(scan.Values, want[row*n:][:n]) {
			t.Fatalf("row %d was misread", row)
		}
		row++
	}
	if row*n != len(want) {
		t.Errorf("got %d rows", row)
	}
}

func TestSlippedCellsAreNotHiddenByTheRowsEnd(t *testing.T) {
	n := connectome.Edges(testRegions)
	want, features := noise(3, n)
	table := subjectTable(features)
	// The label would become the last feature, or the last feature the label.
	short := slices.Concat(table[:2], cells{slices.Delete(slices.Clone(table[2]), 5, 6)}, table[3:])
	wantAllRowsBut(t, testAtlas(), strings.ReplaceAll(short.join(","), "\n", ",\n"), 1, want, n)
	wantAllRowsBut(t, testAtlas(), table.with(2, 5, "0,25").with(2, n+1, "").join(","), 1, want, n)
}

func TestTextAmidTheRows(t *testing.T) {
	n := connectome.Edges(testRegions)
	want, features := noise(3, n)
	table := subjectTable(features)
	for _, text := range []string{"the scan failed\n", "0050003,scan failed\n"} {
		wantAllRowsBut(t, testAtlas(), table[:2].join(",")+text+table[3:].join(","), 1, want, n)
	}
	wantTable(t, testAtlas(), table[:2].join(",")+table[:1].join(",")+table[2:].join(","), testIDs, testLabels, want)
	scans, errs := readAll(testAtlas(), table[:2].join(",")+table.mirrored().join(","))
	if len(scans) != 1 || len(errs) != 1 || !strings.Contains(errs[0].Error(), "another header") {
		t.Errorf("under a header in another order, got %d scans and errors %v", len(scans), errs)
	}
}

func TestATableOfOnlySummariesIsRefused(t *testing.T) {
	_, features := noise(3, connectome.Edges(testRegions))
	table := subjectTable(features).with(1, 0, "Mean").with(2, 0, "total")[:3]
	for _, file := range []cells{table, table[:2], table[1:]} {
		wantRefusal(t, testAtlas(), file.join(","), "no row for a scan")
	}
}

func TestARowThatIsTooLongCostsNoOther(t *testing.T) {
	n := connectome.Edges(testRegions)
	want, features := noise(3, n)
	table := subjectTable(features)
	for bad, junk := range []string{strings.Repeat("\x00", 3<<20), strings.Repeat("1,", 200_000), strings.Repeat("x", 5<<20)} {
		wantAllRowsBut(t, testAtlas(), table[:bad+1].join(",")+junk+"\r\n"+table[bad+2:].join(","), bad, want, n)
	}
}

func TestWideRowsTakeLittleMemory(t *testing.T) {
	atlas := connectome.NumberedAtlas("cc200", 200, nil)
	for name, file := range map[string]string{
		"one long line": strings.Repeat("1,", 10<<20),
		"commas":        strings.Repeat("1"+strings.Repeat(",", 2<<20-9)+"\n", 6),
		"numbers":       strings.Repeat(strings.Repeat("1,", 1<<20-9)+"\n", 6),
		"words":         strings.Repeat(strings.Repeat("a,", 1<<20-9)+"\n", 2) + "1,2\n",
		"npy":           npyFile("<f8", "False", "8000000,", nil),
	} {
		t.Run(name, func(t *testing.T) {
			allocated.AtMost(t, 96<<20, func() {
				if scans, errs := readAll(atlas, file); len(scans) > 0 || len(errs) != 1 {
					t.Errorf("got %d scans and errors %v", len(scans), errs)
				}
			})
			folder := fstest.MapFS{"a.csv": {Data: []byte(file)}}
			allocated.AtMost(t, 96<<20, func() { _, _ = Find(folder) })
		})
	}
}

func TestAdviceFitsAnArray(t *testing.T) {
	for _, cols := range []int{testRegions, connectome.Edges(testRegions)} {
		values, _ := noise(testRegions, cols)
		wantRefusal(t, testAtlas(), npyFile("<f8", "False", fmt.Sprint(testRegions, ", ", cols), values), " as text, ")
	}
}
