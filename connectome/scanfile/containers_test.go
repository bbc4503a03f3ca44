package scanfile

import (
	"archive/zip"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// inEveryContainer saves an array both as it is and turned.
func inEveryContainer(array mat.Matrix) map[string]string {
	files := map[string]string{}
	for side, m := range map[string]mat.Matrix{"columns": array, "rows": array.T()} {
		rows, cols := m.Dims()
		byRow, byColumn := mat.DenseCopyOf(m).RawMatrix().Data, mat.DenseCopyOf(m.T()).RawMatrix().Data
		shape, text := fmt.Sprint(rows, ", ", cols), cellsOf(byRow, cols, "%.17e")
		npy := npyFile("<f8", "False", shape, byRow)
		for format, file := range map[string]string{
			"1D": text.join("\t"), "csv": text.join(","), "txt.gz": gzipped(text.join(" ")),
			"npy": npy, "Fortran npy": npyFile("<f8", "True", shape, byColumn),
			"stored npz": zipped(zip.Store, "x.npy", npy), "deflated npz": zipped(zip.Deflate, "x.npy", npy),
			"mat":            string(plainMAT.File(plainMAT.Array("x", rows, cols, byColumn))),
			"compressed mat": string(compressedMAT.File(compressedMAT.Array("x", rows, cols, byColumn))),
		} {
			files[format+" in "+side] = file
		}
	}
	return files
}

// WantSameInEveryContainer takes a series, and its correlations as r and as z,
// through each container. It is exported for the test that imports the simulator.
func WantSameInEveryContainer(t *testing.T, atlas *connectome.Atlas, scan *connectome.Scan) {
	t.Helper()
	for i, v := range scan.Values {
		scan.Values[i] = float64(float32(v)) // as an image holds it
	}
	series := mat.NewDense(scan.TimePoints, scan.Regions, scan.Values)
	var r mat.SymDense
	stat.CorrelationMatrix(&r, series, nil)
	var z mat.Dense
	z.Apply(func(_, _ int, v float64) float64 { return math.Atanh(v) }, &r)

	files := inEveryContainer(series)
	files["nii"] = testImage(t, scan.Values, scan.Regions)
	files["nii.gz"] = gzipped(files["nii"])
	check := func(form string, files map[string]string, kind connectome.Kind, want []float64, tolerance float64) {
		for name, file := range files {
			t.Run(form+"/"+name, func(t *testing.T) { wantValues(t, readOne(t, withVolume(atlas), file, kind).Values, want, tolerance) })
		}
	}
	check("series", files, connectome.Series, scan.Values, 0)
	check("r", inEveryContainer(&r), connectome.Matrix, mat.DenseCopyOf(&r).RawMatrix().Data, 0)
	check("z", inEveryContainer(&z), connectome.Matrix, mat.DenseCopyOf(&r).RawMatrix().Data, 1e-15)
}

func realAtlas(t *testing.T, name string) *connectome.Atlas {
	t.Helper()
	atlas, err := atlasfile.Find(name, need.ABIDE(t))
	if err != nil {
		t.Fatal(err)
	}
	return atlas
}

func TestRealScanInEveryContainer(t *testing.T) {
	atlas := realAtlas(t, "cc200")
	scan := readOne(t, atlas, contents(t, need.ABIDE(t, "samples", "Pitt_0050003_rois_cc200.1D")), connectome.Series)
	WantSameInEveryContainer(t, atlas, &scan)
}

func TestEachSampleIsAcceptedOrRefusedWithItsCause(t *testing.T) {
	cc200, aal := realAtlas(t, "cc200"), realAtlas(t, "aal")
	// The Schaefer files only number their columns, so it falls to a pack to refuse them.
	want := map[string]struct {
		atlas *connectome.Atlas
		cause string
	}{
		"Pitt_0050003_rois_cc200.1D":              {cc200, ""},
		"OHSU_0050142_rois_cc200.1D":              {cc200, ""},
		"dparsf_CMU_a_0050642_rois_cc200.1D":      {cc200, ""},
		"SDSU_0050209_rois_cc200.1D":              {cc200, "27 of 200 have no signal"},
		"Caltech_0051478_rois_cc200.1D":           {cc200, "118 of 200 have no signal"},
		"fmri1.nii.gz":                            {cc200, "field of view"},
		"sub-1_seg-Schaefer200_timeseries.tsv":    {aal, "but atlas aal has 116 regions"},
		"sub-1_seg-Schaefer200_relmat.tsv":        {aal, "matrix of 200 regions"},
		"Caltech_0051456_rois_aal.csv":            {aal, ""},
		"pearson_matrix_Pitt_0050003_rois_aal.1D": {aal, ""},
		"truncated_Pitt_0050015_rois_aal.1D":      {aal, "cut short in line 83"},
		"50003.mat":                               {aal, ""},
		"50003_aal_correlation.mat":               {aal, ""},
	}
	paths, _ := filepath.Glob(filepath.Join(need.ABIDE(t, "samples"), "*"))
	if len(paths) != len(want) {
		t.Fatalf("the samples are %q", paths)
	}
	for _, path := range paths {
		test := want[filepath.Base(path)]
		scans, errs := readAll(test.atlas, contents(t, path))
		if len(scans) == 1 {
			errs = append(errs, connectome.CheckScan(&scans[0]))
		}
		if len(errs) != 1 || (errs[0] == nil) != (test.cause == "") || !strings.Contains(fmt.Sprint(errs), test.cause) {
			t.Errorf("%s gave errors %v, want %q", filepath.Base(path), errs, test.cause)
		}
	}
}

func TestAsManyVectorsAsRegionsCouldBeASeries(t *testing.T) {
	const regions = 92
	atlas, edges := connectome.NumberedAtlas("test", regions, nil), connectome.Edges(regions)
	want, c := noise(regions, edges)
	for _, file := range []string{c.join(","), c.turned().join(","), npyFile("<f8", "False", "92, 4186", want)} {
		wantRefusal(t, atlas, file, "regions or feature vectors")
	}
	if scan := readOne(t, atlas, c.beside(counting("ROI_", 1, regions)...).join(","), connectome.Series); scan.TimePoints != edges {
		t.Errorf("named rows gave %d time points", scan.TimePoints)
	}
	for rows, table := range map[int]cells{regions - 1: c[1:], regions + 1: append(c, c[0])} {
		if scans, errs := readAll(atlas, table.join(",")); len(scans) != rows || errs != nil {
			t.Errorf("%d vectors gave %d scans and errors %v", rows, len(scans), errs)
		}
	}
}

// octaveVariable is how Octave's save writes a matrix by default, even to a file named .mat.
func octaveVariable(name string, c cells) string {
	return fmt.Sprintf("# name: %s\n# type: matrix\n# rows: %d\n# columns: %d\n%s\n\n", name, len(c), len(c[0]), c.beside(make([]string, len(c))...).join(" "))
}

func TestOctaveVariablesAreNotJoined(t *testing.T) {
	_, c := noise(30, testRegions)
	wantRefusal(t, testAtlas(), octaveVariable("tseries", c)+octaveVariable("tseries_std", c), "line 37 begins a second Octave variable")
}

func TestPipelinesOwnLayouts(t *testing.T) {
	want, c := noise(30, testRegions)
	padded := cellsOf(want, testRegions, "%24.16e")
	afni := c.beside(each(30, func(i int) any { return fmt.Sprint(i, "[?]") })...).beside(slices.Repeat([]string{"rest.nii.gz"}, 30)...)
	for name, file := range map[string]string{
		"XCP-D":      c.headed(regionNames()...).join("\t"),
		"DPARSF":     strings.ReplaceAll(padded.join("\t"), "\n", "\t\r\n"),
		"-ascii":     padded.join(" "),
		"Octave":     octaveVariable("tseries", c),
		"3dROIstats": afni.headed(append([]string{"File", "Sub-brick"}, labels("Mean_")...)...).join("\t"),
	} {
		t.Run(name, func(t *testing.T) { wantValues(t, readOne(t, testAtlas(), file, connectome.Series).Values, want, 0) })
	}
}
