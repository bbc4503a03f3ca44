// Package split divides a cohort into folds. Call [Stratified], [BySite],
// [ForNewSite], [Fixed] or [BalancedHoldOut]. None ever puts two scans that may be of one
// person on opposite sides.
package split

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Fold indexes the members that are trained on and those that are tested.
type Fold struct {
	Name        string
	Train, Test []int
}

// A Plan is a set of folds whose tests do not overlap.
type Plan struct {
	// Method describes the plan in prose.
	Method string
	Folds  []Fold
	// BySite is set by [ForNewSite] if it left whole sites out.
	BySite bool
}

// People lists the members of each group, in order of first appearance.
func People(members []cohort.Member) [][]int {
	var groups [][]int
	index := map[string]int{}
	for i, member := range members {
		at, seen := index[member.Group]
		if !seen {
			at, index[member.Group] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], i)
	}
	return groups
}

// shuffledByStratum orders people by diagnosis and site, and at random within those.
func shuffledByStratum(members []cohort.Member, seed uint64) (controls, cases [][]int) {
	groups := People(members)
	random := rand.New(rand.NewPCG(seed, 3))
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(members[a[0]].Site, members[b[0]].Site) })
	for _, group := range groups {
		if members[group[0]].Case {
			cases = append(cases, group)
		} else {
			controls = append(controls, group)
		}
	}
	return controls, cases
}

// plan makes a fold for each name, which tests the members assigned to it. It
// trains on everyone who has no scan among those.
func plan(method string, members []cohort.Member, names, assigned []string) (Plan, error) {
	p := Plan{Method: method}
	for _, name := range names {
		fold, tested := Fold{Name: name}, map[string]bool{}
		for i, member := range members {
			if assigned[i] == name {
				fold.Test, tested[member.Group] = append(fold.Test, i), true
			}
		}
		classes := map[bool]bool{}
		for i, member := range members {
			if !tested[member.Group] {
				fold.Train, classes[member.Case] = append(fold.Train, i), true
			}
		}
		if len(classes) < 2 {
			return Plan{}, fmt.Errorf("without fold %s, there are not both cases and controls to train on", name)
		}
		p.Folds = append(p.Folds, fold)
	}
	return p, nil
}

// Stratified deals people out to k folds, evenly by diagnosis and site.
func Stratified(members []cohort.Member, k int, seed uint64) (Plan, error) {
	groups := slices.Concat(shuffledByStratum(members, seed))
	if k < 2 || k > len(groups) {
		return Plan{}, fmt.Errorf("%d subjects cannot be split into %d folds", len(groups), k)
	}
	names, assigned := numbered(k), make([]string, len(members))
	for i, group := range groups {
		for _, member := range group {
			assigned[member] = names[i%k]
		}
	}
	return plan(fmt.Sprintf("%d-fold cross-validation", k), members, names, assigned)
}

// BySite leaves out each site in turn.
func BySite(members []cohort.Member) (Plan, error) {
	assigned := make([]string, len(members))
	for i, member := range members {
		if assigned[i] = member.Site; member.Site == "" {
			return Plan{}, fmt.Errorf("subject %s has no site in the label table", member.ID)
		}
	}
	names := distinct(assigned)
	if len(names) < 2 {
		return Plan{}, errors.New("leaving sites out needs at least two sites")
	}
	return plan(fmt.Sprintf("each of %d sites left out", len(names)), members, names, assigned)
}

// ForNewSite returns up to k folds that each leave out whole sites, since every
// clinic is a site that a pack has not seen. It returns [Stratified] folds if
// there are under three sites, or if leaving some out would leave too little:
// under a fifth of the scans, or fewer than minGroup of either group.
func ForNewSite(members []cohort.Member, k, minGroup int, seed uint64) (Plan, error) {
	sizes := map[string]int{}
	for _, member := range members {
		sizes[member.Site]++
	}
	sites := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	if named := len(sites) - min(sizes[""], 1); named < 3 {
		return Stratified(members, k, seed)
	}
	names, filled, foldOf := numbered(min(k, len(sites))), make([]int, min(k, len(sites))), map[string]string{}
	for _, site := range sites {
		emptiest := slices.Index(filled, slices.Min(filled))
		foldOf[site], filled[emptiest] = names[emptiest], filled[emptiest]+sizes[site]
	}
	assigned := make([]string, len(members))
	for i, member := range members {
		assigned[i] = foldOf[member.Site]
	}
	p, err := plan(fmt.Sprintf("%d folds that leave whole sites out", len(names)), members, names, assigned)
	if err != nil || slices.ContainsFunc(p.Folds, func(fold Fold) bool {
		controls, cases := shuffledByStratum(Pick(members, fold.Train), seed)
		return 5*len(fold.Train) < len(members) || min(len(controls), len(cases)) < minGroup
	}) {
		return Stratified(members, k, seed)
	}
	p.BySite = true
	return p, nil
}

func numbered(k int) []string {
	names := make([]string, k)
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return names
}

// Fixed uses the fold that foldOf names for each subject id.
func Fixed(members []cohort.Member, foldOf func(id string) (int, bool)) (Plan, error) {
	assigned := make([]string, len(members))
	for i, member := range members {
		fold, known := foldOf(member.ID)
		if !known {
			return Plan{}, fmt.Errorf("the fold file has no fold for subject %s", member.ID)
		}
		assigned[i] = strconv.Itoa(fold)
	}
	names := distinct(assigned)
	return plan(fmt.Sprintf("%d fixed folds", len(names)), members, names, assigned)
}

// holdOutShare gives the Q-CNN paper's 61 + 61 test subjects of 866.
const holdOutShare = 61.0 / 866

// BalancedHoldOut tests once, on equally many people of each group.
func BalancedHoldOut(members []cohort.Member, seed uint64) (Plan, error) {
	controls, cases := shuffledByStratum(members, seed)
	each := min(int(holdOutShare*float64(len(controls)+len(cases))+0.5), len(controls)/2, len(cases)/2)
	if each < 1 {
		return Plan{}, errors.New("there are too few subjects to hold out some of each group")
	}
	const name = "1"
	assigned := make([]string, len(members))
	for _, class := range [][][]int{controls, cases} {
		for i := range each {
			// Even steps through the list take from every site in proportion.
			for _, member := range class[i*len(class)/each] {
				assigned[member] = name
			}
		}
	}
	return plan(fmt.Sprintf("a balanced hold-out of %d + %d subjects", each, each), members, []string{name}, assigned)
}

// distinct sorts names, those that are numbers by value.
func distinct(names []string) []string {
	values := map[string]int{}
	for _, name := range names {
		values[name], _ = strconv.Atoi(name)
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(values[a], values[b]), cmp.Compare(a, b))
	})
}

// Pick returns the items at those indexes.
func Pick[T any](items []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = items[index]
	}
	return picked
}
