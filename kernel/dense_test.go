package kernel

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomDense(random *rand.Rand, inputs, outputs int) *Dense {
	d := &Dense{Inputs: inputs, Outputs: outputs, Weights: randomInt8(random, inputs*outputs, -127), OutputZero: -20}
	for range outputs {
		d.Bias = append(d.Bias, random.Int32N(20000)-10000)
		d.Rescale = append(d.Rescale, NewRescale(random.Float64()/200))
	}
	return d
}

// exactRescale states the rounding rule in unbounded arithmetic.
func exactRescale(r Rescale, acc int32) int32 {
	step := new(big.Int).Lsh(big.NewInt(1), uint(r.Shift))
	floor, rest := new(big.Int).DivMod(big.NewInt(int64(acc)*int64(r.Multiplier)), step, new(big.Int))
	result := floor.Int64()
	if side := rest.Lsh(rest, 1).Cmp(step); side > 0 || side == 0 && result%2 != 0 {
		result++
	}
	return int32(min(max(result, math.MinInt32), math.MaxInt32))
}

func TestRescaleRoundsTiesToEven(t *testing.T) {
	for acc, want := range map[int32]int32{-7: -4, -5: -2, -3: -2, -1: 0, 0: 0, 1: 0, 3: 2, 5: 2, 7: 4} {
		if got := NewRescale(0.5).Apply(acc); got != want {
			t.Errorf("half of %d is %d, want %d", acc, got, want)
		}
	}
}

func TestRescaleIsExact(t *testing.T) {
	random := seeded()
	values := []int32{math.MinInt32, math.MaxInt32, -1, 0, 1, 1 << 30, -3 << 29}
	for range 30 {
		values = append(values, int32(random.Uint32())>>random.IntN(32))
	}
	for shift := range uint8(maxShift + 1) {
		for _, multiplier := range values {
			for _, acc := range values {
				r := Rescale{multiplier, shift}
				if got, want := r.Apply(acc), exactRescale(r, acc); got != want {
					t.Fatalf("%+v of %d is %d, want %d", r, acc, got, want)
				}
			}
		}
	}
}

func TestRequantizeIsExact(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		random := seeded()
		// Few set bits make many ties, and their places decide which results fit in an int8.
		draw := func() int32 { return (random.Int32N(32) - 16) << random.IntN(28) }
		for outputs := 1; outputs < 200; outputs++ {
			d := &Dense{Outputs: outputs, OutputZero: int8(random.Uint32())}
			acc, dst := guarded(t, make([]int32, 3*outputs)), guarded(t, make([]int8, 3*outputs))
			for i := range acc {
				acc[i] = draw()
			}
			for _, sum := range acc[:outputs] {
				multiplier := draw()
				shift := bits.TrailingZeros64(uint64(int64(sum)*int64(multiplier))) + random.IntN(4) - 1
				d.Rescale = append(d.Rescale, Rescale{multiplier, uint8(min(max(shift, 0), maxShift))})
			}
			d.Requantize(dst, acc)
			for i, got := range dst {
				factor := d.Rescale[i%outputs]
				if want := min(max(int64(exactRescale(factor, acc[i]))+int64(d.OutputZero), -128), 127); int64(got) != want {
					t.Fatalf("%+v of %d, plus %d, is %d, want %d", factor, acc[i], d.OutputZero, got, want)
				}
			}
		}
	})
}

func TestNewRescale(t *testing.T) {
	for _, factor := range []float64{0, 0x1p-32, 1e-9, 0.003, -0.3, 1 - 1e-12, 1, 12345.678, math.MaxInt32} {
		r := NewRescale(factor)
		if got := math.Ldexp(float64(r.Multiplier), -int(r.Shift)); math.Abs(got-factor) > math.Abs(factor)*0x1p-31 {
			t.Errorf("%g became %g", factor, got)
		}
	}
	for factor, want := range map[float64]int32{1e-300: 0, math.NaN(): 0, 1e300: math.MaxInt32, math.Inf(-1): math.MinInt32} {
		if r := NewRescale(factor); r.Apply(1000) != want || r.Shift > maxShift {
			t.Errorf("%g became %+v", factor, r)
		}
	}
}

func TestDenseForward(t *testing.T) {
	const rows, inputs, outputs = 5, 67, 11
	random := seeded()
	d, x := randomDense(random, inputs, outputs), randomInt8(random, rows*inputs, -128)
	d.Rescale[3] = NewRescale(1e9) // Adding OutputZero to a saturated value must not wrap.
	onEachBackend(t, func(t *testing.T) {
		dst, acc := guarded(t, make([]int8, rows*outputs)), guarded(t, make([]int32, rows*outputs))
		d.Forward(dst, acc, x, rows)
		for n, got := range dst {
			r, o := n/outputs, n%outputs
			sum := d.Bias[o]
			for i := range inputs {
				sum += int32(x[r*inputs+i]) * int32(d.Weights[o*inputs+i])
			}
			want := int8(min(max(int64(exactRescale(d.Rescale[o], sum))+int64(d.OutputZero), -128), 127))
			if acc[n] != sum || got != want {
				t.Errorf("row %d, output %d: %d and %d, want %d and %d", r, o, acc[n], got, sum, want)
			}
		}
	})
}

func TestDenseValidate(t *testing.T) {
	const room = math.MaxInt32 - 4*128*127
	for _, c := range []struct {
		change func(*Dense)
		want   string
	}{
		{func(d *Dense) { d.Bias[1] = room }, ""},
		{func(d *Dense) { d.Rescale = nil }, ""},
		{func(d *Dense) { d.Bias[1] = room + 1 }, "output 1 could overflow"},
		{func(d *Dense) { d.Bias[0] = math.MinInt32 }, "output 0 could overflow"},
		{func(d *Dense) { d.Weights[5] = -128 }, "output 1 has a weight of -128"},
		{func(d *Dense) { d.Outputs = 0 }, "empty"},
		{func(d *Dense) { d.Inputs++ }, "8 weights"},
		{func(d *Dense) { d.Bias = d.Bias[:1] }, "1 biases"},
		{func(d *Dense) { d.Rescale = d.Rescale[:1] }, "1 rescaling"},
		{func(d *Dense) { d.Rescale[0].Shift = 63 }, "shift of 63"},
	} {
		d := randomDense(seeded(), 4, 2)
		d.Weights = slices.Repeat([]int8{-127}, 8)
		c.change(d)
		if err := d.Validate(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestPreparingAShortLayerChangesNoSum(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		random := seeded()
		for inputs := 1; inputs <= shortRow+1; inputs++ {
			d, x := randomDense(random, inputs, 11), guarded(t, randomInt8(random, inputs, -128))
			want, got := make([]int32, d.Outputs), guarded(t, make([]int32, d.Outputs))
			d.Accumulate(want, x, 1)
			d.Prepare()
			if d.Accumulate(got, x, 1); !slices.Equal(got, want) {
				t.Fatalf("%d inputs: got %v, want %v", inputs, got, want)
			}
		}
	})
}
