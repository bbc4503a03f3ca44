package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// weights are one layer's share of the parameters, and their int8 form.
type weights struct {
	outputs, inputs int
	offset          int
	values, bias    []float32

	sparse bool // it has been pruned

	// levels, largest and seen have room for the biases, as one more row, since
	// the optimiser treats them as one.
	levels  []int8
	steps   []float32        // one an output
	largest []float32        // each output's greatest magnitude
	seen    scratch[float32] // the same, in what each worker has updated
}

func (w *weights) biasOffset() int { return w.offset + w.outputs*w.inputs }
func (w *weights) end() int        { return w.biasOffset() + w.outputs }

func (w *weights) row(output int) []float32   { return w.values[output*w.inputs:][:w.inputs] }
func (w *weights) levelRow(output int) []int8 { return w.levels[output*w.inputs:][:w.inputs] }

func (w *weights) matrix() kernel.Matrix { return kernel.NewMatrix(w.outputs, w.inputs, w.values) }

func (w *weights) bind(parameters []float32) {
	w.values, w.bias = parameters[w.offset:w.biasOffset()], parameters[w.biasOffset():w.end()]
	w.levels, w.steps = make([]int8, w.end()-w.offset), make([]float32, w.outputs)
	w.largest = make([]float32, w.outputs+1)
	for range parallel.Workers() {
		w.seen = append(w.seen, make([]float32, w.outputs+1))
	}
}

func (w *weights) randomise(random *rand.Rand) {
	limit := float32(math.Sqrt(6 / float64(w.inputs+w.outputs)))
	for i := range w.values {
		w.values[i] = limit * (2*random.Float32() - 1)
	}
}

// An int32 accumulator is shared out between the products and the bias.
const (
	biasLimit = 1 << 24
	// levelBudget bounds the sum of the magnitudes in a row of int8 weights.
	levelBudget = (math.MaxInt32 - biasLimit) / 128
)

func (w *weights) canOverflow() bool { return 127*w.inputs > levelBudget }

func stepFor(largest float32) float32 { return max(largest, 1e-6) / 127 }

// quantise gives each output the finest symmetric grid that holds its weights
// and cannot overflow an accumulator.
func (w *weights) quantise() {
	w.eachRows(func(_, from, to int) {
		for output := from; output < to; output++ {
			row := w.row(output)
			w.largest[output] = kernel.MaxAbs(row)
			step := stepFor(w.largest[output])
			if w.canOverflow() {
				// By Cauchy-Schwarz, and since rounding adds at most half a level to each.
				summed := math.Sqrt(float64(w.inputs) * float64(kernel.Dot(row, row)))
				step = max(step, float32(summed/float64(levelBudget-w.inputs)))
			}
			w.steps[output] = step
			kernel.Quantize(w.levelRow(output), row, 1/step, 0, -127)
		}
	})
}

// settle follows an update. That had to round each row before knowing its new
// range, so it used the last one.
func (w *weights) settle(arithmetic Arithmetic) {
	for output := range w.steps {
		w.steps[output], w.largest[output] = stepFor(w.largest[output]), 0
		for _, seen := range w.seen {
			w.largest[output], seen[output] = max(w.largest[output], seen[output]), 0
		}
	}
	if arithmetic == Quantised && w.canOverflow() {
		w.quantise()
	}
}

// taskSize is the number of weights that are worth handing to another core.
const taskSize = 1 << 17

// eachRows shares the outputs out between the cores.
func (w *weights) eachRows(work func(worker, from, to int)) {
	parallel.Chunks(w.outputs, ceilDiv(taskSize, w.inputs), work)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// unit is the value of one count in an output's accumulator.
func (w *weights) unit(output int, in grid) float64 {
	return float64(w.steps[output]) * float64(in.step)
}

// integerBias is an output's bias in counts, less what the input's zero point adds.
func (w *weights) integerBias(output int, in grid) int32 {
	bias := int32(max(-biasLimit, min(math.RoundToEven(float64(w.bias[output])/w.unit(output, in)), biasLimit)))
	if in.zero != 0 {
		for _, level := range w.levelRow(output) {
			bias -= int32(in.zero) * int32(level)
		}
	}
	return bias
}

// export returns the int8 layer. Without an output grid it only accumulates.
func (w *weights) export(in, out grid) kernel.Dense {
	layer := kernel.Dense{Inputs: w.inputs, Outputs: w.outputs, Weights: slices.Clone(w.levels[:len(w.values)]), OutputZero: out.zero}
	for output := range w.outputs {
		layer.Bias = append(layer.Bias, w.integerBias(output, in))
		if out.step != 0 {
			layer.Rescale = append(layer.Rescale, kernel.NewRescale(w.unit(output, in)/float64(out.step)))
		}
	}
	return layer
}

// scratch gives each worker its own buffer.
type scratch[T any] [][]T

func (s *scratch[T]) prepare() { *s = resized(*s, parallel.Workers()) }

func (s scratch[T]) get(worker, length int) []T {
	s[worker] = resized(s[worker], length)
	return s[worker]
}
