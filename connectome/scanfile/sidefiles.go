package scanfile

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// passedOver matches the names, in lower case, of files and folders that hold no scan.
var passedOver = regexp.MustCompile(strings.Join([]string{
	`^(\.|~\$)`,
	`^(boldbox-results|system volume information|\$recycle\.bin|recycler|__macosx|lost\+found|readme|changes|license|tissue_license\.txt)$`,
	// SPM and DPARSF
	`^(rp_.*\.txt|realignparameter|roi_(orderkey|centerofmass)_.*|spm\.mat|.*_seg8\.mat)$`,
	// BIDS, fMRIPrep and XCP-D
	`_(desc-confounds_\w+|events|motion|outliers|physio|design|coverage|scans|sessions|qc|dseg|reho|alff|morph)\.tsv(\.gz)?$`,
	`_stat-(coverage|reho|alff|peraf)_|\.(dscalar|pscalar|dlabel)\.nii$|\.(surf|shape|label)\.gii$`,
	`^(participants\.tsv|fsaverage\d?|nipype|(fmriprep|xcp_?d)_(\w+_)?wf)$`,
	// These suffixes are ordinary words, so they count only after a BIDS entity.
	`(^|_)[a-z]+-[a-z0-9+]+_(` +
		`xfm|motion|regressors|mixing|components|aromanoiseics|qc|quality|stim|statmap|boldmap|mask|probseg|dseg|` +
		`t1w|t2w|flair|boldref|sbref|epi|fieldmap|dwi|asl|dvars|(motion|power)-params|movement-parameters|` +
		`(framewise|max|rels)-displacement[a-z-]*)\.`,
	// C-PAC and HALFpipe
	`_desc-(confounds_|(meansca|spatreg|voxel)_timeseries\.|(covariance|design|contrast)_matrix\.)|_correlations\.nii`,
	`^report(vals|preproc|error|exec)\.txt$`,
	// AFNI
	`^(dfile[._].*|motion_(demean|deriv|.*_(enorm|censor)).*|outcount[._].*|censor_.*|.*\.(xmat|aff12))\.1d$|_\d{3}_indiv$|_\d{3}\.niml\.dset$`,
	// CONN
	`^(data|cov|cond|s?vvpc[a-z]*|beta|corr|resultsdata)_subject\d{3,}_(session|condition)|^roi_subject\d{3,}_session\d+\.mat$`,
	`^(_list_\w+\.(mat|txt)|art_(regression|mask|mean|screenshot).*|qa_\w+\..*mat|rex\.mat|secondlevel)$`,
}, "|"))

// isSideFile knows what only its neighbours show to be no scan: FreeSurfer's
// folder for a subject, and CONN's project file.
func isSideFile(fsys fs.FS, name string, isDir bool) bool {
	has := func(name string) bool { _, err := fs.Stat(fsys, name); return err == nil }
	if isDir {
		return has(name+"/surf") && has(name+"/mri")
	}
	project, isMAT := strings.CutSuffix(name, ".mat")
	return isMAT && has(project+"/results/preprocessing")
}

// A repeat is a file that adds nothing to a better one, whose name follows from its own.
var repeatedFiles = []struct {
	name   *regexp.Regexp
	better string
}{
	// DPARSF saves each scan six times: as signals, r and z, each in a text file and a MAT-file.
	{regexp.MustCompile(`(^|/)ROI(?:Correlation_FisherZ|Correlation|Signals)_([^/]+)\.(?:txt|mat)$`), "${1}ROISignals_${2}.txt"},
	{regexp.MustCompile(`\.netcc$`), ".netts"},
	// CONN's condition 0 has all the volumes of the others.
	{regexp.MustCompile(`(^|/)(ROI_Subject\d+)_Condition000\.mat$`), "${1}${2}_Condition001.mat"},
	{regexp.MustCompile(`(^|/)niftiDATA_(Subject\d+_Condition\d+)\.nii$`), "${1}ROI_${2}.mat"},
	{regexp.MustCompile(`(^|/)firstlevel/[^/]+/results(ROI_Subject\d+_Condition\d+\.mat)$`), "${1}preprocessing/${2}"},
	{regexp.MustCompile(`(^|/)firstlevel/[^/]+/resultsROI_(Condition\d+\.mat)$`), "${1}preprocessing/ROI_Subject001_${2}"},
}

func withoutRepeats(sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(sorted), func(name string) bool {
		for _, repeat := range repeatedFiles {
			if better := repeat.name.ReplaceAllString(name, repeat.better); better != name {
				_, found := slices.BinarySearch(sorted, better)
				return found
			}
		}
		return false
	})
}

func extensionOf(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}
