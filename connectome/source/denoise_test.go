package source_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

const (
	volumes  = 120
	inFunc   = "sub-01/func/sub-01_task-rest_run-1_"
	preproc  = inFunc + "space-MNI152NLin6Asym_desc-preproc_bold.nii"
	table    = inFunc + "desc-confounds_timeseries.tsv"
	averaged = inFunc + "atlas-x_stat-mean_timeseries.tsv"
)

var threeVoxels = &connectome.Atlas{
	Regions: connectome.NumberedAtlas("x", 3, nil).Regions,
	Volume:  &connectome.Volume{Size: [3]int{3, 1, 1}, Affine: [3][4]float64{{3, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 3, 0}}, Voxels: []uint16{1, 2, 3}},
}

// noisyImage has white noise about a baseline.
func noisyImage(t *testing.T, baseline float32, edit func(*nifti.Header)) string {
	t.Helper()
	h := nifti.Header{Size: threeVoxels.Volume.Size, Affine: threeVoxels.Volume.Affine, Volumes: volumes, Space: nifti.MNI, RepetitionTime: 2}
	if edit != nil {
		edit(&h)
	}
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, h.Voxels()*volumes)
	for i := range values {
		values[i] = baseline + random.Float32() - 0.5
	}
	var file bytes.Buffer
	if err := nifti.Write(&file, h, values); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func confoundsTable(rows int) string {
	names := strings.Fields("trans_x trans_y trans_z rot_x rot_y rot_z a_comp_cor_00 global_signal")
	random, text := rand.New(rand.NewPCG(3, 4)), []byte(strings.Join(names, "\t")+"\tnon_steady_state_outlier00\n")
	for t := range rows {
		for range names {
			text = fmt.Appendf(text, "%f\t", 1e-3*random.NormFloat64())
		}
		text = fmt.Appendln(text, max(1-t, 0))
	}
	return string(text)
}

func read(t *testing.T, strategy, name string, files map[string]string) (*connectome.Scan, error) {
	t.Helper()
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return (&source.Reader{Atlas: threeVoxels, Strategy: strategy}).First(t.Context(), source.In(folder, name))
}

func TestAnImageIsDenoisedFromItsTable(t *testing.T) {
	for given, want := range map[string]string{"": "filt_noglobal", "someone's own": "filt_noglobal", "filt_global": "filt_global"} {
		scan, err := read(t, given, preproc, map[string]string{preproc: noisyImage(t, 1000, nil), table: confoundsTable(volumes)})
		if err != nil {
			t.Fatal(err)
		}
		if scan.Preparation != (connectome.Preparation{Pipeline: "fmriprep", Strategy: want}) || len(scan.Motion) != volumes ||
			scan.Minutes != 2*(volumes-1)/60.0 || !math.IsNaN(scan.Values[0]) || !(math.Abs(scan.Values[3]) < 1) {
			t.Errorf("%q: got %+v, starting %v", given, scan.History, scan.Values[:6])
		}
	}
}

func TestWhatIsDenoisedIsLeftAlone(t *testing.T) {
	for _, name := range []string{inFunc + "space-MNI152NLin6Asym_desc-denoised_bold.nii", inFunc + "setting-a_bold.nii", "Pitt_1_func_preproc.nii", "errts.s1.tproject.nii"} {
		scan, err := read(t, "", name, map[string]string{name: noisyImage(t, 1000, nil), table: confoundsTable(volumes)})
		if err != nil || scan.Denoised || scan.Values[3] < 999 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRunsAreRefusedWithTheCause(t *testing.T) {
	raw, clean, long := noisyImage(t, 1000, nil), noisyImage(t, 0, nil), strings.Repeat(series, volumes/4)
	shifted := func(space nifti.Space) string {
		return noisyImage(t, 0, func(h *nifti.Header) { h.Space, h.Size[1], h.Affine[1][3] = space, 4, -9 })
	}
	for _, c := range []struct{ want, name, data, sideName, side string }{
		{"has not been denoised", preproc, raw, "", ""},
		{"has not been denoised", preproc, raw, table, "non_steady_state_outlier00\n" + strings.Repeat("0\n", volumes)},
		{"120 volumes, but its confounds or motion table has 119", preproc, raw, table, confoundsTable(volumes - 1)},
		{"96 seconds", preproc, clean, "task-rest_bold.json", `{"RepetitionTime": 0.8}`},
		{"must be in seconds", preproc, clean, "sub-01/sub-01_task-rest_bold.json", `{"RepetitionTime": 2000}`},
		{"96 seconds", "rest.nii", noisyImage(t, 0, func(h *nifti.Header) { h.RepetitionTime = 800 }), "", ""},
		{"0.70 mm", averaged, long, inFunc + "motion.tsv", "framewise_displacement\n" + strings.Repeat("0.7\n", volumes)},
		{"0.70 mm", averaged, long, inFunc + "desc-FDPower_motion.1D", strings.Repeat("0.7\n", volumes)},
		{"its name gives another space", inFunc + "space-T1w_bold.nii", clean, "", ""},
		{"person's own space", "rest.nii", shifted(nifti.Aligned), "", ""},
		{"person's own space", "rest.nii", shifted(nifti.Scanner), "", ""},
		{"Talairach", preproc, shifted(nifti.Talairach), "", ""},
		{"<nil>", preproc, shifted(nifti.Scanner), "", ""},
		{"<nil>", "rest.nii", noisyImage(t, 0, func(h *nifti.Header) { h.Space = nifti.Aligned }), "", ""},
	} {
		files := map[string]string{c.name: c.data}
		if c.sideName != "" {
			files[c.sideName] = c.side
		}
		if _, err := read(t, "", c.name, files); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.name, c.sideName, err, c.want)
		}
	}
}

func TestOutliersAreLeftOutOnce(t *testing.T) {
	for rows, missing := range map[int]bool{volumes: true, volumes - 4: false} {
		scan, err := read(t, "", averaged, map[string]string{
			averaged:                strings.Repeat(series, rows/4),
			inFunc + "outliers.tsv": "framewise_displacement\n" + strings.Repeat("1\n", 4) + strings.Repeat("0\n", volumes-4),
			inFunc + "motion.tsv":   "framewise_displacement\n" + strings.Repeat("0.1\n", volumes),
			inFunc + "bold.json":    `{"RepetitionTime": 3}`,
		})
		if err != nil || slices.ContainsFunc(scan.Values, math.IsNaN) != missing || scan.Minutes != 5.8 || len(scan.Motion) != rows {
			t.Errorf("%d rows: got %+v, %v", rows, scan, err)
		}
	}
}

func TestCPACsOwnRegressorsDoNotHideItsMotion(t *testing.T) {
	_, err := read(t, "", averaged, map[string]string{
		averaged: strings.Repeat(series, volumes/4), table: "RotY\tRotX\n0\t0\n", inFunc + "desc-FDPower_motion.1D": strings.Repeat("0.7\n", volumes),
	})
	if !strings.Contains(fmt.Sprint(err), "0.70 mm") {
		t.Errorf("got %v", err)
	}
}

func TestEachRunOfAReaderHasItsOwnPreparation(t *testing.T) {
	root, reader := t.TempDir(), new(source.Reader)
	for _, name := range []string{"cpac/1.1D", "cpac/2.1D", "cpac/niak_3.1D", "cpac/4.1D", "dparsf/5.1D"} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(series), 0o600)); err != nil {
			t.Fatal(err)
		}
		if scan, err := reader.First(t.Context(), source.File(path)); err != nil || scan.Preparation != source.File(path).Preparation() {
			t.Errorf("%s: got %+v, %v", name, scan, err)
		}
	}
}
