package scanfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/internal/mattest"
)

// fading returns correlations that differ for each distance between regions.
func fading(regions int) (r []float64) {
	for i := range regions * regions {
		r = append(r, 1/(1+math.Abs(float64(i/regions-i%regions))))
	}
	return r
}

func netcc(names bool, r []float64) string {
	text := "# 12  # Number of network ROIs\n# 2  # Number of netcc matrices\n"
	if names {
		text += "# WITH_ROI_LABELS\n" + cells{regionNames()}.join("\t")
	}
	return text + cells{labels("  ")}.join("    \t") + "# CC\n" + cellsOf(r, testRegions, "%12.4f").join("\t") +
		"# PC\n" + cellsOf(make([]float64, len(r)), testRegions, "%12.4f").join("\t")
}

func TestNetCC(t *testing.T) {
	r := fading(testRegions)
	for _, names := range []bool{true, false} {
		wantValues(t, readOne(t, testAtlas(), netcc(names, r), connectome.Matrix).Values, r, 1e-4)
	}
	file := netcc(true, r)
	wantRefusal(t, testAtlas(), strings.Replace(file, "# CC", "# FA", 1), `none is headed "# CC"`)
	wantRefusal(t, testAtlas(), file[:strings.Index(file, "# PC")-20], "not a whole row")
	unended, _, _ := strings.Cut(file, "\n# PC")
	wantValues(t, readOne(t, testAtlas(), unended, connectome.Matrix).Values, r, 1e-4)
	wantRefusal(t, testAtlas(), strings.Replace(file, "2001", "7", 1), `no region "7"`)
}

func TestAFNISeries(t *testing.T) {
	values, series := noise(30, testRegions)
	rows := func(format string, table cells) (text string) {
		for i, row := range table {
			text += fmt.Sprintf(format, i) + strings.Join(row, "\t") + "\n"
		}
		return text
	}
	means := strings.Join(labels("Mean_"), "  \t") + "  \n"
	var both cells
	for i, column := range series.turned() {
		both = append(both, append([]string{"NZMean_" + regionNames()[i]}, column...),
			append([]string{"NZcount_" + regionNames()[i]}, slices.Repeat([]string{"57"}, len(column))...))
	}
	both = both.turned()
	for name, file := range map[string]string{
		"3dROIstats":        "File\tSub-brick\t" + means + rows("rest+tlrc\t%d[?]\t", series),
		"-1Dformat":         "#File\tSub-brick\n\t\t#\t" + means + rows("#rest+tlrc\t%d[?]\n\t\t\t", series),
		"-1DRformat":        "name\t\t\t" + means + rows("rest+tlrc_%d[?]\t\t\t", series),
		"-nzmean -nzvoxels": "File\tSub-brick\t" + both[:1].join("\t") + rows("rest.nii\t%[1]d[#%[1]d]\t", both[1:]),
		"C-PAC":             "#" + strings.ReplaceAll(means, "\t", ",") + series.join(","),
		"3dNetCorr":         series.turned().join("\t"),
		"-ts_label":         series.turned().beside(labels("")...).upsideDown().join("\t"),
	} {
		t.Run(name, func(t *testing.T) { wantValues(t, readOne(t, testAtlas(), file, connectome.Series).Values, values, 0) })
	}
	wantRefusal(t, testAtlas(), series.headed(labels("Sigma_")...).join("\t"), "neither means nor medians")
}

func TestBlankColumnsOfUnusedLabels(t *testing.T) {
	atlas := testAtlas()
	for i := range atlas.Regions {
		atlas.Regions[i].Label = i + 1 + min(i/5, 1)
	}
	widen := func(c cells, filler string) cells {
		return slices.Insert(c.turned(), 5, slices.Repeat([]string{filler}, len(c))).turned()
	}
	values, series := noise(30, testRegions)
	for _, c := range []cells{widen(series, "nan"), widen(series, "0").headed(counting("", 0, testRegions+1)...)} {
		wantValues(t, readOne(t, atlas, c.join("\t"), connectome.Series).Values, values, 0)
	}
	named := widen(series.headed(regionNames()...), "n/a").with(0, 5, "Lost").mirrored()
	wantValues(t, readOne(t, testAtlas(), named.join("\t"), connectome.Series).Values, values, 0)
	r := fading(testRegions)
	matrix := widen(widen(cellsOf(r, testRegions, "%.6f"), "nan").turned(), "nan")
	wantValues(t, readOne(t, atlas, matrix.join("\t"), connectome.Matrix).Values, r, 1e-6)
	wantRefusal(t, atlas, widen(series, "nan").with(7, 5, "1.5").join("\t"), "has 12 regions")
}

