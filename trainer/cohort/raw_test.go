package cohort_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestOneRawRunGivesOneSeriesAsDICOMOrAsBIDS(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	study, dir := simulate.New(simulate.Config{Subjects: 2, Regions: 24, TimePoints: 100}), t.TempDir()
	check(atlasfile.Write(dir, study.Atlas()))
	check(atlasfile.WriteTissue(dir, simulate.Tissue()))
	atlas, err := atlasfile.Find(study.Atlas().Name, dir)
	check(err)
	check(study.WriteRaw(filepath.Join(dir, "DOE_JANE"), 0))

	series, volumes := study.RawSeries(0)
	var values []float32
	for volume := range volumes {
		values = append(values, volume...)
	}
	file, err := os.Create(filepath.Join(dir, "sub-z_task-rest_bold.nii"))
	check(err)
	check(nifti.Write(file, nifti.Header{Size: series.Size, Volumes: len(values) / series.Voxels(), Affine: series.Affine, Space: nifti.Scanner}, values))
	check(file.Close())
	check(os.WriteFile(filepath.Join(dir, "task-rest_bold.json"), []byte(`{"RepetitionTime": 2}`), 0o644))

	runs, err := source.Find(os.DirFS(dir))
	if err != nil || len(runs) != 2 || strings.Contains(runs[0].Name, "DOE") || runs[0].Task != "rest" {
		t.Fatalf("found %d runs, and %v", len(runs), err)
	}
	var scans [][]float64
	for _, run := range runs {
		var stages []string
		reader := source.Reader{Atlas: atlas, Progress: func(_ source.Run, stage string, _ float64) { stages = append(stages, stage) }}
		scan, err := reader.First(t.Context(), run)
		check(err)
		if scan.Preparation.Pipeline != connectome.OwnPipeline || !scan.Denoised || scan.Registration == nil || scan.MeanMotion == 0 {
			t.Errorf("%s has the history %+v", run.Name, scan.Preparation)
		}
		if got := fmt.Sprint(slices.Compact(stages)); got != "[reading registering realigning]" {
			t.Errorf("%s went through %s", run.Name, got)
		}
		scans = append(scans, scan.Values)

		bare := *atlas
		bare.Tissue = nil
		if _, err := (&source.Reader{Atlas: &bare}).First(t.Context(), run); err == nil || !strings.Contains(err.Error(), "tissue maps") {
			t.Errorf("without maps, %s gave %v", run.Name, err)
		}
	}
	if r := stat.Correlation(scans[0], scans[1], nil); !(r > 0.99) {
		t.Errorf("the two forms correlate at %.3f", r)
	}
}
