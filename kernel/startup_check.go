package kernel

import (
	"math"
	"slices"

	"github.com/x448/float16"
)

// agreesWithGo is the start-up check. In some microseconds it runs every loop
// of the back end, with tails, and compares the answers with the Go twin's.
func (k *backend) agreesWithGo() bool {
	return slices.Equal(k.checkAnswers(), plainGo.checkAnswers()) && k.readsDecimals()
}

// checkAnswers keeps to whole numbers in float sums, which makes them exact.
func (k *backend) checkAnswers() []float32 {
	const (
		rows, outputs, inputs = fewestPanelRows + 1, 31, 70
		height, width, depth  = 7, 33, 5
		length                = 43
	)
	var (
		x, w   [outputs * inputs]int8
		floats [outputs * inputs]float32
		sums   [rows * outputs]int32
	)
	for i := range x {
		x[i], w[i] = int8(i*37), int8(i*101%255-127)
	}
	k.addInt8Product(sums[:], x[:], w[:], rows, outputs, inputs, inputs/2)
	k.dequantize(floats[:], x[:], 1, 3)
	k.quantize(w[:], floats[:], nil, 1.5, -2, -127)
	k.dequantize(floats[:length], w[:length], 1, 0)

	answers := make([]float32, 2*height*width)
	a := NewMatrix(height, depth, floats[:])
	k.product(NewMatrix(height, width, answers), a, NewMatrix(depth, width, floats[:]), 2, 0, false)
	k.product(NewMatrix(height, width, answers[height*width:]), a, NewMatrix(width, depth, floats[:]).T(), 1, 1, false)

	weights, gradient := floats[:length], floats[length:][:length]
	answers = append(answers, k.dot(weights, gradient), k.maxAbs(weights))
	k.axpy(weights, 0.3, gradient)
	k.scale(weights, 0.7)
	answers = append(answers, weights...)
	answers = append(answers, k.seriesAnswers()...)
	answers = append(answers, k.tridiagonalAnswers()...)
	answers = append(answers, k.adamAnswers()...)
	answers = append(answers, k.volumeAnswers()...)
	for _, sum := range sums {
		answers = append(answers, float32(sum))
	}
	answers = append(answers, k.inferenceAnswers(x[:], w[:])...)
	return append(answers, k.searchAnswers(weights, gradient)...)
}

// seriesAnswers covers the loops from a series to its correlations, and Combine.
func (k *backend) seriesAnswers() []float32 {
	const n = 125 // takes every block size of combineSIMD, and a tail
	var (
		x, mean, sums     [n]float64
		counts            [n]int64
		standard, cosines [n]float32
		combined          [n]float32
	)
	for i := range x {
		x[i], mean[i] = float64(i*37%23-11), float64(i%5)
	}
	answers := []float32{}
	for range 2 {
		if k.hasMissing(x[:]) {
			answers = append(answers, 1)
		}
		k.addPresent(sums[:], counts[:], x[:])
		k.addDistances(sums[:], x[:], mean[:])
		x[13] = math.NaN()
	}
	k.standardize(standard[:], x[:], mean[:], sums[:])
	k.cosines(cosines[:], standard[:], 1e-4, standard[:])
	k.combine(combined[1:], []float32{2, -3}, standard[:], 1)
	for i, count := range counts {
		answers = append(answers, float32(count), cosines[i], combined[i])
	}
	return answers
}

func (k *backend) tridiagonalAnswers() []float32 {
	const n = 3 * vectorStep
	values := make([]float32, (n+5)*n)
	for i := range values {
		values[i] = float32(i*i%11 - 5)
	}
	all := NewMatrix(n+5, n, values)
	k.updateAndApply(all.Row(n), NewMatrix(n, n, values), all.Row(n+1), all.Row(n+2), all.Row(n+3))
	k.decay(all.Row(n+4), NewMatrix(3, n, values), all.Row(n+1))
	return values
}

