package scanfile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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

func TestFindInPipelinesFolders(t *testing.T) {
	_, table := noise(30, testRegions)
	const run, conn = "sub-1_task-rest_", "conn/results/"
	scans := []string{
		run + "desc-Mean_timeseries.1D", run + "hemi-L_bold.func.gii", run + "timeseries.xlsx", "high_motion.1D", "a.h5",
		"a_000.netts", "b_000.netcc", "rest+tlrc.HEAD", "lone+tlrc.BRIK.gz", "rest.hdr",
		conn + "preprocessing/ROI_Subject001_Condition001.mat", conn + "firstlevel/A/resultsROI_Subject002_Condition001.mat",
	}
	fsys := fstest.MapFS{"anat+tlrc.HEAD": {Data: []byte("type = integer-attribute\nname = DATASET_RANK\ncount = 8\n 3 1 0 0 0\n")}}
	for _, name := range append([]string{
		run + "from-T1w_to-MNI_mode-image_xfm.h5", run + "desc-hmc_xfm.txt", run + "desc-abcc_qc.hdf5", run + "desc-MELODIC_mixing.tsv",
		run + "desc-confounds_timeseries.1D", run + "desc-movementParameters_motion.1D", run + "desc-covariance_matrix.tsv",
		"sub-1_hemi-L_pial.surf.gii", "labels.xlsx", "fs/sub-1/mri/T1.mgz", "fs/sub-1/surf/a.dat",
		"a_000.netcc", "a_000_INDIV/ROI_001.netts", "rest+tlrc.BRIK", "anat+tlrc.BRIK", "rest.img", "dfile_rall.1D", "X.xmat.1D",
		"conn.mat", "conn/data/ROI_Subject001_Session001.mat", "conn/data/COND_Subject001_Session001.mat",
		conn + "preprocessing/ROI_Subject001_Condition000.mat", conn + "preprocessing/_list_conditions.mat",
		conn + "firstlevel/A/resultsROI_Subject001_Condition001.mat", conn + "firstlevel/A/resultsROI_Condition001.mat",
	}, scans...) {
		fsys[name] = &fstest.MapFile{Data: []byte(table.join("\t"))}
	}
	for _, number := range counting("", 101, 60) {
		volume := &fstest.MapFile{Data: []byte(niftiHeader(3, 1))}
		fsys["spm/swra"+number+".nii"], fsys["spm/beta_0"+number+".nii"] = volume, volume
	}
	scans = append(scans, "spm/swra150.nii")
	if got, err := Find(fsys); err != nil || !slices.Equal(got, slices.Sorted(slices.Values(scans))) {
		t.Errorf("found %q, with error %v", got, err)
	}
}

func TestFindFollowsLinksAsFarAsAllowed(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{"stick/real/a.1D": {}, "stick/.store/object": {}, "outside/b.1D": {}})
	for link, target := range map[string]string{
		"again": "real", "real/loop": "..", "in.1D": ".store/object", "out": "../outside", "out.1D": "../outside/b.1D",
		"lost.nii.gz": ".git/annex/objects/x", "sub-1_T1w.nii.gz": ".git/annex/objects/y",
	} {
		err = errors.Join(err, os.Symlink(target, filepath.Join(dir, "stick", link)))
	}
	stick, rootErr := os.OpenRoot(filepath.Join(dir, "stick"))
	if err := errors.Join(err, rootErr); err != nil {
		t.Fatal(err)
	}
	defer stick.Close()
	for want, fsys := range map[string]fs.FS{
		"in.1D, lost.nii.gz: a DataLad, out.1D, out/b.1D, real/a.1D":            os.DirFS(stick.Name()),
		"in.1D, lost.nii.gz: a DataLad, out: a link, out.1D: a link, real/a.1D": stick.FS(),
	} {
		names, err := Find(fsys)
		for i, name := range names {
			if file, err := Open(fsys, name); err != nil {
				names[i] += ": " + strings.Join(strings.Fields(err.Error())[:2], " ")
			} else {
				file.Close()
			}
		}
		if got := strings.Join(names, ", "); got != want || err != nil {
			t.Errorf("found %s, with error %v; want %s", got, err, want)
		}
	}
}
