package cohort_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// image has one voxel for each region.
func image(t *testing.T, voxels []float32) string {
	t.Helper()
	var file strings.Builder
	check(t, nifti.Write(&file, nifti.Header{
		Size: [3]int{regions, 1, 1}, Volumes: len(voxels) / regions,
		Affine: [3][4]float64{{3, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 3, 0}}, Space: nifti.MNI,
	}, voxels))
	return file.String()
}

func TestImagesGiveTheSameCohortAsTheirSeries(t *testing.T) {
	const subjects = 4
	texts := clinic(subjects)
	images := folder{"labels.csv": texts["labels.csv"]}
	for i := 1; i <= subjects; i++ {
		values := study.Scan(i).Values
		voxels := make([]float32, len(values))
		for j, v := range values {
			voxels[j], values[j] = float32(v), float64(float32(v))
		}
		texts[fmt.Sprintf("P%d.1D", i)], images[fmt.Sprintf("P%d.nii", i)] = text(values, regions, "%v"), image(t, voxels)
	}
	if _, err := images.load(t, cohort.Options{}); err == nil || !strings.Contains(err.Error(), "--atlas IMAGE") {
		t.Errorf("without an atlas image, got error %v", err)
	}

	labelled, options := make([]float32, regions), cohort.Options{Atlas: filepath.Join(t.TempDir(), "line.nii")}
	for i := range labelled {
		labelled[i] = float32(i + 1)
	}
	check(t, os.WriteFile(options.Atlas, []byte(image(t, labelled)), 0o644))
	want, err := texts.load(t, options)
	check(t, err)
	got, err := images.load(t, options)
	check(t, err)
	expect(t, got, members(want))
	for i, member := range got.Members {
		if !reflect.DeepEqual(member.Connectivity, want.Members[i].Connectivity) {
			t.Errorf("%s differs from its series", member.File)
		}
	}
}