// volumeAnswers keeps to quarters of a voxel, which makes interpolation exact.
func (k *backend) volumeAnswers() []float32 {
	const n = 3*vectorStep + 3
	values, sums := make([]float32, 9*n), make([]float64, 6*6)
	for i := range values {
		values[i] = float32(i*i%23-3) / 4
	}
	all := NewMatrix(9, n, values)
	k.addGram(sums, all.Window(0, 0, 6, n))
	v, toVoxels := Voxels{[3]int{4, 5, 4}, values}, [3][4]float64{{0, 1, 0, 0}, {1, 0, 0, 0.25}, {0, 0, -1, 3}}
	k.interpolate(all.Window(3, 0, 1, n), v, &toVoxels, all)
	k.interpolate(all.Window(4, 0, 4, n), v, &toVoxels, all)
	k.inverseHypot(all.Row(8), all.Row(3), 0.3)
	for slope := 5; slope < 8; slope++ {
		k.multiply(all.Row(slope), all.Row(slope), all.Row(4))
	}
	k.zeroMissing(values)
	for _, sum := range sums {
		values = append(values, float32(sum))
	}
	return values
}

func (k *backend) adamAnswers() []float32 {
	const n = 3*adamWidth + 3
	state, levels := make([]float32, 2*n), make([]int8, n)
	for i := range state {
		state[i] = float32(i*37%101)/50 - 1
	}
	row := AdamRow{state, make([]AdamMoments, n), []Term{{state[n:], -3.1}, {state, 0.7}}, levels, 150, 0}
	var largest float32
	for range 2 {
		largest = k.adam(&row, []Run{{1, n}}, AdamStep{0.1, 0.9, 0.99, 1e-6, 12345})
	}
	k.dequantize(state[n:], levels, 1, 0)
	return append(state, largest)
}

// inferenceAnswers covers the loops between a feature vector and a result. Its
// sums are exact as float32.
func (k *backend) inferenceAnswers(x, w []int8) (answers []float32) {
	const length, width = 43, 19
	var (
		doubles          [length]float64
		halves           [length]float16.Float16
		singles, widened [length]float32
		levels           [length]int8
		sums             [5 * width]int32
	)
	for i := range length {
		doubles[i], halves[i] = float64(x[i]), float16.Fromfloat32(float32(w[i]))
	}
	answers = append(answers, k.toSingles(singles[:], doubles[:]))
	var pixels [2 * length]byte
	for i := range pixels {
		pixels[i] = byte(x[i])
	}
	k.fromPixels(widened[:], pixels[:], 12, true, 0.3, 5)
	answers = append(answers, widened[:]...)
	k.fromHalves(widened[:], halves[:])
	k.quantize(levels[:], singles[:], widened[:], 0.7, 0, -127)
	for _, centre := range [][]float32{nil, widened[:]} {
		for _, sum := range k.sumMoments(singles[:], centre, widened[:]) {
			answers = append(answers, float32(sum))
		}
	}

	var factors [length]Rescale
	for i, level := range levels {
		sums[i], factors[i] = int32(level), Rescale{int32(w[i]), uint8(i % 11)}
	}
	k.requantize(levels[:], sums[:length], factors[:], -3)
	for _, level := range levels {
		answers = append(answers, float32(level))
	}
	maxPool(k, sums[:width], sums[4*width:], sums[width:4*width])
	var blocks [2 * stripBlock]int8
	for i := range blocks {
		blocks[i] = w[i%len(w)]
	}
	k.addStrips(sums[width:], x, []strip{{0, []int32{3, 100}, blocks[:]}})
	for _, sum := range sums {
		answers = append(answers, float32(sum))
	}
	return answers
}

func (k *backend) searchAnswers(x, y []float32) []float32 {
	partner, widest := k.bestPartner(0, x, y, y, x)
	return []float32{float32(k.argMaxSum(x, y)), float32(partner), widest}
}
