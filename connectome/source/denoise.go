package source

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
)

// Strategies names the ways in which a [Reader] can denoise, the default first.
func Strategies() []string { return denoise.Names() }

var errNotDenoised = errors.New("it has not been denoised, and has no confounds to denoise it with: " +
	"put fMRIPrep's *_desc-confounds_timeseries.tsv and .json beside it or, if it is denoised, put desc-denoised in its name")

// prepare takes a scan from its file's values to what can be scored, and fills in its history.
func (r *Reader) prepare(run Run, scan *connectome.Scan, isImage bool) error {
	if prepared, err := run.prepared(); err != nil {
		return err
	} else if prepared != nil {
		return prepared.restore(scan, r.partial)
	}
	sidecar, err := run.Sidecar()
	if err != nil {
		return err
	}
	scan.History = connectome.History{RepetitionTime: cmp.Or(sidecar.RepetitionTime, scan.RepetitionTime), Preparation: r.folder.preparation(run)}
	confounds, regressors, err := run.confounds()
	if err != nil {
		return err
	}
	confounds.Pooled = r.partial
	// An image with regressors is fMRIPrep's, but someone may have denoised the series that they took from one.
	mayBeRaw := (isImage || regressors && scan.Kind == connectome.Series) && !run.isDenoised(scan.Preparation)
	switch {
	case mayBeRaw && regressors && (isImage || denoise.Needed(scan)):
		return r.denoise(scan, confounds)
	case mayBeRaw && denoise.Needed(scan):
		return errNotDenoised
	}
	if err := denoise.Censor(scan, confounds); err != nil {
		return err
	}
	return denoise.Assess(scan, confounds)
}

func (r *Reader) denoise(scan *connectome.Scan, confounds *denoise.Confounds) error {
	if !slices.Contains(confounds.Unsteady, true) {
		confounds.Unsteady = denoise.FindUnsteady(scan)
	}
	strategy, _ := denoise.Named(r.Strategy)
	scan.Preparation.Pipeline = cmp.Or(scan.Preparation.Pipeline, "fmriprep")
	return strategy.Prepare(scan, confounds)
}

// denoisedName matches what XCP-D, ICA-AROMA, tedana, C-PAC, HALFpipe, the
// Preprocessed Connectomes Project, AFNI and FIX call their denoised files.
var denoisedName = regexp.MustCompile(`(?i)_desc-[a-z0-9]*(denoised|residual|clean|regressed|interpolated|aroma)|` +
	`_(reg|setting|feature)-|func_preproc|(^|[._])errts[._+]|_clean[._]`)

// isDenoised reports whether a run's name or its pipeline says so.
func (r Run) isDenoised(p connectome.Preparation) bool {
	return denoisedName.MatchString(r.base()) || p.Pipeline == "xcpd"
}
