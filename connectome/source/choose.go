package source

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
)

// A Preference says which of a run's forms suits a pack or a study.
type Preference struct {
	// Atlas is nil if it is not known yet. AtlasName, if set, is used instead of its name.
	Atlas     *connectome.Atlas
	AtlasName string
	// Preparation is the pack's, or what the user asked for.
	Preparation connectome.Preparation
	// EachRun keeps the runs of a visit apart.
	EachRun bool
	// NoFlags is for a reader who has no command line.
	NoFlags bool
}

// Choose takes the best form of each run, and returns them as one Run that pools
// them all, if they can be pooled. It fails if the visit is refused, or if
// nothing decides between several atlases or strategies.
func (v Visit) Choose(ctx context.Context, p Preference) (runs []Run, passed []PassedOver, err error) {
	if v.Refusal != nil {
		return nil, nil, v.Refusal
	}
	if len(v.Files) == 1 {
		return v.Files, nil, nil
	}
	forms := make([]form, len(v.Files))
	for i, run := range v.Files {
		forms[i] = p.describe(run)
	}
	p.tryAtlases(ctx, forms)
	slices.SortStableFunc(forms, func(a, b form) int { return slices.Compare(a.rank[:], b.rank[:]) })
	if err := p.undecided(forms); err != nil {
		return nil, nil, err
	}
	for _, f := range forms {
		if cause := f.passOver(forms, runs); cause != "" {
			passed = append(passed, PassedOver{f.Name, cause})
		} else {
			runs = append(runs, f.Run)
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(a.Name, b.Name) })
	if len(runs) > 1 && !p.EachRun && forms[0].poolable(ctx, p.Atlas) {
		runs[0].More = runs[1:]
		runs = runs[:1]
	}
	return runs, passed, nil
}

// ChooseAll is [Visit.Choose] for many visits. Each refusal is a [VisitError].
func ChooseAll(ctx context.Context, visits []Visit, p Preference) (runs []Run, passed []PassedOver, refusals []error) {
	for _, visit := range visits {
		chosen, unread, err := visit.Choose(ctx, p)
		if runs, passed = append(runs, chosen...), append(passed, unread...); err != nil {
			refusals = append(refusals, VisitError{visit.Files[0].Name, err})
		}
	}
	return runs, passed, refusals
}

// A VisitError says why nothing could be chosen of the visit that holds File.
type VisitError struct {
	File string
	Err  error
}

func (e VisitError) Error() string { return e.File + ": " + e.Err.Error() }
func (e VisitError) Unwrap() error { return e.Err }

// The criteria by which forms are ranked, the weightiest first. Lower is better.
const (
	byFitness = iota
	byStrategy
	byPipeline
	byKind
	byCleaning
	bySpace
	byEcho
	criteria
)

// The ranks of byFitness.
const (
	fits = iota
	otherAtlas
	unregistered
)

// The ranks of byKind. A series shows its own quality, which a matrix hides. An
// image comes before a matrix for that reason, and after a series since it is slow to read.
const (
	seriesFile = iota
	unknownFile
	imageFile
	matrixFile
)

// A form is one of the files in which a run is stored.
type form struct {
	Run
	atlas    string
	prepared connectome.Preparation
	rank     [criteria]int
}

var (
	atlasPattern = regexp.MustCompile(`(?i)(?:^|[/_])(?:rois_|seg-|atlas-)([a-z0-9]+)`)
	matrixName   = regexp.MustCompile(`(?i)_(relmat|conmat|correlations?|connectivity|connectome|matrix)\.|\.(netcc|pconn\.nii)`)
	seriesName   = regexp.MustCompile(`(?i)_timeseries\.|\.(1d|netts|ptseries\.nii)`)
	imageName    = regexp.MustCompile(`(?i)\.nii(\.gz)?$|_bold\.dicom$`)
	surfaceName  = regexp.MustCompile(`(?i)\.(dtseries\.nii|gii)`)
	// These strategies regress the global signal out.
	globalStrategy = regexp.MustCompile(`(?:^|[^o])(?:global|gsr)|^(?:36|27|9)p`)
)

// AtlasIn returns, in lower case, the atlas that a path is named for, if any.
func AtlasIn(path string) string { return Innermost(atlasPattern, filepath.ToSlash(path)) }

