package trainer_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// guess cross-validates the nearest group mean on noise.
func guess(random *rand.Rand, cases, controls int) *trainer.Evaluation {
	const folds, features = 5, 100
	scans, e := make([][features]float64, cases+controls), new(trainer.Evaluation)
	for i := range scans {
		for j := range features {
			scans[i][j] = random.NormFloat64()
		}
	}
	for i := range scans {
		var margin float64
		for j := range scans {
			if likeness := floats.Dot(scans[i][:], scans[j][:]); j%folds != i%folds && j < cases {
				margin += likeness / float64(cases)
			} else if j%folds != i%folds {
				margin -= likeness / float64(controls)
			}
		}
		calibration := modelpack.Calibration{Slope: 0.2, Low: 0.35, High: 0.65}
		p := trainer.Prediction{Fold: strconv.Itoa(i % folds), Probability: calibration.Probability(margin)}
		p.Case, p.Call = i < cases, calibration.Call(p.Probability)
		e.Predictions = append(e.Predictions, p)
	}
	return e
}

func TestCrossValidatedGuessesSeldomBeatChance(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{10, 10}, {5, 35}, {25, 25}} {
		lucky := 0
		for range trials {
			if r := guess(random, size[0], size[1]).Record(); r.BeatsChance() {
				lucky++
			} else if r.Calls.Inconclusive != (modelpack.Tally{Cases: size[0], Controls: size[1]}) || r.Calls.All() != r.Calls.Inconclusive {
				t.Fatalf("an unproven record has the calls %+v", r.Calls)
			}
		}
		if lucky > 0.04*trials {
			t.Errorf("%v: %d of %d useless models beat chance", size, lucky, trials)
		}
	}
}

func TestAnEvaluationWarnsIfTheDiagnosisFollowsTheSites(t *testing.T) {
	for strays, want := range map[int]string{0: "No site has both groups", 2: "On equally many of each group", 20: ""} {
		c, e := new(cohort.Cohort), new(trainer.Evaluation)
		for i := range 80 {
			s := cohort.Subject{ID: strconv.Itoa(i), Site: strconv.Itoa(i / 40), Case: (i < 40) != (i%40 < strays)}
			c.Members = append(c.Members, cohort.Member{Subject: s})
			e.Predictions = append(e.Predictions, trainer.Prediction{Subject: s, Probability: 1 - float64(i)/80})
		}
		if got := trainer.SiteWarning(c, e); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("with %d strays: %q", strays, got)
		}
	}
}
