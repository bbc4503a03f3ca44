package nn

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// rowConvolution slides full-width filters down the feature matrix, keeps each
// filter's greatest response, and takes its tanh. It is always the first layer.
type rowConvolution struct {
	regions  int
	diagonal int8
	banks    []*weights
	reach    *float32 // the range of the responses

	matrices  activations   // each example's features, unfolded
	responses kernel.Matrix // the greatest of each example and filter
	winners   []int32       // and its position
	out       activations

	counts scratch[int32]
	sums   scratch[float32]
}

func (c *rowConvolution) outputs() int { return len(c.banks) * c.banks[0].outputs }

// saturation is where tanh comes within half an int8 step of 1.
const saturation = 3.2

func (c *rowConvolution) limit() float32 { return max(smallestRange, min(*c.reach, saturation)) }

func (c *rowConvolution) responseGrid() grid { return grid{step: c.limit() / 127} }
func (c *rowConvolution) outputGrid() grid   { return grid{step: tanh(c.limit()) / 127} }

func tanh(x float32) float32 { return float32(math.Tanh(float64(x))) }

func (c *rowConvolution) tanhTable() []int8 {
	values, table := make([]float32, 256), make([]int8, 256)
	for i := range values {
		values[i] = tanh(float32(max(i-128, -127)) * c.responseGrid().step)
	}
	kernel.Quantize(table, values, 1/c.outputGrid().step, 0, -127)
	return table
}

func (c *rowConvolution) forward(in *activations, p pass) *activations {
	examples := in.values.Rows
	c.unfold(in, p.arithmetic)
	c.responses = reshaped(c.responses, examples, c.outputs())
	c.winners = resized(c.winners, examples*c.outputs())
	c.counts.prepare()
	c.sums.prepare()
	// The tallest filters go first, so that the cores finish together.
	kernel.Parallel(len(c.banks)*examples, func(worker, task int) {
		c.respond(worker, len(c.banks)-1-task/examples, task%examples, p.arithmetic)
	})
	if p.training() {
		c.centre()
		track(c.reach, kernel.MaxAbs(c.responses.Data))
	}

	c.out.resize(examples, c.outputs())
	if p.arithmetic == Float {
		for i, response := range c.responses.Data {
			c.out.values.Data[i] = tanh(response)
		}
		return &c.out
	}
	kernel.Quantize(c.out.levels, c.responses.Data, 1/c.responseGrid().step, 0, -127)
	table := c.tanhTable()
	for i, level := range c.out.levels {
		c.out.levels[i] = table[int(level)+128]
	}
	c.out.grid = c.outputGrid()
	kernel.Dequantize(c.out.values.Data, c.out.levels, c.out.grid.step, 0)
	return &c.out
}

// centre trains with each filter's mean response at zero, and moves the biases
// towards doing the same: batch normalisation of the mean, folded in from the
// start. A maximum over hundreds of positions is far from zero, where tanh is
// flat and dropout turns the offset into noise.
func (c *rowConvolution) centre() {
	means := c.subtractMeans(c.responses)
	for index, bank := range c.banks {
		kernel.Axpy(bank.bias, -0.3, means[index*bank.outputs:][:bank.outputs])
	}
}

// subtractMeans centres m's columns, and returns the means that they had.
func (c *rowConvolution) subtractMeans(m kernel.Matrix) []float32 {
	means := c.sums.get(0, m.Cols)
	clear(means)
	for row := range m.Rows {
		kernel.Axpy(means, 1/float32(m.Rows), m.Row(row))
	}
	for row := range m.Rows {
		kernel.Axpy(m.Row(row), -1, means)
	}
	return means
}

func (c *rowConvolution) unfold(in *activations, arithmetic Arithmetic) {
	size, edges := c.regions*c.regions, in.values.Cols
	c.matrices.resize(in.values.Rows, size)
	c.matrices.grid = in.grid
	kernel.Parallel(in.values.Rows, func(_, example int) {
		values := c.matrices.values.Row(example)
		if arithmetic == Float {
			network.Unfold(values, in.values.Row(example), float32(c.diagonal)*in.grid.step, c.regions)
			return
		}
		levels := c.matrices.levels[example*size:][:size]
		network.Unfold(levels, in.levels[example*edges:][:edges], c.diagonal, c.regions)
		kernel.Dequantize(values, levels, in.grid.step, 0)
	})
}

// respond runs one bank over one example. A filter's windows overlap in memory,
// so they are the rows of a matrix as they lie.
func (c *rowConvolution) respond(worker, index, example int, arithmetic Arithmetic) {
	bank := c.banks[index]
	positions, first := network.Positions(c.regions, bank.inputs), example*c.outputs()+index*bank.outputs
	responses, winners := c.responses.Data[first:][:bank.outputs], c.winners[first:]
	if arithmetic == Float {
		sums := kernel.NewMatrix(positions, bank.outputs, c.sums.get(worker, positions*bank.outputs))
		windows := kernel.Matrix{Rows: positions, Cols: bank.inputs, Stride: c.regions, Data: c.matrices.values.Row(example)}
		kernel.Mul(sums, windows, bank.matrix().T())
		network.MaxPool(responses, winners, sums.Data)
		kernel.Axpy(responses, 1, bank.bias)
		return
	}
	buffer := c.counts.get(worker, (positions+1)*bank.outputs)
	greatest, counts := buffer[:bank.outputs], buffer[bank.outputs:]
	kernel.MulInt8(counts, c.matrices.levels[example*c.regions*c.regions:], bank.levels, positions, bank.outputs, bank.inputs, c.regions)
	network.MaxPool(greatest, winners, counts)
	for filter, count := range greatest {
		responses[filter] = float32(float64(count+bank.integerBias(filter, c.matrices.grid)) * bank.unit(filter, c.matrices.grid))
	}
}

// backward is nearly free: only each filter's winning window has a gradient.
func (c *rowConvolution) backward(gradient kernel.Matrix, p pass, sink gradientSink) {
	for i, response := range c.responses.Data {
		if clipped := p.arithmetic == Quantised && max(response, -response) > c.limit(); clipped {
			gradient.Data[i] = 0
		} else if gradient.Data[i] != 0 {
			gradient.Data[i] *= 1 - tanh(response)*tanh(response)
		}
	}
	c.subtractMeans(gradient) // which leaves the biases without a gradient
	for index, bank := range c.banks {
		bank.eachRows(func(worker, from, to int) {
			sum := c.sums.get(worker, bank.inputs)
			for filter := from; filter < to; filter++ {
				clear(sum)
				for example := range gradient.Rows {
					at := example*c.outputs() + index*bank.outputs + filter
					kernel.Axpy(sum, gradient.Data[at], c.matrices.values.Row(example)[int(c.winners[at])*c.regions:][:bank.inputs])
				}
				sink(bank.offset+filter*bank.inputs, sum)
			}
		})
	}
}
