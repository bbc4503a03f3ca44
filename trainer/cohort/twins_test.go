package cohort

import (
	"math/rand/v2"
	"testing"
)

func TestTwinsAreFoundInLinearWork(t *testing.T) {
	const pairs = 2000
	random := rand.New(rand.NewPCG(5, 5))
	var sketches [][]float64
	for range pairs {
		original, twin := make([]float64, sketchSize), make([]float64, sketchSize)
		for k := range original {
			original[k] = random.NormFloat64()
			twin[k] = original[k] + 0.35*random.NormFloat64() // a cosine of 0.94
		}
		sketches = append(sketches, normalise(original), normalise(twin))
	}
	found := map[int]bool{}
	compared := similarPairs(sketches, func(i, j int) {
		if found[i/2] = true; i/2 != j/2 {
			t.Errorf("%d and %d are no twins", i, j)
		}
	})
	if len(found) != pairs || compared > bands*len(sketches) {
		t.Errorf("found %d of %d pairs in %d comparisons", len(found), pairs, compared)
	}
}
