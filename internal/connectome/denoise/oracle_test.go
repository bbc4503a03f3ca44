package denoise

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func realConfounds(t *testing.T, path string) *Confounds {
	t.Helper()
	table, _ := os.ReadFile(path)
	description, _ := os.ReadFile(strings.TrimSuffix(path, "tsv") + "json")
	c, err := ReadTable(bytes.NewReader(table), bytes.NewReader(description))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRealTablesAgreeWithNumPyAndNilearn(t *testing.T) {
	tables := need.Confounds(t)
	oracle := exec.CommandContext(t.Context(), need.Python(t, "nilearn"), append([]string{"testdata/oracle.py"}, tables...)...)
	oracle.Stderr = t.Output()
	out, err := oracle.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers, worst := json.NewDecoder(bytes.NewReader(out)), 0.0
	for _, table := range tables {
		var answer struct {
			Series     []float64
			Strategies map[string]struct {
				Regressors [][]float64
				Kept       []int
				Denoised   []float64
			}
		}
		if err := answers.Decode(&answer); err != nil {
			t.Fatal(err)
		}
		c := realConfounds(t, table)
		if computed := (&Confounds{Motion: c.Motion}).FramewiseDisplacement(); !same(computed, c.Displacement, 1e-4) {
			t.Errorf("%s: the displacement is not fMRIPrep's", table)
		}
		for _, s := range strategies {
			want := answer.Strategies[s.Name]
			columns, _ := s.regressors(c)
			if len(columns) != len(want.Regressors) || slices.ContainsFunc(want.Regressors, func(theirs []float64) bool {
				return !slices.ContainsFunc(columns, func(ours []float64) bool { return floats.EqualApprox(ours, theirs, 1e-7) })
			}) {
				t.Errorf("%s, %s: the regressors are not nilearn's", table, s.Name)
			}
			scan := seriesOf(len(answer.Series)/testRegions, 2, func(t, region int) float64 { return answer.Series[t*testRegions+region] })
			if err := s.Clean(scan, c); err != nil || !slices.Equal(usableVolumes(scan), want.Kept) {
				t.Fatalf("%s, %s: kept %v, want %v: %v", table, s.Name, usableVolumes(scan), want.Kept, err)
			}
			worst = max(worst, floats.Distance(slices.DeleteFunc(scan.Values, math.IsNaN), want.Denoised, math.Inf(1)))
		}
	}
	if t.Logf("the largest difference is %.1g", worst); !(worst < 1e-4) {
		t.Error("the series differ from NumPy's")
	}
}
