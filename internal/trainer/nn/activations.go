package nn

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A grid is a set of int8 levels: level q stands for (q − zero) × step.
type grid struct {
	step float32
	zero int8
}

// lowest keeps a grid that is centred on zero symmetric.
func (g grid) lowest() int8 { return min(g.zero, -127) }

// activations are one batch's values between two layers, a row an example.
type activations struct {
	values kernel.Matrix
	// After a quantised pass, values are exactly levels on the grid.
	levels []int8
	grid   grid
}

func (a *activations) resize(rows, cols int) {
	a.values = reshaped(a.values, rows, cols)
	a.levels = resized(a.levels, rows*cols)
}

// snap rounds the values to the grid.
func (a *activations) snap() {
	kernel.Quantize(a.levels, a.values.Data, 1/a.grid.step, a.grid.zero, a.grid.lowest())
	kernel.Dequantize(a.values.Data, a.levels, a.grid.step, a.grid.zero)
}

func resized[T any](buffer []T, length int) []T {
	return slices.Grow(buffer[:0], length)[:length]
}

func reshaped(m kernel.Matrix, rows, cols int) kernel.Matrix {
	return kernel.NewMatrix(rows, cols, resized(m.Data, rows*cols))
}

// smallestRange keeps the grid of a silent layer from collapsing.
const smallestRange = 1e-3

// track moves a range's exponential moving average towards a batch's value.
// It rises faster than it falls, since clipping costs more than a coarser step.
func track(average *float32, seen float32) {
	switch {
	case *average == 0:
		*average = seen
	case seen > *average:
		*average += 0.1 * (seen - *average)
	default:
		*average += 0.01 * (seen - *average)
	}
}

// An Input says how feature vectors are centred and quantised.
type Input struct {
	Regions int
	Centre  packed.Slice[float32]
	Scale   float32
	// Diagonal is what a convolution sees on the feature matrix's diagonal.
	Diagonal float32
}

// inputReach is the int8 range in standard deviations. Tangent features have
// heavier tails than a normal, and the rare large ones matter.
const inputReach = 6

// NewInput returns the Input for features of that mean, whose root mean square
// distance from it is spread for each feature.
func NewInput(regions int, mean []float32, spread float64) Input {
	return Input{Regions: regions, Centre: mean, Scale: float32(max(spread, 1e-12) * inputReach / 127)}
}

// Spread is the inverse of [NewInput].
func (in Input) Spread() float64 { return float64(in.Scale) * 127 / inputReach }

// For returns the Input with the diagonal that a method's matrices have.
func (in Input) For(method connectome.Method) Input {
	if method == connectome.Pearson {
		in.Diagonal = 1
	}
	return in
}

// FitInput returns the Input for a set of training vectors.
func FitInput(regions int, examples []Example) Input {
	mean := make([]float32, len(examples[0].Features))
	for _, example := range examples {
		kernel.Axpy(mean, 1/float32(len(examples)), example.Features)
	}
	var squares float64
	centred := make([]float32, len(mean))
	for _, example := range examples {
		copy(centred, example.Features)
		kernel.Axpy(centred, -1, mean)
		squares += float64(kernel.Dot(centred, centred))
	}
	return NewInput(regions, mean, math.Sqrt(squares/float64(len(examples)*len(mean))))
}

// uncentred suits a convolution. The pattern that all subjects share is what
// holds a filter's maximum to the same regions in each.
func (in Input) uncentred() Input {
	reach := max(kernel.MaxAbs(in.Centre)+in.Scale*127*2/3, in.Diagonal)
	return Input{in.Regions, make([]float32, len(in.Centre)), reach / 127, in.Diagonal}
}

func (in Input) diagonalLevel() int8 { return int8(math.RoundToEven(float64(in.Diagonal / in.Scale))) }

func (in Input) load(a *activations, batch []Example, arithmetic Arithmetic) {
	width := len(in.Centre)
	a.resize(len(batch), width)
	a.grid = grid{step: in.Scale}
	parallel.For(len(batch), func(_, i int) {
		if arithmetic == Float {
			copy(a.values.Row(i), batch[i].Features)
			kernel.Axpy(a.values.Row(i), -1, in.Centre)
			return
		}
		levels := a.levels[i*width:][:width]
		kernel.QuantizeAbout(levels, batch[i].Features, in.Centre, 1/in.Scale)
		kernel.Dequantize(a.values.Row(i), levels, in.Scale, 0)
	})
}

// dropout silences a share of a batch's activations while training, and scales
// the rest so that their expected sum stays the same.
type dropout struct {
	rate  float32
	gains []float32
}

// draw chooses a batch's activations before they are worked out.
func (d *dropout) draw(activations int, p pass) {
	d.gains = d.gains[:0]
	if d.rate == 0 || !p.training() {
		return
	}
	d.gains = resized(d.gains, activations)
	for i := range d.gains {
		d.gains[i] = d.gain()
		if p.random.Float32() < d.rate {
			d.gains[i] = 0
		}
	}
}

func (d *dropout) gain() float32 { return 1 / (1 - d.rate) }

func (d *dropout) keeps(activation int) bool { return len(d.gains) == 0 || d.gains[activation] != 0 }

func (d *dropout) forward(a *activations) {
	if len(d.gains) > 0 {
		a.grid.step *= d.gain()
	}
	for i, gain := range d.gains {
		if a.values.Data[i] *= gain; gain == 0 {
			a.levels[i] = a.grid.zero
		}
	}
}

func (d *dropout) backward(gradient kernel.Matrix) {
	for i, gain := range d.gains {
		gradient.Data[i] *= gain
	}
}
