package compare

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/trainer/fetch"
)

// A Set is a folder of scans that were all preprocessed in one way.
type Set struct {
	Dir                       string
	Pipeline, Strategy, Atlas string
}

func (s Set) String() string { return s.Pipeline + " " + s.Strategy + " " + s.Atlas }

// standard reports whether the set is named as one that fetch downloads.
func (s Set) standard() bool {
	_, err := fetch.Sets([]string{s.Pipeline}, []string{s.Strategy}, []string{s.Atlas})
	return err == nil
}

// A Choice narrows a tree. An empty list takes everything.
type Choice struct{ Pipelines, Strategies, Atlases []string }

// A name that began with a sign could be taken for a formula by a spreadsheet.
var setPath = regexp.MustCompile(`(?i)(?:^|/)(\w[\w .+-]*)/(\w[\w .+-]*)/rois_(\w[\w .+-]*)$`)

// Find returns the chosen folders PIPELINE/STRATEGY/rois_ATLAS at or under tree.
func Find(tree string, choice Choice) ([]Set, error) {
	root, err := filepath.Abs(tree)
	if err != nil {
		return nil, err
	}
	var sets []Set
	for _, pattern := range []string{".", "rois_*", "*/rois_*", "*/*/rois_*", "*/*/*/rois_*"} {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // fails only for a malformed pattern
		for _, match := range matches {
			dir := filepath.Join(root, match)
			names := setPath.FindStringSubmatch(filepath.ToSlash(dir))
			if info, err := os.Stat(dir); err == nil && info.IsDir() && names != nil {
				sets = append(sets, Set{dir, names[1], names[2], names[3]})
			}
		}
	}
	if len(sets) == 0 {
		return nil, fmt.Errorf("%s has no folder such as Outputs/cpac/filt_noglobal/rois_cc200: give the folder that fetch wrote", tree)
	}
	if sets, err = narrow(sets, "pipeline", choice.Pipelines, func(s Set) string { return s.Pipeline }); err != nil {
		return nil, err
	}
	if sets, err = narrow(sets, "strategy", choice.Strategies, func(s Set) string { return s.Strategy }); err != nil {
		return nil, err
	}
	return narrow(sets, "atlas", choice.Atlases, func(s Set) string { return s.Atlas })
}

func narrow(sets []Set, kind string, wanted []string, nameOf func(Set) string) ([]Set, error) {
	if len(wanted) == 0 {
		return sets, nil
	}
	chosen := map[string]bool{}
	for _, set := range sets {
		chosen[strings.ToLower(nameOf(set))] = false
	}
	for _, name := range wanted {
		if _, found := chosen[strings.ToLower(name)]; !found {
			return nil, fmt.Errorf("no set has the %s %q: choose from %s", kind, name, strings.Join(slices.Sorted(maps.Keys(chosen)), ", "))
		}
		chosen[strings.ToLower(name)] = true
	}
	return slices.DeleteFunc(sets, func(s Set) bool { return !chosen[strings.ToLower(nameOf(s))] }), nil
}
