package nn

import (
	"math"

	"github.com/boldbox/boldbox/internal/parallel"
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
	// dropout is that of the outputs. What it silences is never worked out, and
	// has a response of zero.
	dropout *dropout

	matrices  activations   // each example's features, unfolded
	responses kernel.Matrix // the greatest of each example and filter
	winners   []int32       // and its position
	out       activations

	means   []float32
	benches []workbench
}

// A workbench holds one worker's buffers.
type workbench struct {
	filters         []int  // those of a bank that dropout keeps
	levels          []int8 // and their weights
	values          []float32
	counts, winners []int32
	sums            []float32
	terms           []kernel.Term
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
	c.benches = resized(c.benches, parallel.Workers())
	clear(c.responses.Data)
	// The tallest filters go first, so that the cores finish together.
	parallel.For(len(c.banks)*examples, func(worker, task int) {
		c.respond(&c.benches[worker], len(c.banks)-1-task/examples, task%examples, p.arithmetic)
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

// subtractMeans centres what dropout keeps of each of m's columns, and returns
// the means that they had.
func (c *rowConvolution) subtractMeans(m kernel.Matrix) []float32 {
	c.means = resized(c.means, m.Cols)
	for column := range m.Cols {
		var sum, count float32
		for at := column; at < len(m.Data); at += m.Cols {
			if c.dropout.keeps(at) {
				sum, count = sum+m.Data[at], count+1
			}
		}
		c.means[column] = sum / max(count, 1)
		for at := column; at < len(m.Data); at += m.Cols {
			if c.dropout.keeps(at) {
				m.Data[at] -= c.means[column]
			}
		}
	}
	return c.means
}

func (c *rowConvolution) unfold(in *activations, arithmetic Arithmetic) {
	size, edges := c.regions*c.regions, in.values.Cols
	c.matrices.resize(in.values.Rows, size)
	c.matrices.grid = in.grid
	parallel.For(in.values.Rows, func(_, example int) {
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

// respond runs one bank over one example.
func (c *rowConvolution) respond(b *workbench, index, example int, arithmetic Arithmetic) {
	bank := c.banks[index]
	first := example*c.outputs() + index*bank.outputs
	b.filters = b.filters[:0]
	for filter := range bank.outputs {
		if c.dropout.keeps(first + filter) {
			b.filters = append(b.filters, filter)
		}
	}
	if len(b.filters) == 0 {
		return
	}
	b.winners = resized(b.winners, len(b.filters))
	if arithmetic == Float {
		c.slideValues(b, bank, example, c.responses.Data[first:])
	} else {
		c.slideLevels(b, bank, example, c.responses.Data[first:])
	}
	for i, filter := range b.filters {
		c.winners[first+filter] = b.winners[i]
	}
}

// slideValues needs no copy of the windows. They overlap in memory, so they are
// the rows of a matrix as they lie.
func (c *rowConvolution) slideValues(b *workbench, bank *weights, example int, responses []float32) {
	positions, filters := network.Positions(c.regions, bank.inputs), len(b.filters)
	values := pickRows(&b.values, bank.values, bank.inputs, b.filters)
	b.sums = resized(b.sums, (positions+1)*filters)
	greatest, sums := b.sums[:filters], kernel.NewMatrix(positions, filters, b.sums[filters:])
	windows := kernel.Matrix{Rows: positions, Cols: bank.inputs, Stride: c.regions, Data: c.matrices.values.Row(example)}
	kernel.Mul(sums, windows, kernel.NewMatrix(filters, bank.inputs, values).T())
	kernel.MaxPool(greatest, b.winners, sums.Data)
	for i, filter := range b.filters {
		responses[filter] = greatest[i] + bank.bias[filter]
	}
}

func (c *rowConvolution) slideLevels(b *workbench, bank *weights, example int, responses []float32) {
	positions, filters := network.Positions(c.regions, bank.inputs), len(b.filters)
	levels := pickRows(&b.levels, bank.levels[:len(bank.values)], bank.inputs, b.filters)
	b.counts = resized(b.counts, (positions+1)*filters)
	greatest, counts := b.counts[:filters], b.counts[filters:]
	kernel.MulInt8(counts, c.matrices.levels[example*c.regions*c.regions:], levels, positions, filters, bank.inputs, c.regions)
	kernel.MaxPool(greatest, b.winners, counts)
	for i, filter := range b.filters {
		responses[filter] = float32(float64(greatest[i]+bank.integerBias(filter, c.matrices.grid)) * bank.unit(filter, c.matrices.grid))
	}
}

// pickRows returns the chosen rows, which are copied to buffer unless they are all.
func pickRows[T any](buffer *[]T, rows []T, width int, chosen []int) []T {
	if len(chosen)*width == len(rows) {
		return rows
	}
	*buffer = (*buffer)[:0]
	for _, row := range chosen {
		*buffer = append(*buffer, rows[row*width:][:width]...)
	}
	return *buffer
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
		whole := []kernel.Run{{To: bank.inputs}}
		bank.eachRows(func(worker, from, to int) {
			terms := c.benches[worker].terms
			for filter := from; filter < to; filter++ {
				terms = terms[:0]
				for example := range gradient.Rows {
					if at := example*c.outputs() + index*bank.outputs + filter; c.dropout.keeps(at) {
						terms = withTerm(terms, gradient.Data[at], c.matrices.values.Row(example)[int(c.winners[at])*c.regions:])
					}
				}
				sink(worker, rowGradient{bank, filter, whole, terms})
			}
			c.benches[worker].terms = terms
		})
	}
}
