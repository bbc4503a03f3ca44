package cohort_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestAVisitIsOneMember(t *testing.T) {
	study, dir := simulate.New(simulate.Config{Subjects: 60, Sites: 1, Regions: 20, TimePoints: 60, Seed: 1}), t.TempDir()
	table, scans := "id,diagnosis\n", 0
	write := func(pipeline string, subject int, entities string) {
		path := filepath.Join(dir, "derivatives", pipeline, fmt.Sprintf("sub-%d_%s_timeseries.1D", subject, entities))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if scans++; study.WriteScan(path, scans) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for subject, group := range []string{"autism", "control", "autism", "control", "autism"} {
		table += fmt.Sprintf("%d,%s\n", subject, group)
		// The last person has only the form that the others' runs are not read in.
		if write("cpac", subject, "run-1_desc-smoothed"); subject < 4 {
			write("xcp_d", subject, "run-1_desc-denoised")
			write("xcp_d", subject, "run-2_desc-denoised")
			write("xcp_d", subject, "task-motor_desc-denoised")
		}
	}
	labels := filepath.Join(t.TempDir(), "labels.csv")
	if err := os.WriteFile(labels, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: labels, KeepPoor: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Members) != 4 || c.Members[0].TimePoints != 120 || c.Preparation.Pipeline != "xcpd" {
		t.Errorf("%d members of %d time points, from %v: %v", len(c.Members), c.Members[0].TimePoints, c.Preparation, c.Notes)
	}
}
