package cohort

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
)

// choose returns a run for each visit, which pools the best forms of its runs.
func (l *loader) choose(ctx context.Context, runs []source.Run) ([]source.Run, error) {
	p := source.Preference{Atlas: l.Cohort.Atlas, AtlasName: l.Atlas, Preparation: l.Preparation, NoFlags: l.Table.NoFlags}
	if isImagePath(l.Atlas) {
		p.AtlasName = source.AtlasIn(filepath.Base(l.Atlas))
	}
	if l.Pack != nil {
		measured := l.Pack.MeasuredOn()
		p.Preparation = connectome.Preparation{Pipeline: cmp.Or(l.Preparation.Pipeline, measured.Pipeline), Strategy: cmp.Or(l.Preparation.Strategy, measured.Strategy)}
		if slices.ContainsFunc(runs, func(run source.Run) bool { return strings.EqualFold(source.AtlasIn(run.Name), l.Pack.Atlas.Name) }) {
			l.Atlas = l.Pack.Atlas.Name
		}
	}
	runs, err := l.onAtlas(runs)
	if err != nil {
		return nil, err
	}
	visits, passed := source.Selection{AnyTask: l.AnyTask, NoFlags: p.NoFlags}.Visits(l.ofStrategy(runs, p.Preparation.Strategy))
	chosen, unread, refusals := source.ChooseAll(ctx, visits, p)
	runs = l.inUsualForm(chosen, runs, unread)
	for _, err := range refusals {
		if _, undecided := errors.AsType[source.UndecidedError](err); undecided {
			return nil, err
		}
		refusal, _ := errors.AsType[source.VisitError](err)
		l.refuse(refusal.File, refusal.Err)
	}
	for _, files := range source.ByCause(append(passed, unread...)) {
		l.leaveOut(files[0].Cause, len(files), "%s", source.Summarize(files)[0])
		if files[0].Cause == source.AnotherForm {
			note := &l.Cohort.Notes[len(l.Cohort.Notes)-1]
			note.Cause, note.LeftOut = "passed over, "+source.AnotherForm, false
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("no scan in %s can be used%s", l.root, l.firstCause())
	}
	for i := range runs {
		runs[i].Vet = func(_ source.Run, scan *connectome.Scan) error { return l.score(new(entry), scan) }
	}
	return runs, nil
}

// inUsualForm leaves out the visits that have only a form which others have a
// better one of, as when the last pipeline failed on a few people.
func (l *loader) inUsualForm(chosen, all []source.Run, unread []source.PassedOver) []source.Run {
	if len(unread) == 0 {
		return chosen
	}
	formOf := func(run source.Run) [3]string {
		return [3]string{run.Preparation().Pipeline, run.Entity("space"), run.Entity("desc")}
	}
	passed, worse := map[string]bool{}, map[[3]string]bool{}
	for _, p := range unread {
		passed[p.File] = true
	}
	for _, run := range all {
		if passed[run.Name] {
			worse[formOf(run)] = true
		}
	}
	var usual [3]string
	counts := map[[3]string]int{}
	for _, run := range chosen {
		form := formOf(run)
		if counts[form]++; counts[form] > counts[usual] {
			usual = form
		}
	}
	var odd []string
	chosen = slices.DeleteFunc(chosen, func(run source.Run) bool {
		if form := formOf(run); form == usual || !worse[form] {
			return false
		}
		odd = append(odd, run.Name)
		return true
	})
	l.leaveOutAll("not prepared as most visits are", odd)
	return chosen
}

// ofStrategy leaves out the files of other strategies, if some are named for this one.
func (l *loader) ofStrategy(runs []source.Run, strategy string) []source.Run {
	if strategy == "" {
		return runs
	}
	var kept []source.Run
	found := false
	for _, run := range runs {
		if named := run.Preparation().Strategy; named == "" || named == strategy {
			kept, found = append(kept, run), found || named != ""
		}
	}
	if !found {
		return runs
	}
	if others := len(runs) - len(kept); others > 0 {
		l.leaveOut("of another strategy", others, "left out, of another strategy than %s (%d)", strategy, others)
	}
	return kept
}
