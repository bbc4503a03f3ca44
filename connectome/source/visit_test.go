package source_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
)

func TestWhichFilesAreRead(t *testing.T) {
	const (
		raw    = "sub-1/func/sub-1_task-rest_run-01_bold.nii.gz"
		prep   = "derivatives/fmriprep/sub-1/func/sub-1_task-rest_run-1_"
		mni    = prep + "space-MNI152NLin6Asym_desc-preproc_bold.nii.gz"
		xcpd   = "derivatives/xcp_d/sub-1/func/sub-1_task-rest_"
		series = "_stat-mean_timeseries.tsv"
	)
	pack := source.Preference{Atlas: &connectome.Atlas{Name: "cc200", Volume: new(connectome.Volume)}}
	trainedOn := func(pipeline, strategy string) source.Preference {
		return source.Preference{Atlas: pack.Atlas, Preparation: connectome.Preparation{Pipeline: pipeline, Strategy: strategy}}
	}
	// A file is marked + if it starts a result, & if it is pooled with the one before, - if it is passed over and ! if it is refused.
	for name, c := range map[string]struct {
		source.Selection
		source.Preference
		files []string
	}{
		"raw beside derivatives": {Preference: pack, files: []string{
			"+" + mni, "-" + raw, "-" + prep + "space-T1w_desc-preproc_bold.nii.gz", "-" + prep + "space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz",
			"-sub-1/func/sub-1_task-rest_run-02_bold.nii.gz", "-sub-1/dwi/sub-1_dwi.nii.gz",
		}},
		"XCP-D": {Preference: pack, files: []string{
			"+" + xcpd + "run-1_seg-CC200" + series, "&" + xcpd + "run-2_seg-CC200" + series, "-" + xcpd + "seg-CC200" + series,
			"-" + xcpd + "run-1_seg-AAL" + series, "-" + xcpd + "run-1_seg-CC200_relmat.tsv", "-" + mni,
		}},
		"the pack's pipeline":                          {Preference: trainedOn("fmriprep", ""), files: []string{"+" + mni, "-" + xcpd + "run-1_seg-CC200" + series}},
		"an image to denoise as the pack's scans were": {Preference: trainedOn("cpac", "filt_noglobal"), files: []string{"+" + mni, "-" + xcpd + "run-1_seg-CC200" + series}},
		"an image for want of the atlas": {Preference: pack, files: []string{
			"-" + xcpd + "seg-AAL" + series, "-" + xcpd + "space-MNI152NLin6Asym_desc-denoisedSmoothed_bold.nii.gz", "+" + xcpd + "space-MNI152NLin6Asym_desc-denoised_bold.nii.gz",
		}},
		"the pack's strategy":     {Preference: trainedOn("", "36p"), files: []string{"-sub-1_reg-9P.1D", "+sub-1_reg-36P.1D"}},
		"the nearest strategy":    {Preference: trainedOn("", "filt_noglobal"), files: []string{"-sub-1_reg-36Parameter.1D", "+sub-1_reg-aCompCor.1D"}},
		"no strategy decides":     {files: []string{"!sub-1_reg-36Parameter.1D", "?sub-1_reg-aCompCor.1D"}},
		"tasks":                   {files: []string{"+sub-1_task-rest.1D", "-sub-1_ses-2_task-forrest.1D", "!sub-2_task-motor.1D", "+task-motor.1D"}},
		"any task":                {Selection: source.Selection{AnyTask: true}, files: []string{"+sub-1_task-motor.1D", "&sub-1_task-rest.1D"}},
		"each run":                {Preference: source.Preference{EachRun: true}, files: []string{"+sub-1_run-1.1D", "+sub-1_run-2.1D"}},
		"two visits":              {files: []string{"+sub-1_ses-1.1D", "+sub-1_ses-2.1D", "+sub-2/ses-1/sub-2.1D", "+sub-2/ses-2/sub-2.1D", "+sub-3_before.1D", "+sub-3_after.1D"}},
		"two datasets":            {files: []string{"+north/sub-1/func/sub-1_run-1.1D", "+south/sub-1/func/sub-1_run-2.1D", "+derivatives/a/sub-1.1D", "+derivatives/b/sub-1.1D"}},
		"runs in their folders":   {files: []string{"+run-1/sub-1.1D", "+run-2/sub-1.1D"}},
		"files that name nobody":  {files: []string{"+run-1.1D", "+run-2.1D"}},
		"only partial correlates": {files: []string{"!sub-1_desc-PartialNilearn_correlations.tsv"}},
	} {
		var runs []source.Run
		for _, file := range c.files {
			runs = append(runs, source.In(fstest.MapFS{}, file[1:]))
		}
		visits, passed := c.Visits(runs)
		chosen, unread, refusals := source.ChooseAll(t.Context(), visits, c.Preference)
		var got []string
		for _, run := range chosen {
			got = append(got, "+"+run.Name)
			for _, more := range run.More {
				got = append(got, "&"+more.Name)
			}
		}
		for _, p := range append(passed, unread...) {
			got = append(got, "-"+p.File)
		}
		for _, refusal := range refusals {
			file, _, _ := strings.Cut(refusal.Error(), ":")
			got = append(got, "!"+file)
		}
		want := slices.DeleteFunc(c.files, func(file string) bool { return file[0] == '?' }) // refused with the one before
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, want)
		}
	}
}
