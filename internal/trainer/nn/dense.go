package nn

import (
	"math"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// dense is a fully connected layer.
type dense struct {
	*weights
	l1 float32
	// ceiling is the range of a hidden layer's ReLU. The last layer has neither.
	ceiling *float32

	in     *activations
	sums   kernel.Matrix // before the ReLU
	out    activations
	before kernel.Matrix // the gradient of the input

	rounded  kernel.Matrix
	penalty  []float32       // the gradient of the L1 penalty
	terms    [][]kernel.Term // of each output's gradient, and then the biases'
	counts   scratch[int32]
	runs     scratch[kernel.Run]
	gathered scratch[int8]
}

func (d *dense) outputGrid() grid {
	return grid{step: max(*d.ceiling, smallestRange) / 255, zero: -128}
}

func (d *dense) forward(in *activations, p pass) *activations {
	d.in = in
	d.sums = reshaped(d.sums, in.values.Rows, d.outputs)
	if p.arithmetic == Quantised {
		d.sumLevels()
	} else {
		d.sumValues()
	}
	d.out.resize(d.sums.Rows, d.outputs)
	values := d.out.values.Data
	if d.ceiling == nil {
		copy(values, d.sums.Data)
		return &d.out
	}
	for i, sum := range d.sums.Data {
		values[i] = max(sum, 0)
	}
	if p.training() {
		track(d.ceiling, kernel.MaxAbs(values))
	}
	if p.arithmetic == Quantised {
		d.out.grid = d.outputGrid()
		d.out.snap()
	}
	return &d.out
}

func (d *dense) sumValues() {
	parallel.Chunks(d.outputs, d.outputsAtOnce(), func(_, from, to int) {
		kernel.Mul(d.sums.Columns(from, to), d.in.values, d.matrix().T().Columns(from, to))
	})
	for example := range d.sums.Rows {
		kernel.Axpy(d.sums.Row(example), 1, d.bias)
	}
}

// sumLevels simulates quantisation on the int8 kernel itself, which gives what
// float arithmetic on rounded values would, without its error and faster.
func (d *dense) sumLevels() {
	d.counts.prepare()
	d.runs.prepare()
	d.gathered.prepare()
	if d.sparse {
		parallel.Chunks(d.outputs, kernel.BlockOutputs, d.sumGroup)
	} else {
		parallel.Chunks(d.outputs, d.outputsAtOnce(), d.sumGroup)
	}
}

// outputsAtOnce is many, since each chunk has to go through the whole batch.
func (d *dense) outputsAtOnce() int { return max(32, taskSize/d.inputs) }

func (d *dense) sumGroup(worker, from, to int) {
	examples, width := d.sums.Rows, to-from
	x, w := d.in.levels, d.levels[from*d.inputs:to*d.inputs]
	if d.sparse {
		d.runs[worker] = d.keptRuns(d.runs[worker], from, 0, d.inputs)
		x = appendRuns(d.gathered[worker][:0], x, d.inputs, d.runs[worker])
		d.gathered[worker] = appendRuns(x, w, d.inputs, d.runs[worker])
		w = d.gathered[worker][len(x):]
	}
	counts := d.counts.get(worker, examples*width)
	kernel.MulInt8(counts, x, w, examples, width, len(w)/width, len(w)/width)
	for output := from; output < to; output++ {
		bias, unit := float64(d.integerBias(output, d.in.grid)), d.unit(output, d.in.grid)
		for example := range examples {
			d.sums.Row(example)[output] = float32((float64(counts[example*width+output-from]) + bias) * unit)
		}
	}
}

// backward treats rounding as the identity, and clipping as flat.
func (d *dense) backward(gradient kernel.Matrix, p pass, propagate bool, sink gradientSink) kernel.Matrix {
	if d.ceiling != nil {
		for i, sum := range d.sums.Data {
			if sum <= 0 || p.arithmetic == Quantised && sum > *d.ceiling {
				gradient.Data[i] = 0
			}
		}
	}
	if propagate {
		d.before = reshaped(d.before, gradient.Rows, d.inputs)
		kernel.Mul(d.before, gradient, d.effective(p.arithmetic))
	}
	d.listTerms(gradient, p)
	d.weightGradients(sink)
	sink(0, rowGradient{d.weights, d.outputs, []kernel.Run{{To: d.outputs}}, d.terms[d.outputs]})
	return d.before
}

// effective returns the weights that the forward pass used.
func (d *dense) effective(arithmetic Arithmetic) kernel.Matrix {
	if arithmetic == Float {
		return d.matrix()
	}
	d.rounded = reshaped(d.rounded, d.outputs, d.inputs)
	for output, step := range d.steps {
		kernel.Dequantize(d.rounded.Row(output), d.levelRow(output), step, 0)
	}
	return d.rounded
}

// listTerms has one term an example. Quantised training leaves out those that
// would round to zero in int8 beside their output's largest.
func (d *dense) listTerms(gradient kernel.Matrix, p pass) {
	d.terms = resized(d.terms, d.outputs+1)
	for output := range d.outputs {
		var least float32
		if p.arithmetic == Quantised && p.training() {
			least = largestInColumn(gradient, output) / 254
		}
		terms := d.terms[output][:0]
		for example := range gradient.Rows {
			if slope := gradient.Data[example*d.outputs+output]; magnitude(slope) >= least {
				terms = withTerm(terms, slope, d.in.values.Row(example))
			}
		}
		d.terms[output] = terms
	}
	d.terms[d.outputs] = d.terms[d.outputs][:0]
	for example := range gradient.Rows {
		d.terms[d.outputs] = withTerm(d.terms[d.outputs], 1, gradient.Row(example))
	}
	if d.l1 == 0 {
		return
	}
	d.penalty = resized(d.penalty, len(d.values))
	for i, weight := range d.values {
		d.penalty[i] = float32(math.Copysign(float64(d.l1), float64(weight)))
	}
	for output := range d.outputs {
		d.terms[output] = withTerm(d.terms[output], 1, d.penalty[output*d.inputs:])
	}
}

func largestInColumn(m kernel.Matrix, column int) (largest float32) {
	for row := range m.Rows {
		if size := magnitude(m.Data[row*m.Stride+column]); size > largest {
			largest = size
		}
	}
	return largest
}

// weightGradients goes down strips of columns, whose inputs stay in cache.
func (d *dense) weightGradients(sink gradientSink) {
	d.runs.prepare()
	parallel.Chunks(d.inputs, d.stripWidth(), func(worker, from, to int) {
		for output := range d.outputs {
			if output%kernel.BlockOutputs == 0 {
				d.runs[worker] = d.keptRuns(d.runs[worker], output, from, to)
			}
			sink(worker, rowGradient{d.weights, output, d.runs[worker], d.terms[output]})
		}
	})
}

// stripWidth cuts the inputs into whole blocks, and evenly between the cores.
func (d *dense) stripWidth() int {
	const widest = 2048 // a batch of these fits a core's share of the Pi's second-level cache
	if d.inputs <= widest && len(d.values) < taskSize {
		return d.inputs
	}
	strips := ceilDiv(d.inputs, widest*parallel.Workers()) * parallel.Workers()
	return ceilDiv(d.inputs, strips*kernel.BlockInputs) * kernel.BlockInputs
}
