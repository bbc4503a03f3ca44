package metrics

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheAreaUnderROCIsAUC(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	outcomes := []Outcome{{Probability: 0.5, Case: true}}
	if ROC(outcomes) != nil {
		t.Error("one group has a curve")
	}
	for i := range 50 {
		outcomes = append(outcomes, Outcome{Probability: float64(random.IntN(9)) / 8, Case: i%3 == 1})
		var area float64
		var last Point
		for _, p := range ROC(outcomes) {
			area, last = area+(p.FPR-last.FPR)*(p.Sensitivity+last.Sensitivity)/2, p
		}
		if last != (Point{1, 1}) || math.Abs(area-AUC(outcomes)) > 1e-12 {
			t.Fatalf("the curve ends at %v with area %v, and the AUC is %v", last, area, AUC(outcomes))
		}
	}
}