func (p Preference) describe(run Run) form {
	f := form{Run: run, atlas: AtlasIn(run.base()), prepared: run.Preparation()}
	name, space, desc := run.base(), strings.ToLower(run.Entity("space")), strings.ToLower(run.Entity("desc"))
	switch {
	case matrixName.MatchString(name):
		f.rank[byKind] = matrixFile
	case seriesName.MatchString(name):
		f.rank[byKind] = seriesFile
	case imageName.MatchString(name) || surfaceName.MatchString(name):
		f.rank[byKind] = imageFile
	default:
		f.rank[byKind] = unknownFile
	}
	image, wanted := f.rank[byKind] == imageFile, p.atlasName()
	switch {
	case image && !strings.HasPrefix(space, "mni"):
		f.rank[byFitness] = unregistered + firstTrue(space == "" && desc != "" && !surfaceName.MatchString(name), space != "")
	case image && p.Atlas != nil && p.Atlas.Volume == nil, f.atlas != "" && wanted != "" && f.atlas != wanted:
		f.rank[byFitness] = otherAtlas
	}
	if strategy := p.Preparation.Strategy; strategy != "" && f.prepared.Strategy != "" {
		alike := globalStrategy.MatchString(strategy) == globalStrategy.MatchString(f.prepared.Strategy)
		f.rank[byStrategy] = firstTrue(f.prepared.Strategy == strategy, false, alike) - 1 // an unnamed strategy ranks 0
	}
	// fMRIPrep's image can be denoised just as is wanted, while another pipeline has had its own way.
	denoisable := f.prepared.Pipeline == "fmriprep" && desc == "preproc" && slices.Contains(Strategies(), p.Preparation.Strategy)
	f.rank[byPipeline] = firstTrue(p.Preparation.Pipeline != "" && f.prepared.Pipeline == p.Preparation.Pipeline, denoisable)
	f.rank[byCleaning] = firstTrue(slices.Contains([]string{"denoised", "cleaned", "mean"}, desc), desc == "" || desc == "preproc", !strings.Contains(desc, "smooth"))
	f.rank[bySpace] = firstTrue(space == "mni152nlin6asym", strings.HasPrefix(space, "mni152"))
	f.rank[byEcho] = firstTrue(run.Entity("echo") == "")
	return f
}

func (p Preference) atlasName() string {
	if p.AtlasName == "" && p.Atlas != nil {
		return strings.ToLower(p.Atlas.Name)
	}
	return strings.ToLower(p.AtlasName)
}

// firstTrue returns the index of the first condition that holds, or else their number.
func firstTrue(conditions ...bool) int { return slices.Index(append(conditions, true), true) }

// tryAtlases reads a file of each atlas if no name fits, since one atlas has many names.
func (p Preference) tryAtlases(ctx context.Context, forms []form) {
	if p.Atlas == nil || slices.ContainsFunc(forms, func(f form) bool { return f.rank[byFitness] == fits }) {
		return
	}
	fit := map[string]bool{}
	for i, f := range forms {
		if f.atlas == "" || f.rank[byFitness] != otherAtlas {
			continue
		}
		if !fit[f.atlas] {
			_, err := (&Reader{Atlas: p.Atlas, partial: true}).First(ctx, f.Run)
			fit[f.atlas] = err == nil
		}
		if fit[f.atlas] {
			forms[i].rank[byFitness] = fits
		}
	}
}

// An UndecidedError says that a visit is there in several atlases or strategies, and none is preferred.
type UndecidedError struct{ error }

// undecided takes the forms in the order of their ranks.
func (p Preference) undecided(forms []form) error {
	best := forms[0]
	mixed := func(plural, a, b, flag string) error {
		advice := "choose one with " + flag
		if p.NoFlags || flag == "" {
			advice = "keep just one"
		}
		return UndecidedError{fmt.Errorf("the scans mix %s (%s, %s): %s", plural, min(a, b), max(a, b), advice)}
	}
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	for _, f := range forms[1:] {
		switch {
		case best.rank[byFitness] != fits || !slices.Equal(f.rank[:byKind], best.rank[:byKind]):
		case differ(f.atlas, best.atlas) && p.Atlas == nil:
			return mixed("atlases", f.atlas, best.atlas, "--atlas NAME")
		case differ(f.atlas, best.atlas):
			return mixed("atlases", f.atlas, best.atlas, "")
		case differ(f.prepared.Strategy, best.prepared.Strategy):
			return mixed("strategies", f.prepared.Strategy, best.prepared.Strategy, "--strategy NAME")
		}
	}
	return nil
}

// AnotherForm is the cause of passing a file over that loses nothing.
const AnotherForm = "another form of a run that was read"

// passOver says why a form is not to be read, given all in the order of their ranks and those taken so far.
func (f form) passOver(all []form, taken []Run) string {
	best, acquisition := all[0], f.acquisition()
	switch {
	case slices.ContainsFunc(taken, func(run Run) bool { return run.acquisition() == acquisition }):
		return AnotherForm
	case f.rank[byFitness] > best.rank[byFitness] && f.rank[byFitness] >= unregistered:
		return "not in MNI space"
	case f.rank[byFitness] > best.rank[byFitness]:
		return "of another atlas"
	case f.prepared != best.prepared:
		return "prepared otherwise than the visit's other runs"
	case f.joins(all):
		return "a join of runs that were read one by one"
	}
	return ""
}

// joins reports whether f is the runs end to end, which XCP-D names without their run and direction.
func (f form) joins(all []form) bool {
	if f.prepared.Pipeline != "xcpd" && f.Entity("dir") == "" && f.Entity("stat") == "" || f.Entity("run") != "" {
		return false
	}
	prefix := f.acquisition() + "_"
	return slices.ContainsFunc(all, func(part form) bool {
		more, ok := strings.CutPrefix(part.acquisition(), prefix)
		return ok && !strings.HasPrefix(more, "acq-") && part.rank == f.rank && part.prepared == f.prepared
	})
}

// poolable looks inside a file whose name does not rule out feature vectors.
func (f form) poolable(ctx context.Context, atlas *connectome.Atlas) bool {
	if f.rank[byKind] != unknownFile {
		return true
	}
	scan, err := (&Reader{Atlas: atlas, partial: true}).First(ctx, f.Run)
	return err != nil || scan.Kind != connectome.Vector && scan.Name == ""
}
