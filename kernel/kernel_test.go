package kernel

import (
	"bytes"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// onEachBackend runs the test on every back end that the processor has.
func onEachBackend(t *testing.T, test func(*testing.T)) {
	defer func(chosen *backend) { active = chosen }(active)
	for _, active = range append(simdBackends(), plainGo) {
		t.Run(active.name, test)
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func randomInt8(random *rand.Rand, n, lowest int) []int8 {
	values := make([]int8, n)
	for i := range values {
		values[i] = int8(lowest + random.IntN(128-lowest))
	}
	return values
}

func randomFloats(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return values
}

// guarded copies values to an odd offset between runs of 99. A stray read
// spoils the answer, and a stray write fails the test when it ends.
func guarded[T int8 | int32 | int64 | float32 | float64](t *testing.T, values []T) []T {
	guard := slices.Repeat([]T{99}, 67)
	whole := slices.Concat(guard, values, guard)
	end := len(guard) + len(values)
	t.Cleanup(func() {
		if !slices.Equal(whole[:len(guard)], guard) || !slices.Equal(whole[end:], guard) {
			t.Errorf("wrote outside a slice of %d values", len(values))
		}
	})
	return whole[len(guard):end]
}

func TestEveryBackendPassesTheStartUpCheck(t *testing.T) {
	for _, k := range simdBackends() {
		if !k.agreesWithGo() {
			t.Errorf("%s disagrees with Go", k.name)
		}
	}
	t.Log("chose", Backend())
}

func TestStartUpCheckNoticesAFault(t *testing.T) {
	for _, k := range simdBackends() {
		k.int8Rows++ // The assembly has no such tile, and does one row of it.
		if k.agreesWithGo() {
			t.Errorf("a faulty %s passed", k.name)
		}
	}
}

func TestChoose(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	candidates := []*backend{{name: "fast", simd: true}, {name: "slow", simd: true}, plainGo}
	for _, c := range []struct{ wanted, faulty, want, warning string }{
		{want: "fast"},
		{wanted: "slow", want: "slow"},
		{wanted: "go", want: "go"},
		{wanted: "absent", want: "fast", warning: `BOLDBOX_KERNEL="absent"`},
		{faulty: "fast", want: "slow", warning: "not using the fast"},
		{wanted: "slow", faulty: "slow", want: "go", warning: "not using the slow"},
	} {
		logged.Reset()
		got := choose(candidates, c.wanted, func(k *backend) bool { return k.name != c.faulty })
		if got.name != c.want || !strings.Contains(logged.String(), c.warning) || c.warning == "" && logged.Len() > 0 {
			t.Errorf("%+v: chose %s and logged %q", c, got.name, &logged)
		}
	}
}

// The arrays are local, so this also fails if an argument escapes to the heap.
func TestNothingAllocates(t *testing.T) {
	layer := randomDense(seeded(), 40, 5)
	onEachBackend(t, func(t *testing.T) {
		prepared, scratch := randomDense(seeded(), 40, wideLanes), make([]int32, fewestPanelRows*OutputsAtOnce)
		prepared.Prepare()
		allocations := testing.AllocsPerRun(3, func() {
			var (
				x, y, z, g [400]float32
				in, out    [200]int8
				acc        [25]int32
			)
			Quantize(in[:], x[:200], 1, 0, -128)
			layer.Forward(out[:], acc[:], in[:], 5)
			MulInt8(acc[:], in[:], layer.Weights, 5, 5, 40, 7)
			prepared.Forward(out[:], acc[:], in[:], 1)
			prepared.Slide(acc[:], scratch[len(scratch)-wideLanes:], scratch, in[:], 5, 7)
			MulInt8(scratch, in[:], prepared.Weights, fewestPanelRows, wideLanes, 40, 1)
			Dequantize(x[:], out[:], 1, 0)
			a, b, c := NewMatrix(20, 20, x[:]), NewMatrix(20, 20, y[:]), NewMatrix(20, 20, z[:])
			Mul(c, a, b)
			MulSymmetric(c, a, a.T(), 1, 1)
			Axpy(x[:], Dot(x[:], y[:]), y[:])
			Scale(x[:], MaxAbs(x[:]))
			(&AdamRow{x[:], new([200]AdamMoments)[:], []Term{{g[:], 1}}, in[:], 1, 0}).Update([]Run{{0, len(in)}}, AdamStep{})
		})
		if allocations != 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	// Spare capacity must not excuse a short slice.
	floats := func(n int) []float32 { return make([]float32, n, 1000) }
	int8s := func(n int) []int8 { return make([]int8, n, 1000) }
	square := func() Matrix { return NewMatrix(16, 16, nil) }
	cut := Matrix{Rows: 16, Cols: 16, Stride: 16, Data: floats(255)}
	for name, call := range map[string]func(){
		"sums":              func() { MulInt8(make([]int32, 7, 8), int8s(128), int8s(256), 2, 4, 64, 64) },
		"inputs":            func() { MulInt8(make([]int32, 8), int8s(127), int8s(256), 2, 4, 64, 64) },
		"weights":           func() { MulInt8(make([]int32, 8), int8s(128), int8s(255), 2, 4, 64, 64) },
		"left":              func() { Mul(square(), cut, square()) },
		"right":             func() { Mul(square(), square(), cut.T()) },
		"result":            func() { Mul(cut, square(), square()) },
		"transposed result": func() { Mul(square().T(), square(), square()) },
		"shapes":            func() { Mul(square(), square(), NewMatrix(15, 16, nil)) },
		"quantize":          func() { Quantize(int8s(15), floats(16), 1, 0, 0) },
		"centre":            func() { QuantizeAbout(int8s(16), floats(16), floats(15), 1) },
		"singles":           func() { ToSingles(floats(15), make([]float64, 16)) },
		"moments":           func() { SumDeviations(floats(16), floats(15), floats(16)) },
		"winners":           func() { MaxPool(floats(16), make([]int32, 15, 16), floats(32)) },
		"dequantize":        func() { Dequantize(floats(15), int8s(16), 1, 0) },
		"dot":               func() { Dot(floats(16), floats(15)) },
		"axpy":              func() { Axpy(floats(15), 1, floats(16)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
