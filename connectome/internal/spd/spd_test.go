package spd

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

func orthogonal(random *rand.Rand, n int) *mat.Dense {
	noise := mat.NewDense(n, n, nil)
	noise.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, noise)
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(noise)
	qr.QTo(&q)
	return &q
}

// compose returns left·diag(f(values))·rightᵀ.
func compose(left, right *mat.Dense, values []float64, f func(float64) float64) kernel.Matrix {
	var scaled, product mat.Dense
	scaled.Apply(func(_, j int, v float64) float64 { return v * f(values[j]) }, left)
	product.Mul(&scaled, right.T())
	dst := kernel.NewMatrix(len(values), len(values), nil)
	for i, v := range product.RawMatrix().Data {
		dst.Data[i] = float32(v)
	}
	return dst
}

func identity(x float64) float64 { return x }

func distance(a, b kernel.Matrix) float64 {
	var worst float64
	for i, v := range a.Data {
		worst = max(worst, math.Abs(float64(v-b.Data[i])))
	}
	return worst
}

// spectra returns eigenvalues of that condition number, spread in awkward ways.
func spectra(n int, condition float64) map[string][]float64 {
	span := func(low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }
	lonelyLow, lonelyHigh, twoValues := span(0.5, 1), span(1, 1.01), span(1, 1)
	lonelyLow[0], lonelyHigh[0] = 1/condition, condition
	floats.Scale(condition, twoValues[:n/2])
	return map[string][]float64{
		"even": span(1/condition, 1), "geometric": floats.LogSpan(make([]float64, n), 1, condition),
		"lonely low": lonelyLow, "lonely high": lonelyHigh, "two values": twoValues,
	}
}

func TestLogarithmOfAWholeMatrix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{2, 3, 7, 16, 33, 116} {
		for _, condition := range []float64{1, 1.5, 10, 33, 370, 2000} {
			for name, values := range spectra(n, condition) {
				q, w := orthogonal(random, n), orthogonal(random, n)
				var turned mat.Dense
				turned.Mul(w.T(), q)
				var one mat.Dense
				one.Mul(w.T(), w)
				got, err := whitenedBy(compose(w, &one, values, func(float64) float64 { return 1 })).Of(compose(q, q, values, identity))
				if d := distance(contiguous(got), compose(&turned, &turned, values, math.Log)); err != nil || !(d <= tolerance) {
					t.Errorf("%d regions, %s, condition %g: off by %g, error %v", n, name, condition, d, err)
				}
			}
		}
	}
}

func TestIllConditionedMatrixGoesToGonum(t *testing.T) {
	q := orthogonal(rand.New(rand.NewPCG(2, 2)), 40)
	a, want := compose(q, q, spectra(40, 1e6)["geometric"], identity), kernel.NewMatrix(40, 40, nil)
	got, err := whitenedBy(scaledIdentity(40, 1)).Of(a)
	err = errors.Join(err, applyTo(want, widenSymmetric(a), math.Log))
	if d := distance(contiguous(got), want); err != nil || d != 0 {
		t.Errorf("off by %g, error %v", d, err)
	}
}

func TestMatricesWithoutALogarithmAreRefused(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, data := range [][]float32{{0, 0, 0, 0}, {1, 0, 0, 0}, {1, 2, 2, 1}, {1, nan, nan, 1}, {inf, 0, 0, 1}} {
		a := kernel.NewMatrix(2, 2, data)
		if _, err := whitenedBy(scaledIdentity(2, 1)).Of(a); Is(a) || err == nil {
			t.Errorf("accepted %v", data)
		}
	}
	if Is(kernel.NewMatrix(2, 2, []float32{1, 0, 0.5, 1})) {
		t.Error("accepted an asymmetric matrix")
	}
}