func ciftiFile(cols, rows int, values []float64, maps ...string) string {
	const typeFloat64, intentParcelSeries, codeCIFTI = 64, 3004, 32
	xml := `<?xml version="1.0" encoding="UTF-8"?><CIFTI Version="2"><Matrix>` + strings.Join(maps, "") + "</Matrix></CIFTI>"
	xml += strings.Repeat("\x00", -(len(xml)+8)&15)
	file := make([]byte, 552)
	for at, field := range map[int]any{
		0: int32(540), 4: []byte("n+2\x00"), 12: int16(typeFloat64), 16: []int64{6, 1, 1, 1, 1, int64(cols), int64(rows), 1},
		168: int64(len(file) + len(xml)), 504: int32(intentParcelSeries), 540: []int32{1, int32(8 + len(xml)), codeCIFTI},
	} {
		_, _ = binary.Encode(file[at:], binary.LittleEndian, field)
	}
	file, _ = binary.Append(append(file, xml...), binary.LittleEndian, values)
	return string(file)
}

const timeMap = `<MatrixIndicesMap AppliesToMatrixDimension="0" IndicesMapToDataType="CIFTI_INDEX_TYPE_SERIES" SeriesStep="800" SeriesExponent="-3" SeriesUnit="SECOND"/>`

func parcelMap(dimensions string, names []string) string {
	return `<MatrixIndicesMap AppliesToMatrixDimension="` + dimensions + `" IndicesMapToDataType="CIFTI_INDEX_TYPE_PARCELS"><Parcel Name="` +
		strings.Join(names, `"/><Parcel Name="`) + `"/></MatrixIndicesMap>`
}

func columnsOf(values []float64, cols int) [][]float64 {
	columns := make([][]float64, cols)
	for i, v := range values {
		columns[i%cols] = append(columns[i%cols], v)
	}
	return columns
}

func TestCIFTI(t *testing.T) {
	values, _ := noise(testRegions, testRegions) // square, so that only the XML tells time from parcels
	columns, names := columnsOf(values, testRegions), regionNames()
	slices.Reverse(columns)
	slices.Reverse(names)
	stored, parcels := slices.Concat(columns...), parcelMap("1", names)
	file := ciftiFile(testRegions, testRegions, stored, timeMap, parcels)
	scan := readOne(t, testAtlas(), gzipped(file), connectome.Series)
	if wantValues(t, scan.Values, values, 0); math.Abs(scan.RepetitionTime-0.8) > 1e-9 {
		t.Errorf("the repetition time is %v", scan.RepetitionTime)
	}
	r := fading(testRegions)
	wantValues(t, readOne(t, testAtlas(), ciftiFile(testRegions, testRegions, r, parcelMap("0,1", names)), connectome.Matrix).Values, r, 0)
	for cause, file := range map[string]string{
		"cut short":        file[:len(file)-1],
		"a dense CIFTI":    ciftiFile(900, 91282, nil, timeMap, strings.Replace(parcels, "PARCELS", "BRAIN_MODELS", 1)),
		"file of maps":     ciftiFile(1, testRegions, stored, strings.Replace(timeMap, "TYPE_SERIES", "TYPE_SCALARS", 1), parcels),
		"names 12 parcels": ciftiFile(testRegions, 11, stored, timeMap, parcels),
		"within the limit": ciftiFile(1<<40, 1<<40, nil, timeMap, parcels),
		"more elements":    ciftiFile(1, 1, nil, strings.Repeat("<a/>", 1<<17)),
		"not symmetric":    ciftiFile(testRegions, testRegions, stored, parcelMap("0,1", names)),
		"not a CIFTI-2":    strings.Replace(file, `CIFTI Version="2"`, `CIFTI Version="1"`, 1),
	} {
		wantRefusal(t, testAtlas(), file, cause)
	}
}

func connNames() []string {
	return slices.Concat([]string{"Grey Matter", "networks.DefaultMode.PCC"}, each(testRegions, func(i int) any { return "mine." + regionNames()[i] }))
}

