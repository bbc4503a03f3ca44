package batch

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/modelpack"
)

func roundTrip(t *testing.T, rows ...Row) [][]string {
	t.Helper()
	var out strings.Builder
	table := NewCSV(&out)
	for _, row := range rows {
		if err := table.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := table.Flush(); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(records) != len(rows)+1 {
		t.Fatalf("%q parses as %d records: %v", out.String(), len(records), err)
	}
	return records
}

func TestColumns(t *testing.T) {
	pack := &modelpack.Pack{Name: "trial", Cohort: modelpack.Cohort{Simulated: true}}
	result := modelpack.Result{Probability: 0.75, Call: modelpack.Case, Outputs: [2]int32{-7, 9}}
	got := roundTrip(t,
		Row{File: "a.1D", SHA256: "ab", Pack: pack, Result: result},
		Row{File: "b.1D", Refused: true, Note: "is empty"},
	)
	want := [][]string{
		strings.Split("file,status,probability,call,note,output_0,output_1,pack,pack_id,software,sha256,simulated", ","),
		{"a.1D", "ok", "0.750000", "closer to autism group", "", "-7", "9", "trial", "", version.String(), "ab", "true"},
		{"b.1D", "refused", "", "", "is empty", "", "", "", "", version.String(), "", ""},
	}
	if !slices.EqualFunc(got, want, func(got, want []string) bool { return slices.Equal(got[:len(want)], want) }) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1":           "'=1+1",
		"\t@SUM(A1).csv": "'\t@SUM(A1).csv",
		"-2+3.1D":        "'-2+3.1D",
		"a=1, \"b\"\n.c": "a=1, \"b\"\n.c",
		"Größe 猫.1D":     "Größe 猫.1D",
		"caf\xe9.1D":     `caf\xe9.1D`,
	} {
		if got := roundTrip(t, Row{File: name, Refused: true})[1][0]; got != want {
			t.Errorf("%q was written as %q, want %q", name, got, want)
		}
	}
}

func FuzzNoCellIsAFormula(f *testing.F) {
	f.Add("=1+1")
	f.Add(" +\xff\"")
	f.Fuzz(func(t *testing.T, name string) {
		row := Row{File: name, Note: name, Refused: true, Pack: &modelpack.Pack{Name: name}}
		for _, cell := range roundTrip(t, row)[1] {
			if !utf8.ValidString(cell) || cell != "" && strings.ContainsAny(cell[:1], "=+-@") {
				t.Errorf("wrote the cell %q", cell)
			}
		}
	})
}
