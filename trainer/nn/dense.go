package nn

import (
	"math"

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

	rounded kernel.Matrix
	counts  scratch[int32]
	tiles   scratch[float32]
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
		d.out.snap(0, len(values))
	}
	return &d.out
}

func (d *dense) sumValues() {
	// Wide chunks, since each has to go through the whole batch.
	inChunks(d.outputs, max(32, taskSize/d.inputs), func(_, from, to int) {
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
	d.eachRows(func(worker, from, to int) {
		width := to - from
		counts := d.counts.get(worker, d.sums.Rows*width)
		kernel.MulInt8(counts, d.in.levels, d.levels[from*d.inputs:to*d.inputs], d.sums.Rows, width, d.inputs, d.inputs)
		for output := from; output < to; output++ {
			bias, unit := float64(d.integerBias(output, d.in.grid)), d.unit(output, d.in.grid)
			for example := range d.sums.Rows {
				d.sums.Row(example)[output] = float32((float64(counts[example*width+output-from]) + bias) * unit)
			}
		}
	})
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
	d.weightGradients(gradient, sink)
	bias := d.tiles.get(0, d.outputs)
	clear(bias)
	for example := range gradient.Rows {
		kernel.Axpy(bias, 1, gradient.Row(example))
	}
	sink(d.biasOffset(), bias)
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

// weightGradients works in tiles that the sink uses while they are in cache,
// so the gradient of a wide layer never goes out to memory.
func (d *dense) weightGradients(gradient kernel.Matrix, sink gradientSink) {
	const tileRows, tileCols = 16, 2048
	d.tiles.prepare()
	inChunks(d.inputs, tileCols, func(worker, from, to int) {
		for first := 0; first < d.outputs; first += tileRows {
			rows := min(tileRows, d.outputs-first)
			tile := kernel.NewMatrix(rows, to-from, d.tiles.get(worker, rows*(to-from)))
			kernel.Mul(tile, gradient.Columns(first, first+rows).T(), d.in.values.Columns(from, to))
			for row := range rows {
				d.addPenalty(tile.Row(row), d.row(first + row)[from:to])
				sink(d.offset+(first+row)*d.inputs+from, tile.Row(row))
			}
		}
	})
}

func (d *dense) addPenalty(gradient, weights []float32) {
	if d.l1 == 0 {
		return
	}
	for i, weight := range weights {
		gradient[i] += float32(math.Copysign(float64(d.l1), float64(weight)))
	}
}
