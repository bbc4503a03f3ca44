//go:build linux

package hwtest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/hwtest/need"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// study is scans to train on, and others that training never sees.
type study struct {
	scans, labels string
	training      int    // subjects in labels
	unseen        string // a folder
}

// newStudy returns real scans if there are any, and simulated ones otherwise.
func newStudy(t *testing.T) study {
	t.Helper()
	if os.Getenv("BOLDBOX_ABIDE") != "" {
		return abideWithoutFold1(t)
	}
	t.Log("using simulated scans, since $BOLDBOX_ABIDE is not set")
	s := study{scans: t.TempDir(), training: 120, unseen: t.TempDir()}
	s.labels = filepath.Join(s.scans, simulate.Table)
	simulated := simulate.New(simulate.Config{Subjects: s.training, Effect: 2})
	must(t, simulated.Write(s.scans))
	for i := s.training; i < s.training+40; i++ {
		must(t, simulated.WriteScan(filepath.Join(s.unseen, fmt.Sprintf("simulated_%d.1D", i)), i))
	}
	return s
}

// abideWithoutFold1 puts each CC200 scan into one of two folders.
func abideWithoutFold1(t *testing.T) study {
	t.Helper()
	s := study{scans: t.TempDir(), labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv"), unseen: t.TempDir()}
	source := need.ABIDE(t, "Outputs", "cpac", "filt_noglobal", "rois_cc200")
	folds := map[string]string{}
	for _, r := range readTable(t, need.ABIDE(t, "folds.csv")) {
		folds[r["SUB_ID"]] = r["fold"]
	}
	for _, subject := range readTable(t, s.labels) {
		fold, name := folds[subject["SUB_ID"]], subject["FILE_ID"]+"_rois_cc200.1D"
		if fold == "" {
			continue
		}
		scan, err := os.ReadFile(filepath.Join(source, name))
		must(t, err)
		folder := s.unseen
		if fold != "1" {
			folder = s.scans
			s.training++
		}
		must(t, os.WriteFile(filepath.Join(folder, name), scan, 0o600))
	}
	return s
}
