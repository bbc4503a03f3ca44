package source

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Visit is the files of one person's session, or one file that names no person.
type Visit struct {
	Subject, Session string
	// Files holds each run in all its forms. [Visit.Choose] picks among them.
	Files []Run
	// Refusal, if set, says why none of the files can be used.
	Refusal error
}

// A PassedOver is a file that might be a scan, and was not read.
type PassedOver struct {
	File string
	// Cause names no file or person.
	Cause string
}

// Summarize returns a line for each cause, with its count of files and the first of them.
func Summarize(passed []PassedOver) (lines []string) {
	for _, files := range ByCause(passed) {
		count := "1 file"
		if len(files) > 1 {
			count = fmt.Sprint(len(files), " files")
		}
		line := fmt.Sprintf("passed over %s, %s: %s", count, files[0].Cause, files[0].File)
		if len(files) > 1 {
			line += " and others"
		}
		lines = append(lines, line)
	}
	return lines
}

// ByCause groups the files, in the order in which their causes first appear.
func ByCause(passed []PassedOver) (groups [][]PassedOver) {
	for _, p := range passed {
		i := slices.IndexFunc(groups, func(group []PassedOver) bool { return group[0].Cause == p.Cause })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}

// A Selection says which runs are wanted.
type Selection struct {
	// AnyTask takes the runs of a task as well as those at rest.
	AnyTask bool
	// NoFlags is for a reader who has no command line.
	NoFlags bool
}

var (
	restingTask = regexp.MustCompile(`(?i)^(pre|post|e[oc]|eyes?(open|closed))?(rest|rs(fmri|fc)?\d*$)`)
	notBOLD     = regexp.MustCompile(`(?i)_(dwi|epi|sbref|asl|m0scan|phase|noRF|pet|fieldmap|T[12]w)\.nii(\.gz)?$|_part-(phase|real|imag)_`)
	notPearson  = regexp.MustCompile(`(?i)_(desc|stat|meas)-(partial|precision|covariance|tangent|sparse)`)
)

// excludes says why a run is not wanted in any form, if it is not.
func (s Selection) excludes(run Run) string {
	switch {
	case run.Subject == "":
	case run.notBOLD() != "":
		return run.notBOLD()
	case notBOLD.MatchString(run.base()):
		return "not of a BOLD run"
	case notPearson.MatchString(run.base()):
		return "of partial correlations or another measure than Pearson's"
	case s.AnyTask || run.Task == "" || restingTask.MatchString(run.Task):
	case s.NoFlags:
		return "of a task and not of rest"
	default:
		return "of a task and not of rest (--any-task takes these)"
	}
	return ""
}

// Visits groups runs by person and session, in the order of their first files.
// A person who is left without a run has one Visit, with a Refusal.
func (s Selection) Visits(runs []Run) (visits []Visit, passed []PassedOver) {
	type key struct {
		person
		session, rest string
	}
	people, usable := peopleOf(runs), map[person]bool{}
	for i, run := range runs {
		if run.Subject != "" && s.excludes(run) == "" {
			usable[people[i]] = true
		}
	}
	index := map[key]int{}
	for i, run := range runs {
		if run.Subject == "" {
			visits = append(visits, Visit{Files: runs[i : i+1 : i+1]})
			continue
		}
		k, cause := key{people[i], run.Session, run.unexplained()}, s.excludes(run)
		var refusal error
		if cause != "" && usable[k.person] {
			passed = append(passed, PassedOver{run.Name, cause})
			continue
		} else if cause != "" {
			k, refusal = key{person: k.person}, fmt.Errorf("no usable run: this file is %s", cause)
		}
		at, seen := index[k]
		if !seen {
			at, index[k] = len(visits), len(visits)
			visits = append(visits, Visit{Subject: run.Subject, Session: run.Session, Refusal: refusal})
		} else if refusal != nil {
			passed = append(passed, PassedOver{run.Name, cause})
			continue
		}
		visits[at].Files = append(visits[at].Files, run)
	}
	return visits, passed
}

// A person's label holds only within their dataset.
type person struct{ dataset, subject string }

// peopleOf takes a dataset and its derivatives for one. A folder of derivatives
// that is not named for a pipeline may hold another site's people, unless the
// dataset above it has the same person.
func peopleOf(runs []Run) []person {
	people, known := make([]person, len(runs)), map[person]bool{}
	above := make([]string, len(runs))
	for i, run := range runs {
		if run.Subject != "" {
			people[i].subject = run.Subject
			people[i].dataset, above[i] = run.dataset()
			known[people[i]] = true
		}
	}
	for i, p := range people {
		if raw := (person{above[i], p.subject}); known[raw] {
			people[i] = raw
		}
	}
	return people
}

var (
	layoutFolder  = regexp.MustCompile(`(?i)^(derivatives|rawdata|sourcedata|func|anat|dwi|fmap|perf|pet)$`)
	sessionFolder = regexp.MustCompile(`(?i)(?:^|/)ses-([a-z0-9]+)/(?:func/)?[^/]*$`)
)

// dataset returns the run's folders without those that BIDS or a pipeline adds,
// and the part of them that lies above a folder of derivatives.
func (r Run) dataset() (whole, above string) {
	var kept []string
	top, own := -1, []string{".", "sub-" + r.Subject, "ses-" + r.Session, "task-" + r.Task}
	for folder := range strings.SplitSeq(path.Dir(cmp.Or(r.fullPath, filepath.ToSlash(r.Name))), "/") {
		if strings.EqualFold(folder, "derivatives") {
			top = len(kept)
		}
		if !slices.Contains(own, folder) && !layoutFolder.MatchString(folder) && !pipelineAlone.MatchString(folder) {
			kept = append(kept, folder)
		}
	}
	if top < 0 {
		top = len(kept)
	}
	return strings.Join(kept, "/"), strings.Join(kept[:top], "/")
}

// named fills in whose run it is, from the BIDS entities of its path.
func (r Run) named() Run {
	if r.Subject = r.Entity("sub"); r.Subject != "" {
		r.Session, r.Task = r.Entity("ses"), r.Entity("task")
		if folder := sessionFolder.FindStringSubmatch(filepath.ToSlash(r.Name)); folder != nil {
			r.Session = cmp.Or(r.Session, folder[1])
		}
	}
	return r
}

var (
	explainedPart = regexp.MustCompile(`(?i)^((sub|ses|task|acq|ce|dir|run|rec|echo|part|space|cohort|res|den|atlas|seg|scale|desc|stat|meas|reg|feature|setting|filt)-.*|` +
		`bold|timeseries|relmat|conmat|correlations?|connectivity|connectome|matrix|dwi)$`)
	roisPart = regexp.MustCompile(`(?i)_rois_[a-z0-9]+`)
	// An extension has a letter, unlike the end of "visit1.5".
	extensions = regexp.MustCompile(`(?i)(\.(1d|[a-z][a-z0-9]*))+$`)
)

// unexplained returns the parts of the file's name that BIDS gives no meaning.
// They may tell visits apart, as "baseline" does, so files that differ in them are never pooled.
func (r Run) unexplained() string {
	stem := roisPart.ReplaceAllString(extensions.ReplaceAllString(r.base(), ""), "")
	return strings.Join(slices.DeleteFunc(strings.Split(stem, "_"), explainedPart.MatchString), "_")
}

// acquisition tells a visit's runs apart, and is the same for all forms of one. It names no person.
func (r Run) acquisition() string {
	var parts []string
	if r.Task != "" {
		parts = append(parts, "task-"+r.Task)
	}
	for _, key := range []string{"acq", "ce", "dir", "run"} {
		if value := r.Entity(key); value != "" {
			// Some pipelines write run-01 as run-1.
			parts = append(parts, key+"-"+cmp.Or(strings.TrimLeft(value, "0"), "0"))
		}
	}
	return strings.Join(parts, "_")
}
