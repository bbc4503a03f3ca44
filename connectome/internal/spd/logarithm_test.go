package spd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/kernel"
)

func whitenedBy(w kernel.Matrix) *Logarithm {
	g := new(Logarithm)
	g.Whiten(w)
	return g
}

func (l *Logarithm) servesGram(x kernel.Matrix, ridge float64) bool {
	l.whitenGram(x, ridge)
	return l.byReflections()
}

func scaledIdentity(n int, scale float64) kernel.Matrix {
	a := kernel.NewMatrix(n, n, nil)
	addIdentity(a, scale)
	return a
}

func noise(random *rand.Rand, rows, cols int) kernel.Matrix {
	a := kernel.NewMatrix(rows, cols, nil)
	for i := range a.Data {
		a.Data[i] = float32(random.NormFloat64() / math.Sqrt(float64(rows)))
	}
	return a
}

// contiguous copies a matrix without its padding.
func contiguous(a kernel.Matrix) kernel.Matrix {
	c := kernel.NewMatrix(a.Rows, a.Cols, nil)
	for i := range a.Rows {
		copy(c.Row(i), a.Row(i))
	}
	return c
}

// tolerance is a tenth of a real pack's int8 step.
const tolerance = 4e-4

func TestGramLogarithmOfAwkwardSpectra(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{2, 3, 7, 8, 33, 64, 116} {
		g := whitenedBy(scaledIdentity(n, 1))
		left, right := orthogonal(random, n), orthogonal(random, n)
		for _, condition := range []float64{1, 10, 300, 1e3, 3e3, 1e4, 5e4, 1e6} {
			for name, values := range spectra(n, condition) {
				x := compose(left, right, values, math.Sqrt)
				if fast := g.servesGram(x, 0); condition <= float64(10*n) && !fast || condition == 1e6 && fast {
					t.Errorf("%d regions, %s, condition %g: served in float32 is %t", n, name, condition, fast)
				}
				got, err := g.OfGram(x, 0)
				if d := distance(contiguous(got), compose(right, right, values, math.Log)); err != nil || !(d <= tolerance) {
					t.Errorf("%d regions, %s, condition %g: off by %g, error %v", n, name, condition, d, err)
				}
			}
		}
	}
}

func TestGramLogarithmAgreesWithGonumAtEverySize(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var g Logarithm
	for n := 2; n <= 2*reflectionBlock+9; n++ {
		w, x := noise(random, n, n), noise(random, 1+random.IntN(2*n), n)
		if addIdentity(w, 5); random.IntN(2) == 0 {
			MakeTriangular(w)
		}
		if g.Whiten(w); !g.servesGram(x, 0.5) {
			t.Fatalf("%d regions: declined", n)
		}
		got, err := contiguous(g.result), g.gramByGonum(x, 0.5)
		if d := distance(got, contiguous(g.result)); err != nil || !(d <= 2e-5) {
			t.Errorf("%d regions: off by %g, error %v", n, d, err)
		}
	}
}

func TestGramLogarithmOfAnyScale(t *testing.T) {
	const n = 9
	for _, scale := range []float64{1e-30, 1e-10, 1e-2, 1, 1e6, 1e12, 1e30} {
		got, err := whitenedBy(scaledIdentity(n, scale)).OfGram(scaledIdentity(n, 1), 3)
		if d := distance(contiguous(got), scaledIdentity(n, 2*math.Log(2*scale))); err != nil || !(d <= 5e-5) {
			t.Errorf("scale %g: off by %g, error %v", scale, d, err)
		}
	}
}

func TestGramLogarithmRefusesAndRecovers(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	g := whitenedBy(scaledIdentity(2, 1))
	for _, data := range [][]float32{{0, 0, 0, 0}, {1, 0, 0, 0}, {1, nan, nan, 1}, {inf, 0, 0, 1}} {
		if _, err := g.OfGram(kernel.NewMatrix(2, 2, data), 0); err == nil {
			t.Errorf("accepted %v", data)
		}
		if !g.servesGram(scaledIdentity(2, 1), 0) || !(distance(contiguous(g.result), scaledIdentity(2, 0)) <= 2e-5) {
			t.Errorf("wrong after %v", data)
		}
	}
}

func TestPartialFractionsGiveTheLogarithm(t *testing.T) {
	const centre = 7
	constant, shifts, weights := partialFractions(centre)
	for _, x := range floats.LogSpan(make([]float64, 500), centre/math.Sqrt(maxCondition), centre*math.Sqrt(maxCondition)) {
		sum := constant
		for p, shift := range shifts {
			sum += weights[p] / (x + shift)
		}
		if !(math.Abs(sum-math.Log(x)) <= 2e-5) {
			t.Fatalf("log %g is off by %g", x, sum-math.Log(x))
		}
	}
}

func TestShortenKeepsTheGramMatrix(t *testing.T) {
	const n = 12
	x := noise(rand.New(rand.NewPCG(6, 6)), n, 61)
	copy(x.Row(5), x.Row(2))
	clear(x.Row(7))
	r, got, want := scaledIdentity(n, 9), scaledIdentity(n, 0), scaledIdentity(n, 0)
	kernel.Mul(want, x, x.T())
	Shorten(r, x)
	if kernel.Mul(got, r.T(), r); !(distance(got, want) <= 1e-5) {
		t.Errorf("off by %g", distance(got, want))
	}
}

func TestMoveIsTheExponential(t *testing.T) {
	const n, step = 20, 0.5
	random := rand.New(rand.NewPCG(7, 7))
	for _, reach := range []float64{0, 1e-3, 0.3, 12} {
		q, values := orthogonal(random, n), floats.Span(make([]float64, n), -reach, reach)
		w, want := noise(random, n, n), scaledIdentity(n, 0)
		kernel.Mul(want, w, compose(q, q, values, func(x float64) float64 { return math.Exp(-step * x / 2) }))
		if d := distance(Move(w, compose(q, q, values, identity), step), want); !(d <= 2e-6*float64(kernel.MaxAbs(want.Data))) {
			t.Errorf("reach %g: off by %g", reach, d)
		}
	}
}

func TestInverseSqrt(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for _, n := range []int{2, 9, 116} {
		for name, values := range spectra(n, 100) {
			q := orthogonal(random, n)
			got, err := InverseSqrt(compose(q, q, values, identity))
			want := compose(q, q, values, func(x float64) float64 { return 1 / math.Sqrt(x) })
			if d := distance(got, want) / float64(kernel.MaxAbs(want.Data)); err != nil || !Is(got) || !(d <= 2e-5) {
				t.Errorf("%d regions, %s: off by %g, error %v", n, name, d, err)
			}
		}
	}
}

func BenchmarkGramLogarithm(b *testing.B) {
	for _, n := range []int{116, 161, 200, 392, 1000} {
		random := rand.New(rand.NewPCG(4, 4))
		w, x := noise(random, n, n), noise(random, 190, n)
		addIdentity(w, 3)
		g := whitenedBy(w)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := g.OfGram(x, 0.05); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
