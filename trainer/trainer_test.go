package trainer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

func simulated(t *testing.T, subjects int, method connectome.Method) *cohort.Cohort {
	t.Helper()
	c, err := simulate.New(simulate.Config{Subjects: subjects, Sites: 3, Regions: 16, TimePoints: 100, Effect: 3, Seed: 2}).Cohort(method)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func evaluate(t *testing.T, c *cohort.Cohort, folds []split.Fold, model trainer.Model) []trainer.Prediction {
	t.Helper()
	e, err := trainer.Evaluate(t.Context(), c, split.Plan{Folds: folds}, trainer.Options{Model: model, Epochs: 8, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return e.Predictions
}

func thirds(t *testing.T, c *cohort.Cohort) []split.Fold {
	t.Helper()
	plan, err := split.Stratified(c.Members, 3, 1)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Folds
}

func TestEveryModelLearnsAndNoneFromShuffledLabels(t *testing.T) {
	for _, model := range trainer.Models() {
		t.Run(model.Name, func(t *testing.T) {
			t.Parallel()
			c := simulated(t, 450, model.Features)
			if auc := trainer.Summarise(evaluate(t, c, thirds(t, c), model)).AUC.Value; auc < 0.7 {
				t.Errorf("AUC is %.3f with the true labels", auc)
			}
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(c.Members), func(i, j int) {
				c.Members[i].Case, c.Members[j].Case = c.Members[j].Case, c.Members[i].Case
			})
			// Three standard errors for 450 subjects.
			if auc := trainer.Summarise(evaluate(t, c, thirds(t, c), model)).AUC.Value; math.Abs(auc-0.5) > 0.085 {
				t.Errorf("AUC is %.3f with shuffled labels", auc)
			}
		})
	}
}

func TestNothingIsLearntFromTheTestFold(t *testing.T) {
	for _, model := range trainer.Models() {
		t.Run(model.Name, func(t *testing.T) {
			t.Parallel()
			c := simulated(t, 90, model.Features)
			fold := thirds(t, c)[:1]
			before := evaluate(t, c, fold, model)[0]
			// Every label of the test fold is flipped, and every other scan in it replaced.
			for i, member := range fold[0].Test {
				c.Members[member].Case = !c.Members[member].Case
				if i > 0 {
					c.Members[member].Connectivity = c.Members[0].Connectivity
				}
			}
			if after := evaluate(t, c, fold, model)[0]; after.Probability != before.Probability || before.Probability == 0.5 {
				t.Errorf("the probability went from %v to %v", before.Probability, after.Probability)
			}
		})
	}
}

func TestAFoldLearnsTheSameFromACommonGramMatrix(t *testing.T) {
	c := simulated(t, 90, connectome.Pearson)
	svm, _ := trainer.FindModel("svm")
	fold := thirds(t, c)[:1]
	e, err := trainer.Evaluate(t.Context(), c, split.Plan{Folds: fold}, trainer.Options{Model: svm})
	if err != nil {
		t.Fatal(err)
	}
	alone, err := trainer.Evaluate(t.Context(), c, split.Plan{Folds: fold}, trainer.Options{Model: svm.WithoutCommonGram()})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range alone.Folds[0].Candidates {
		if got := e.Folds[0].Candidates[i]; math.Abs(got.AUC-want.AUC) > 0.002 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTooFewSubjectsAreRefused(t *testing.T) {
	_, _, err := trainer.Train(t.Context(), simulated(t, 10, connectome.Tangent), trainer.Options{Model: trainer.Models()[0]})
	if err == nil || !strings.Contains(err.Error(), "too few to train on") {
		t.Errorf("got %v", err)
	}
}

// Two normal groups 100 apart, with a spread of 100, have log-odds of 0.01 × (margin − 550) if they are equally likely.
func TestCalibrationIsForEqualGroupsWhateverTheMix(t *testing.T) {
	for _, oneIn := range []int{2, 8} {
		random := rand.New(rand.NewPCG(1, 2))
		margins, targets := make([]float64, 20000), make([]float64, 20000)
		for i := range margins {
			if i%oneIn == 0 {
				targets[i] = 1
			}
			margins[i] = 500 + 100*targets[i] + 100*random.NormFloat64()
		}
		c := trainer.Calibrate(margins, targets)
		if math.Abs(c.Slope-0.01) > 0.0007 || math.Abs(c.Probability(550)-0.5) > 0.01 {
			t.Errorf("one case in %d: slope %g, and probability %g midway", oneIn, c.Slope, c.Probability(550))
		}
	}
}

func TestUselessMarginsGiveEvenOdds(t *testing.T) {
	targets := slices.Repeat([]float64{1, 0, 0, 0}, 100)
	for name, margins := range map[string][]float64{
		"constant": make([]float64, len(targets)),
		"reversed": slices.Repeat([]float64{-1, 1, 1, 1}, 100),
	} {
		if p := trainer.Calibrate(margins, targets).Probability(3); p != 0.5 {
			t.Errorf("%s: probability %g", name, p)
		}
	}
}
