package split_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

func member(id, person, site int) cohort.Member {
	return cohort.Member{Group: fmt.Sprint(person), Subject: cohort.Subject{ID: fmt.Sprint(id), Site: fmt.Sprint("s", site), Case: person%2 == 0}}
}

func TestNobodyIsOnBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var members []cohort.Member
		for i := range 30 {
			members = append(members, member(i, i, i%3))
		}
		// Repeat visits, under other ids and at any site.
		for _, person := range rapid.SliceOfN(rapid.IntRange(0, 29), 0, 8).Draw(t, "repeats") {
			members = append(members, member(len(members), person, rapid.IntRange(0, 2).Draw(t, "site")))
		}
		seed := rapid.Uint64().Draw(t, "seed")
		for name, divide := range map[string]func() (split.Plan, error){
			"stratified": func() (split.Plan, error) { return split.Stratified(members, 4, seed) },
			"site":       func() (split.Plan, error) { return split.BySite(members) },
			"hold-out":   func() (split.Plan, error) { return split.BalancedHoldOut(members, seed) },
			"fixed": func() (split.Plan, error) {
				return split.Fixed(members, func(id string) (int, bool) { return int(id[len(id)-1]) % 3, true })
			},
		} {
			plan, err := divide()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var tested []int
			for _, fold := range plan.Folds {
				for _, test := range fold.Test {
					if slices.ContainsFunc(fold.Train, func(train int) bool { return members[train].Group == members[test].Group }) {
						t.Fatalf("%s: person %s is on both sides of fold %s", name, members[test].Group, fold.Name)
					}
				}
				tested = append(tested, fold.Test...)
			}
			slices.Sort(tested)
			if name != "hold-out" && (len(tested) != len(members) || len(slices.Compact(tested)) != len(members)) {
				t.Fatalf("%s: tested %v", name, tested)
			}
		}
	})
}

func TestFoldsAreBalanced(t *testing.T) {
	var members []cohort.Member
	for i := range 866 {
		members = append(members, member(i, i, i/200))
	}
	count := func(fold split.Fold) (autism int) {
		for _, i := range fold.Test {
			if members[i].Case {
				autism++
			}
		}
		return autism
	}
	plan, _ := split.Stratified(members, 10, 1)
	for _, fold := range plan.Folds {
		if autism := count(fold); autism < 43 || autism > 44 || len(fold.Test) < 86 || len(fold.Test) > 87 {
			t.Errorf("fold %s has %d autistic subjects of %d", fold.Name, autism, len(fold.Test))
		}
	}
	plan, _ = split.BalancedHoldOut(members, 1)
	if fold := plan.Folds[0]; count(fold) != 61 || len(fold.Test) != 122 {
		t.Errorf("the hold-out has %d autistic subjects of %d", count(fold), len(fold.Test))
	}
}
