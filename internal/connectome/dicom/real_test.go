package dicom_test

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// converted runs dcm2niix on a folder.
func converted(t *testing.T, dir string) (image *nifti.Reader, side struct {
	RepetitionTime float64
	SliceTiming    []float64
}) {
	t.Helper()
	out := t.TempDir()
	if text, err := exec.CommandContext(t.Context(), need.Tool(t, "dcm2niix"), "-b", "y", "-z", "n", "-p", "n", "-f", "run", "-o", out, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	text, err := os.ReadFile(filepath.Join(out, "run.json"))
	file, openErr := os.Open(filepath.Join(out, "run.nii"))
	if err := cmp.Or(err, openErr, json.Unmarshal(text, &side)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	if image, err = nifti.NewReader(file); err != nil {
		t.Fatal(err)
	}
	return image, side
}

func scan(t testing.TB, fsys fs.FS) []*dicom.Series {
	t.Helper()
	var files []string
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	series, err := dicom.Scan(t.Context(), fsys, files)
	if err != nil {
		t.Fatal(err)
	}
	return series
}

func TestRealExportsAgreeWithDcm2niix(t *testing.T) {
	vendors, _ := filepath.Glob(need.Raw(t, "vendors", "*"))
	for _, dir := range append(vendors, need.Raw(t, "philips"), need.Raw(t, "siemens"), need.Raw(t, "siemens-implicit")) {
		name := filepath.Base(dir)
		t.Run(name, func(t *testing.T) {
			series := scan(t, os.DirFS(dir))
			if len(series) != 1 {
				t.Fatalf("%d series", len(series))
			}
			ours, err := series[0].Open()
			if strings.Contains(name, "jpeg2000") && err != nil && strings.Contains(err.Error(), "JPEG 2000") {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			defer ours.Close()
			t.Logf("task %q; not BOLD: %q", series[0].Task(), series[0].NotBOLD())
			theirs, side := converted(t, dir)
			if name == "philips" {
				side.RepetitionTime = 2 // as its header says
			}
			if ours.Volumes != theirs.Volumes || ours.Voxels() != theirs.Voxels() || math.Abs(ours.RepetitionTime-side.RepetitionTime) > 1e-3 {
				t.Fatalf("%d volumes of %v at %v s, against %d of %v at %v s", ours.Volumes, ours.Size, ours.RepetitionTime, theirs.Volumes, theirs.Size, side.RepetitionTime)
			}
			// Each of our voxels must lie on one of theirs, whichever way the two are stored.
			toTheirs, same := volume.Grid{Size: ours.Size, Affine: volume.Affine(theirs.Affine).Inverse().After(ours.Affine)}, make([]int, ours.Voxels())
			for i, at := range toTheirs.Positions() {
				nearest := volume.Point{math.Round(at[0]), math.Round(at[1]), math.Round(at[2])}
				if same[i] = int(nearest[0]) + theirs.Size[0]*(int(nearest[1])+theirs.Size[1]*int(nearest[2])); volume.Distance(at, nearest) > 0.01 || same[i] < 0 || same[i] >= len(same) {
					t.Fatalf("voxel %v lies at their %v", ours.Index(i), at)
				}
			}
			got := make([]float32, ours.Voxels())
			for range ours.Volumes {
				want, err := theirs.Next()
				if err := cmp.Or(err, ours.Next(got)); err != nil {
					t.Fatal(err)
				}
				for i, value := range got {
					if math.Abs(float64(value)-want[same[i]]) > 1e-5*math.Abs(want[same[i]]) {
						t.Fatalf("voxel %v is %v, against %v", ours.Index(i), value, want[same[i]])
					}
				}
			}
			if same[0] > same[len(same)-1] {
				slices.Reverse(side.SliceTiming)
			}
			// dcm2niix holds the time of day in a float32.
			if !slices.EqualFunc(ours.SliceTimes, side.SliceTiming, func(a, b float64) bool { return math.Abs(a-b) < 0.02 }) {
				t.Errorf("slice times %.3f, against %.3f", ours.SliceTimes, side.SliceTiming)
			}
		})
	}
}
