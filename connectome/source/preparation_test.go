package source_test

import (
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
)

func TestPreparationComesFromKnownNamesAlone(t *testing.T) {
	files := fstest.MapFS{
		"fmriprep/out/dataset_description.json": {Data: []byte(`{"GeneratedBy": [{"Name": "XCP-D"}, {"Name": "fMRIPrep"}]}`)},
		"fmriprep/own/dataset_description.json": {Data: []byte(`{"GeneratedBy": [{"Name": "Jane Doe"}]}`)},
		"old/dataset_description.json":          {Data: []byte(`{"PipelineDescription": {"Name": "fMRIPrep"}}`)},
		"halfpipe/dataset_description.json":     {Data: []byte(`{`)},
	}
	for name, want := range map[string]connectome.Preparation{
		"Outputs/cpac/nofilt_global/rois_aal/1.1D":             {Pipeline: "cpac", Strategy: "nofilt_global"},
		"cpac/dparsf_CMU_0050642.1D":                           {Pipeline: "dparsf"},
		"fmriprep/out/sub-1/func/sub-1_timeseries.tsv":         {Pipeline: "xcpd"},
		"fmriprep/own/sub-1/func/sub-1_timeseries.tsv":         {},
		"old/sub-1/sub-1_bold.nii":                             {Pipeline: "fmriprep"},
		"halfpipe/sub-1/sub-1_feature-aCompCor_timeseries.tsv": {Pipeline: "halfpipe", Strategy: "acompcor"},
		"Jane Doe/x_feature-doe_y/rest.1D":                     {},
	} {
		if got := source.In(files, name).Preparation(); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestFoldersAboveTheOneGivenCount(t *testing.T) {
	run := source.In(fstest.MapFS{}, "1.1D").At(filepath.Join(t.TempDir(), "niak", "filt_global", "rois_aal", "1.1D"))
	if got, want := run.Preparation(), (connectome.Preparation{Pipeline: "niak", Strategy: "filt_global"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
