package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer"
)

func pValue(t *trainer.PermutationTest) string { return fmt.Sprintf("p = %.3g", t.P()) }

// permutation is empty if no test was run.
func (r Report) permutation() string {
	t := r.Evaluation.Permutation
	if t == nil {
		return ""
	}
	text := fmt.Sprintf("Permutation test: %s. The AUC of %s was matched or beaten in %d of %s of the diagnoses, whose mean AUC was %s.",
		pValue(t), fraction(t.AUC), t.AsGood(), wording.Count(len(t.Shuffled), "shuffle"), fraction(stat.Mean(t.Shuffled, nil)))
	if t.AsGood() == 0 {
		text += " That is the smallest p that this many shuffles can give."
	}
	if t.Movable < t.People {
		text += fmt.Sprintf(" The diagnoses of %d of the %d people could not be shuffled, for want of the other group in their site and fold, which makes the test cautious.", t.People-t.Movable, t.People)
	}
	return text
}

func (r Report) permutationFigure() *figure {
	t := r.Evaluation.Permutation
	if t == nil {
		return nil
	}
	const bins = 50
	counts := make([]float64, bins)
	for _, auc := range t.Shuffled {
		counts[min(int(auc*bins), bins-1)]++
	}
	c, top := newChart("AUC", "Shuffles").grid(), roundUp(1.15*slices.Max(counts))
	for bin, n := range counts {
		c.box(palette.Negative, (float64(bin)+0.1)/bins, 0, (float64(bin)+0.9)/bins, n)
	}
	c.line(solid(palette.Positive, 1.8), xy(t.AUC, 0), xy(t.AUC, top))
	span(&c.X, 1, decimals(1))
	span(&c.Y, top, decimals(0))
	return c.half("AUC with shuffled diagnoses", "The orange line is the AUC with the real diagnoses.")
}
