package kernel

import (
	"fmt"
	"testing"

	"github.com/x448/float16"
)

// BenchmarkLimits measures what no int8 layer can pass on this machine: the rate
// of its multiplications alone, and of reading as many bytes as qcnn's weights.
func BenchmarkLimits(b *testing.B) {
	if !active.simd {
		b.Skip("the limits are those of the assembly")
	}
	multiply, read, products := multiplyOnlySIMD, readOnlySIMD, 256
	if active.wide {
		multiply, read, products = multiplyOnlyWide, readOnlyWide, 1024
	}
	const passes = 10000
	measure(b, "multiply", products*passes, "GMAC/s", func() { multiply(passes) })
	for _, inputs := range []int{19900, 76636} {
		weights := randomInt8(seeded(), 128*inputs, -127)
		measure(b, fmt.Sprintf("read/%dx128", inputs), 128*inputs, "GB/s", func() { read(&weights[0], len(weights)/4&^63) })
	}
}

// The rate counts the weights that are kept, so it is also in GB/s.
func BenchmarkPrepared(b *testing.B) {
	for _, regions := range []int{116, 161, 200, 392, 1000} {
		for _, chance := range []float64{0, 0.75} {
			d := randomDense(seeded(), regions*(regions-1)/2, 128)
			kept := len(d.Weights) - prune(seeded(), d, chance)
			x, acc := randomInt8(seeded(), d.Inputs, -128), make([]int32, d.Outputs)
			d.Prepare()
			measure(b, fmt.Sprintf("%dx128/pruned=%g", d.Inputs, chance), kept, "GMAC/s", func() { d.Accumulate(acc, x, 1) })
		}
	}
}

func BenchmarkPreparedRows(b *testing.B) {
	const batch, regions, positions = 64, 392, 389
	layer, bank := randomDense(seeded(), 19900, 128), randomDense(seeded(), 4*regions, 400)
	x, acc, pooled := randomInt8(seeded(), batch*layer.Inputs, -128), make([]int32, positions*OutputsAtOnce), make([]int32, 2*bank.Outputs)
	layer.Prepare()
	bank.Prepare()
	measure(b, "batch", batch*len(layer.Weights), "GMAC/s", func() { layer.Accumulate(acc, x, batch) })
	measure(b, "slide", positions*len(bank.Weights), "GMAC/s", func() { bank.Slide(pooled, pooled[bank.Outputs:], acc, x, positions, regions) })
}

func BenchmarkInference(b *testing.B) {
	const n, unit = 19900, "values/ns"
	x, y, centre := randomFloats(seeded(), n), randomFloats(seeded(), n), randomFloats(seeded(), n)
	doubles, halves, levels, sums := make([]float64, n), make([]float16.Float16, n), make([]int8, n), make([]int32, n)
	layer := randomDense(seeded(), n, 128)
	measure(b, "QuantizeAbout", n, unit, func() { QuantizeAbout(levels, x, centre, 100) })
	measure(b, "SumDeviations", n, unit, func() { SumDeviations(x, centre, y) })
	measure(b, "ToSingles", n, unit, func() { ToSingles(y, doubles) })
	measure(b, "FromHalves", n, unit, func() { FromHalves(y, halves) })
	measure(b, "MaxPool", n, unit, func() { MaxPool(sums[:80], sums[80:160], sums[160:]) })
	measure(b, "Validate", 128*n, unit, func() { _ = layer.Validate() })
	prune(seeded(), layer, 0.75)
	measure(b, "Prepare", 128*n, unit, layer.Prepare)
}
