//go:build linux

package hwtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// study is real scans to train on, and others that training never sees.
type study struct {
	scans, labels string
	training      int    // subjects in labels
	unseen        string // a folder
}

// bestModel is trained on real scans if there are any, and simulated ones
// otherwise. The folder holds scans that it has not seen.
func bestModel(t *testing.T) (m *model, unseen string) {
	t.Helper()
	if os.Getenv("BOLDBOX_ABIDE") == "" {
		t.Log("using simulated scans, since $BOLDBOX_ABIDE is not set")
		m, unseen = small(t), t.TempDir()
		must(t, os.CopyFS(unseen, m.scans(t, numbered(30)...)))
		return m, unseen
	}
	sharedWorkstation(t)
	s := abideWithoutFold1(t)
	m = train(t, "abide", s.scans, s.labels)
	if m.pack.Cohort.Subjects > s.training {
		t.Fatalf("the pack learnt from %d subjects, but only %d were for training", m.pack.Cohort.Subjects, s.training)
	}
	return m, s.unseen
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
