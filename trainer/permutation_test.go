package trainer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

// vectors makes 48 people at two sites that differ in their scans and in their
// share of cases. Every fourth has two scans. The effect is on the edges of region 4.
func vectors(t *testing.T, effect float64, seed uint64) (*cohort.Cohort, split.Plan) {
	random := rand.New(rand.NewPCG(seed, 0))
	c := &cohort.Cohort{Atlas: connectome.NumberedAtlas("plain", 5, nil), Method: connectome.Given}
	for i := range 48 {
		site := i % 2
		m := cohort.Member{Subject: cohort.Subject{ID: fmt.Sprint(i), Site: fmt.Sprint(site), Case: i/2%3 <= site}, Group: fmt.Sprint(i)}
		for edge := range 10 {
			m.Vector = append(m.Vector, float32(random.NormFloat64()+float64(site)+effect*indicator(m.Case && edge >= 6)))
		}
		if c.Members = append(c.Members, m); i%8 < 2 {
			c.Members = append(c.Members, m)
		}
	}
	plan, err := split.Stratified(c.Members, 3, seed)
	if err != nil {
		t.Fatal(err)
	}
	return c, plan
}

func permuted(t *testing.T, model string, effect float64, seed uint64, count int) *Evaluation {
	t.Helper()
	c, plan := vectors(t, effect, seed)
	m, unknown := FindModel(model)
	done := 0.0
	o := Options{Model: m, Seed: seed, Epochs: 2, Progress: func(share float64) { done = share }}
	e, err := Evaluate(t.Context(), c, plan, o)
	if done = 0; err == nil {
		err = e.Permute(t.Context(), c, plan, o, count)
	}
	if err := errors.Join(unknown, err); err != nil || done < 0.999 {
		t.Fatalf("%v, at %g of the work", err, done)
	}
	return e
}

func TestASignalGivesTheSmallestPAndTheSameSeedTheSameShuffles(t *testing.T) {
	for _, model := range []string{"compact", "svm"} {
		test := permuted(t, model, 2.5, 1, 19).Permutation
		if test.P() != 0.05 || !slices.Equal(test.Shuffled, permuted(t, model, 2.5, 1, 19).Permutation.Shuffled) {
			t.Errorf("%s: p is %g, of %+v", model, test.P(), test)
		}
	}
}

func TestPIsUniformWithOnlyASiteEffect(t *testing.T) {
	const studies = 100
	var fifths [5]int
	for seed := range uint64(studies) {
		fifths[permuted(t, "ridge", 0, seed, 9).Permutation.AsGood()/2]++
	}
	if slices.Min(fifths[:]) < 10 || slices.Max(fifths[:]) > 32 { // each is 20 ± 4
		t.Errorf("p fell in the fifths of 0 to 1 as %v", fifths)
	}
}

func TestShufflesKeepPeopleWholeAndEachSiteAndFoldsCases(t *testing.T) {
	c, plan := vectors(t, 0, 1)
	blocks, random, changed := exchangeable(c.Members, plan), rand.New(rand.NewPCG(1, 1)), 0
	for range 20 {
		cases := shuffled(c.Members, blocks, random)
		for _, fold := range plan.Folds {
			gained, people := map[string]float64{}, map[string]bool{}
			for _, i := range fold.Test {
				m := c.Members[i]
				if earlier, seen := people[m.Group]; !seen {
					people[m.Group] = cases[i]
					gained[m.Site] += indicator(cases[i]) - indicator(m.Case)
					changed += int(indicator(cases[i] != m.Case))
				} else if earlier != cases[i] {
					t.Fatalf("person %s has two diagnoses", m.ID)
				}
			}
			if gained["0"] != 0 || gained["1"] != 0 {
				t.Fatalf("in fold %s the sites gained these cases: %v", fold.Name, gained)
			}
		}
	}
	if changed < 20*48/3 {
		t.Errorf("only %d diagnoses changed", changed)
	}
}

func TestEachModelFindsTheRegionThatDiffersOrSaysWhyNot(t *testing.T) {
	c, plan := vectors(t, 3, 1)
	for _, run := range []struct {
		model     string
		precision Precision
		ranks     bool
	}{{"compact", Int8, true}, {"compact", Float32, true}, {"ridge", "", true}, {"svm", "", true}, {"forest", "", true}, {"knn", "", false}, {"qcnn", Float32, false}} {
		m, _ := FindModel(run.model)
		e, err := Evaluate(t.Context(), c, plan, Options{Model: m, Precision: run.precision, Epochs: 1})
		if err != nil {
			t.Fatal(err)
		}
		if (e.Saliency != nil) != run.ranks || run.ranks && slices.Max(e.Saliency[:4]) >= e.Saliency[4] || !run.ranks && e.Procedure.Saliency == GradientSaliency {
			t.Errorf("%+v: %v, %q", run, e.Saliency, e.Procedure.Saliency)
		}
	}
}
