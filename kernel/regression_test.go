package kernel

import (
	"math"
	"testing"
)

func TestWeighingResiduals(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		for n := 1; n < 90; n += 11 {
			x, weighed := randomFloats(seeded(), n), guarded(t, make([]float32, n))
			x[n/2] = float32(math.NaN())
			InverseHypot(weighed, x, 0.25)
			Multiply(weighed, weighed, x)
			ZeroMissing(weighed)
			for i, got := range weighed {
				want := float64(x[i]) / math.Hypot(0.5, float64(x[i]))
				if i == n/2 {
					want = 0
				}
				if !(math.Abs(float64(got)-want) < 1e-6) {
					t.Fatalf("value %d of %d: got %v, want %v", i, n, got, want)
				}
			}
		}
	})
}

func TestAddGram(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		const count = 3 * GramTile
		for _, n := range []int{0, 5, 8, 131} {
			rows, sums := NewMatrix(count, n+3, randomFloats(seeded(), count*(n+3))).Columns(1, n+1), guarded(t, make([]float64, count*count))
			AddGram(sums, rows)
			AddGram(sums, rows)
			for at, got := range sums {
				var want float64
				if i, j := at/count, at%count; j <= i {
					for k, value := range rows.Row(i) {
						want += 2 * float64(value) * float64(rows.Row(j)[k])
					}
				}
				if math.Abs(got-want) > 1e-4 {
					t.Fatalf("%d columns, sum %d: got %v, want %v", n, at, got, want)
				}
			}
		}
	})
}
