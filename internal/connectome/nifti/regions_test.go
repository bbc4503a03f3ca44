package nifti_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func regionMeans(t *testing.T, path string, atlas *connectome.Atlas) []float64 {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	image, err := nifti.NewReader(file)
	check(t, err)
	means, err := image.RegionMeans(nil, atlas)
	check(t, err)
	return means
}

func wantNilearnsMeans(t *testing.T, atlasPath string) {
	t.Helper()
	t.Parallel()
	atlas, err := atlasfile.Load(atlasPath)
	check(t, err)
	dir := t.TempDir()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), need.Python(t, "nilearn"), "testdata/nilearn_means.py", atlasPath, dir)
	command.Stderr = &log
	output, err := command.Output()
	var want map[string][]float64
	if err != nil || json.Unmarshal(output, &want) != nil || len(want) != 3 {
		t.Fatalf("%v\n%s", err, &log)
	}
	for name, means := range want {
		// nilearn rounds to single precision. One stray voxel would move a mean by about 0.02.
		if worst := floats.Distance(regionMeans(t, filepath.Join(dir, name), atlas), means, math.Inf(1)); !(worst < 2e-5) {
			t.Errorf("%s differs from nilearn by up to %g", name, worst)
		}
	}
}

func TestMeansAgreeWithNilearnOnSimulatedAtlas(t *testing.T) {
	dir := t.TempDir()
	check(t, atlasfile.Write(dir, simulate.New(simulate.Config{}).Atlas()))
	images, _ := filepath.Glob(filepath.Join(dir, "*", "*.nii*"))
	if len(images) != 1 {
		t.Fatalf("the atlas was saved as %q", images)
	}
	wantNilearnsMeans(t, images[0])
}

func TestMeansAgreeWithNilearnOnCC200(t *testing.T) {
	wantNilearnsMeans(t, need.ABIDE(t, "Resources", "cc200_roi_atlas.nii.gz"))
}