func connSeries(w mattest.Writer, values []float64, more ...[]byte) string {
	columns := columnsOf(values, testRegions)
	return string(w.File(append(more,
		mattest.Cells(w, "data", slices.Concat(columns[:2], columns, [][]float64{{}})...),
		mattest.Cells(w, "names", append(connNames(), "scrubbing")...))...))
}

func TestCONNSeries(t *testing.T) {
	values, _ := noise(30, testRegions)
	for _, w := range []mattest.Writer{plainMAT, compressedMAT, {Order: binary.BigEndian}} {
		for _, atlas := range []*connectome.Atlas{testAtlas(), nil} {
			wantValues(t, readOne(t, atlas, connSeries(w, values), connectome.Series).Values, values, 0)
		}
	}
	w := compressedMAT
	weights := append(make([]float64, 10), slices.Repeat([]float64{0.5}, 20)...)
	task := connSeries(w, values, mattest.Cells(w, "conditionweights", weights), mattest.Cells(w, "conditionname", "faces"))
	scan := readOne(t, testAtlas(), task, connectome.Series)
	if wantValues(t, scan.Values, values[10*testRegions:], 0); len(scan.Notes) != 1 {
		t.Errorf("the notes are %q", scan.Notes)
	}
	wantRefusal(t, testAtlas(), connSeries(w, values, mattest.Cells(w, "sampledata", weights)), "before denoising")
	wantRefusal(t, testAtlas(), connSeries(w, values, mattest.Cells(w, "conditionweights", weights[1:])), "differ in length")
	wantRefusal(t, connectome.NumberedAtlas("other", 7, nil), connSeries(w, values), `"mine" (12), "networks" (1)`)
}

func TestCONNMatrix(t *testing.T) {
	w, names := compressedMAT, connNames()[1:]
	z := fading(len(names)) // under 1, so that only CONN's layout shows it to be Fisher z
	for i := range names {
		z[i*len(names)+i] = math.NaN()
	}
	want := fading(testRegions)
	for i, v := range want {
		if v < 1 {
			want[i] = math.Tanh(v)
		}
	}
	file := w.File(w.Array("Z", len(names), len(names)+1, append(make([]float64, len(names)), z...)),
		mattest.Cells(w, "names", names...), mattest.Cells(w, "names2", connNames()...))
	wantValues(t, readOne(t, testAtlas(), string(file), connectome.Matrix).Values, want, 1e-12)
	wantRefusal(t, testAtlas(), string(w.File(w.Stack("Z", len(names), 3), mattest.Cells(w, "names", names...))), "group file, with the matrices of 3")
}

func TestForeignFormatsAreNamed(t *testing.T) {
	for cause, file := range map[string]string{
		"HDF5":          "\x89HDF\r\n\x1a\n",
		"DICOM":         strings.Repeat("\x00", 128) + "DICM",
		"GIFTI":         `<?xml version="1.0"?><!DOCTYPE GIFTI SYSTEM "gifti.dtd">`,
		"3dAFNItoNIFTI": "\ntype = string-attribute\nname = TYPESTRING\n",
		"FreeSurfer":    gzipped(strings.Repeat("\x00\x00\x00\x01", 6)),
		"3dmaskave":     "101.5 [34 voxels]\n99.25 [34 voxels]\n",
	} {
		wantRefusal(t, testAtlas(), file, cause)
	}
}

func FuzzAFNI(f *testing.F) {
	fuzzReader(f, netcc(true, fading(testRegions)), "# 3  # ROIs\n# 1  # matrices\n1 2 3\n# CC\n1 .5 .2\n.5 1 .1\n.2 .1 1\n",
		"File\tSub-brick\tMean_1\tSigma_1\tMean_2\tSigma_2\na\t0[?]\t1.5\t2\t3\t4\na\t1[?]\t2.5\t2\t1\t4\n", "\v\r\t0")
}

func FuzzCIFTI(f *testing.F) {
	names := []string{"1", "2", "3"}
	fuzzReader(f, ciftiFile(3, 3, fading(3), parcelMap("0,1", names)), ciftiFile(2, 3, fading(3), timeMap, parcelMap("1", names)))
}

func FuzzCONN(f *testing.F) {
	values, _ := noise(2, testRegions)
	w := plainMAT
	fuzzReader(f, connSeries(w, values), string(w.File(w.Array("Z", 3, 3, fading(3)),
		mattest.Cells(w, "names", "a.1", "a.2", "a.3"), mattest.Cells(w, "names2", "a.1", "a.2", "a.3"))))
}
