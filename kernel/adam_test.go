package kernel

import (
	"math"
	"slices"
	"testing"
)

func testAdamStep(count int) AdamStep { return NewAdamStep(count, 0.01, 0.9, 0.99, 1e-3) }

// decayingRow has a gradient of -2g + 0.1w.
func decayingRow(t *testing.T, w, g []float32) *AdamRow {
	return &AdamRow{w, make([]AdamMoments, len(w)), []Term{{g, -2}, {w, 0.1}}, guarded(t, make([]int8, len(w))), 200, len(w)}
}

func TestAdamFollowsItsFormula(t *testing.T) {
	atEachLength(t, func(t *testing.T, w, g []float32) {
		start, row, largest := slices.Clone(w), decayingRow(t, w, g), float32(0)
		for count := 1; count <= 3; count++ {
			largest = row.Update([]Run{{0, len(w)}}, testAdamStep(count))
		}
		for i, got := range w {
			want, mean, square := float64(start[i]), 0.0, 0.0
			for count := 1.0; count <= 3; count++ {
				grad := -2*float64(g[i]) + 0.1*want
				mean, square = 0.9*mean+0.1*grad, 0.99*square+0.01*grad*grad
				want -= 0.01 * mean / (1 - math.Pow(0.9, count)) / math.Sqrt(square/(1-math.Pow(0.99, count))+1e-6)
			}
			if !(math.Abs(float64(got)-want) < 0.005*3*0.01) {
				t.Fatalf("length %d: weight %d is %v, want %v", len(w), i, got, want)
			}
		}
		levels := make([]int8, len(w))
		if Quantize(levels, w, row.InverseScale, 0, -127); !slices.Equal(row.Levels, levels) || largest != MaxAbs(w) {
			t.Fatalf("%v has levels %v and a range of %v", w, row.Levels, largest)
		}
	})
}

func TestAdamKeepsToItsRunsAndMatchesTheTwin(t *testing.T) {
	atEachLength(t, func(t *testing.T, w, g []float32) {
		start, runs := slices.Clone(w), []Run{{0, len(w) / 5}, {len(w) / 3, len(w)}}
		row, twin := decayingRow(t, w, g), decayingRow(t, slices.Clone(w), g)
		for count, scale := range []float32{200, 1e12} {
			row.InverseScale, twin.InverseScale = scale, scale
			same := row.Update(runs, testAdamStep(count+1)) == plainGo.adam(twin, runs, testAdamStep(count+1))
			if !same || !slices.Equal(row.Levels, twin.Levels) || !slices.Equal(w, twin.Weights) || !slices.Equal(row.Moments, twin.Moments) {
				t.Fatalf("length %d: differs from the Go twin", len(w))
			}
		}
		if from, to := runs[0].To, runs[1].From; !slices.Equal(w[from:to], start[from:to]) {
			t.Fatalf("length %d: weights between the runs moved", len(w))
		}
	})
}

func TestAdamStaysClearOfDenormals(t *testing.T) {
	const smallestNormal, n = 0x1p-126, adamWidth + 1
	onEachBackend(t, func(t *testing.T) {
		row := AdamRow{Weights: make([]float32, n), Moments: slices.Repeat([]AdamMoments{narrow(1, 1, 0)}, n), Levels: make([]int8, n)}
		for count := range 12000 {
			row.Update([]Run{{0, n}}, testAdamStep(count+1))
			for _, moments := range row.Moments {
				if first, second := moments.widen(); !(min(first, second) >= smallestNormal) {
					t.Fatalf("step %d: %v and %v", count, first, second)
				}
			}
		}
	})
}

func TestNarrowMomentsFollowExactOnes(t *testing.T) {
	const n = 256
	random, exact := seeded(), make([]float64, n)
	row := AdamRow{Weights: make([]float32, n), Moments: make([]AdamMoments, n), Levels: make([]int8, n)}
	for count := 1; count <= 4000; count++ {
		// The gradient fades, as it does in training.
		g := randomFloats(random, n)
		Scale(g, 1/float32(1+count/100))
		row.Gradient = []Term{{g, 1}}
		row.Update([]Run{{0, n}}, NewAdamStep(count, 1e-3, 0.9, 0.999, 1e-7))
		for i := range exact {
			exact[i] = 0.999*exact[i] + float64(g[i]*g[i])
		}
	}
	for i, want := range exact {
		if _, got := row.Moments[i].widen(); !(math.Abs(math.Sqrt(float64(got)/want)-1) < 0.1) {
			t.Errorf("second moment %d is %v, want %v", i, got, want)
		}
	}
}

func TestAdamRefusesAShortTerm(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	decayingRow(t, make([]float32, 32), make([]float32, 31)).Update([]Run{{0, 32}}, testAdamStep(1))
}

// BenchmarkAdamLimit sets an update of qcnn's first layer, with its usual three
// terms a row, beside a loop that only reads and rewrites as many bytes.
func BenchmarkAdamLimit(b *testing.B) {
	const inputs, outputs, strip, bytesEach = 19904, 128, 2048, 9
	w, moments, levels := make([]float32, outputs*inputs), make([]AdamMoments, outputs*inputs), make([]int8, outputs*inputs)
	x, step := randomFloats(seeded(), 3*inputs), testAdamStep(1)
	terms := []Term{{x, 0.1}, {x[inputs:], 0.1}, {x[2*inputs:], 0.1}}
	measure(b, "update", bytesEach*len(w), "GB/s", func() {
		for from, count := range spans(inputs, strip) {
			for at := 0; at < len(w); at += inputs {
				row := AdamRow{w[at:], moments[at:], terms, levels[at:], 100, inputs}
				row.Update([]Run{{from, from + count}}, step)
			}
		}
	})
	same := make([]float32, bytesEach*len(w)/4)
	measure(b, "rewrite", bytesEach*len(w), "GB/s", func() { Scale(same, 1) })
}
