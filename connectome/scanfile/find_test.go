package scanfile

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
)

func niftiHeader(axes, volumes byte) string {
	header := make([]byte, 352)
	header[0], header[1], header[40], header[48] = 348&0xff, 348>>8, axes, volumes
	return string(header)
}

func TestFind(t *testing.T) {
	_, series := noise(30, testRegions)
	_, vectors := noise(3, connectome.Edges(testRegions))
	scans := map[string]string{
		"more.ZIP": "", "more.tar.gz": "",
		"a.1D": "damaged", "b/A.NPY": "", "b.mat": "", "empty.csv": "", "bold.nii.gz": gzipped(niftiHeader(4, 200)),
		"b/c/series.tsv.gz":     gzipped(series.join("\t")),
		"b/ROISignals_S1.txt":   series.join("\t"),
		"ROICorrelation_S1.mat": "",
		"cut.txt":               series.join(" ")[:500],
		"column.csv":            vectors[:1].turned().join(","),
		"table.csv":             subjectTable(vectors).join(";"),
		"ids.csv":               subjectTable(vectors).mirrored().turned()[1:].turned().join(","),
	}
	others := map[string]string{
		"._a.1D": "", "System Volume Information/a.1D": "", "$RECYCLE.BIN/a.1D": "", "boldbox-results/1/a.npy": "", "report.pdf": "",
		"README.txt":       "Scans of 12 subjects.\nCollected in\n2024\n",
		"results.csv":      "file,status,probability,call,note\n" + strings.Repeat("a.1D,ok,0.61,autism,\n", 9),
		"participants.tsv": "participant_id\tgroup\tage\n" + strings.Repeat("sub-01\tASD\t12.5\n", 9),
		"folds.csv":        "SUB_ID,fold\n" + strings.Repeat("50003,1\n50004,7\n", 9),
		"regions.csv":      cells{labels(""), regionNames()}.turned().join(","),
		"atlas.nii":        niftiHeader(3, 1),

		"sub-1_desc-confounds_timeseries.tsv": series.join("\t"),
		"sub-1_seg-A_stat-coverage_bold.tsv":  series.join("\t"),
		"sub-1_seg-A_stat-peraf_bold.tsv":     series.join("\t"),
		"sub-1_stat-mean_desc-curv_morph.tsv": series.join("\t"),
		"sub-1_den-91k_curv.dscalar.nii":      "",
		"ROI_CenterOfMass_Sub_001.mat":        "",
		"b/ROISignals_S1.mat":                 "",
		"b/ROICorrelation_S1.txt":             series.join("\t"),
		"b/ROICorrelation_FisherZ_S1.mat":     "",
		"RealignParameter/HeadMotion.mat":     "",
	}
	fsys := fstest.MapFS{}
	maps.Copy(others, scans)
	for name, text := range others {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if got, err := Find(fsys); err != nil || !slices.Equal(got, slices.Sorted(maps.Keys(scans))) {
		t.Errorf("found %q, with error %v", got, err)
	}
}

func TestFindGoesOnPastDeepFolder(t *testing.T) {
	deepest := strings.Repeat("d/", MaxDepth)
	got, err := Find(fstest.MapFS{deepest + "a.1D": {}, deepest + "d/b.1D": {}, "z.1D": {}})
	if !slices.Equal(got, []string{deepest + "a.1D", "z.1D"}) || err == nil || !strings.Contains(err.Error(), "limit of 32") {
		t.Errorf("found %q, with error %v", got, err)
	}
}

func TestFindLimitsScans(t *testing.T) {
	fsys := fstest.MapFS{}
	for _, name := range counting("", 0, MaxScans+1) {
		fsys[name+".1D"] = &fstest.MapFile{}
	}
	if got, err := Find(fsys); len(got) != MaxScans || err == nil {
		t.Errorf("found %d, with error %v", len(got), err)
	}
}
