package trainer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

// restless is a cohort in which only head motion tells of the diagnosis.
func restless() *cohort.Cohort {
	c, random := &cohort.Cohort{}, rand.New(rand.NewPCG(1, 1))
	for i := range 600 {
		s := cohort.Subject{Case: i%2 == 0, Site: strconv.Itoa(random.IntN(4)), Sex: []string{"male", "female", ""}[random.IntN(3)]}
		s.Age, s.Motion = 8+20*random.Float64(), 0.3+0.05*random.NormFloat64()-0.1*float64(i%2)
		if i%11 == 0 {
			s.Age, s.Motion = math.NaN(), math.NaN()
		}
		c.Members = append(c.Members, cohort.Member{Subject: s, Group: strconv.Itoa(i)})
	}
	return c
}

func TestOnlyTheTrueConfoundShows(t *testing.T) {
	c := restless()
	want := map[string]float64{"Site": 0.5, "Age": 0.5, "Sex": 0.5, "Head motion": 0.9, "All together": 0.9}
	confounds := trainer.Confounds(c, split.Plan{Folds: thirds(t, c)})
	if len(confounds) != len(want) {
		t.Errorf("got %d confounds", len(confounds))
	}
	for _, confound := range confounds {
		if s := trainer.Summarise(confound.Predictions); s.Total() != len(c.Members) || math.IsNaN(s.Brier) || math.Abs(s.AUC.Value-want[confound.Name]) > 0.07 {
			t.Errorf("%s: AUC %.3f and Brier score %.3f over %d", confound.Name, s.AUC.Value, s.Brier, s.Total())
		}
	}
}

func TestAbsentAndConstantVariablesAreLeftOut(t *testing.T) {
	c := restless()
	for i := range c.Members {
		c.Members[i].Age, c.Members[i].Motion, c.Members[i].Sex = 0.1, math.NaN(), []string{"male", ""}[i%2]
	}
	plan, err := split.BySite(c.Members)
	if err != nil {
		t.Fatal(err)
	}
	confounds := trainer.Confounds(c, plan)
	if len(confounds) != 1 || confounds[0].Name != "Site" {
		t.Fatalf("got %d confounds", len(confounds))
	}
	if slices.ContainsFunc(confounds[0].Predictions, func(p trainer.Prediction) bool { return math.Abs(p.Probability-0.5) > 0.1 }) {
		t.Error("a site that was never seen is not given the base rate")
	}
}

func TestConfoundsLearnNothingFromTheTestFold(t *testing.T) {
	c := restless()
	plan := split.Plan{Folds: thirds(t, c)[:1]}
	before := trainer.Confounds(c, plan)
	for _, i := range plan.Folds[0].Test[1:] {
		c.Members[i].Subject = cohort.Subject{Case: true, Site: "new", Age: 90, Motion: 3}
	}
	for i, after := range trainer.Confounds(c, plan) {
		if after.Predictions[0].Probability != before[i].Predictions[0].Probability {
			t.Errorf("%s changed", after.Name)
		}
	}
}
