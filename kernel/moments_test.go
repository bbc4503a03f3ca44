package kernel

import (
	"math"
	"testing"
)

func TestSumMoments(t *testing.T) {
	check := func(t *testing.T, x, y []float32) {
		for _, centre := range [][]float32{nil, guarded(t, randomFloats(seeded(), len(x)))} {
			var want [5]float64
			for i := range x {
				a, b := float64(x[i]), float64(y[i])
				terms := []float64{a, b, a * a, b * b, a * b}
				if centre != nil {
					d := a - float64(centre[i])
					terms = []float64{math.Abs(d), d, d * d, d * float64(centre[i]), math.Abs(d) * b}
				}
				for j, term := range terms {
					want[j] += term
				}
			}
			m := SumMoments(x, y)
			sums := []float64{m.X, m.Y, m.XX, m.YY, m.XY}
			if centre != nil {
				d := SumDeviations(x, centre, y)
				sums = []float64{d.A, d.D, d.AA, d.DCentre, d.AY}
			}
			for j, got := range sums {
				if !(math.Abs(got-want[j]) <= 3e-7*float64(len(x))) {
					t.Fatalf("length %d: got %v, want %v", len(x), sums, want)
				}
			}
		}
	}
	atEachLength(t, check)
	onEachBackend(t, func(t *testing.T) {
		const n = 2*momentsRun + 11
		values := randomFloats(seeded(), 3*n)
		check(t, values[n:2*n], values[2*n:])
	})
}
