package kernel

import (
	"bytes"
	"fmt"
	"math"
	"unsafe"

	"github.com/boldbox/boldbox/internal/packed"
)

// Dense is a fully connected int8 layer. The input's zero point is folded into
// Bias, and a ReLU is an OutputZero of -128 together with saturation.
type Dense struct {
	Inputs, Outputs int
	Weights         packed.Slice[int8] // Outputs rows of Inputs, each in -127..127
	Bias            []int32            // one per output
	Rescale         []Rescale          // one per output, or none if only Accumulate is used
	OutputZero      int8

	// Prepare makes at most one of these.
	strips []strip
	panels []int8
	padded []int8 // rows of shortRow weights
}

// shortRow is long enough for every back end's int8 loop.
const shortRow = 32

func (d *Dense) row(output int) []int8 { return d.Weights[output*d.Inputs:][:d.Inputs] }

// asBytes opens weights to the vector loops of package bytes.
func asBytes(w []int8) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(w))), len(w))
}

// Validate checks that the shapes agree and that no input can overflow a sum.
// The other methods assume that it has passed.
func (d *Dense) Validate() error {
	switch {
	case d.Inputs < 1 || d.Outputs < 1:
		return fmt.Errorf("a layer of %d inputs and %d outputs is empty", d.Inputs, d.Outputs)
	case len(d.Weights)%d.Outputs != 0 || len(d.Weights)/d.Outputs != d.Inputs:
		return fmt.Errorf("%d weights do not fit %d inputs and %d outputs", len(d.Weights), d.Inputs, d.Outputs)
	case len(d.Bias) != d.Outputs:
		return fmt.Errorf("%d biases do not fit %d outputs", len(d.Bias), d.Outputs)
	case len(d.Rescale) != 0 && len(d.Rescale) != d.Outputs:
		return fmt.Errorf("%d rescaling factors do not fit %d outputs", len(d.Rescale), d.Outputs)
	}
	for o, r := range d.Rescale {
		if r.Shift > maxShift {
			return fmt.Errorf("output %d has a shift of %d, more than %d", o, r.Shift, maxShift)
		}
	}
	for o, bias := range d.Bias {
		if bytes.IndexByte(asBytes(d.row(o)), 0x80) >= 0 {
			return fmt.Errorf("output %d has a weight of -128, outside -127..127", o)
		}
		if canOverflow(d.row(o), bias) {
			return fmt.Errorf("output %d could overflow its 32-bit sum", o)
		}
	}
	return nil
}

func canOverflow(weights []int8, bias int32) bool {
	room := math.MaxInt32 - max(int64(bias), -int64(bias))
	if 128*127*int64(len(weights)) <= room {
		return false // whatever the weights are
	}
	for _, w := range weights {
		room -= 128 * int64(max(w, -w))
	}
	return room < 0
}

// Accumulate sets acc to the product plus the bias, for each of the rows of x.
func (d *Dense) Accumulate(acc []int32, x []int8, rows int) {
	for r := range rows {
		copy(acc[r*d.Outputs:][:d.Outputs], d.Bias)
	}
	switch {
	case rows == 1 && d.strips != nil:
		active.addStrips(acc, x[:d.Inputs:len(x)], d.strips)
	case rows == 1 && d.padded != nil:
		var row [shortRow]int8
		copy(row[:], x[:d.Inputs:len(x)])
		active.addInt8Product(acc, row[:], d.padded, 1, d.Outputs, shortRow, shortRow)
	case rows > 0 && d.panels != nil:
		for first, count := range d.groups() {
			d.addPanels(acc[first:], d.Outputs, x, d.Inputs, rows, first, count)
		}
	default:
		active.addInt8Product(acc, x, d.Weights, rows, d.Outputs, d.Inputs, d.Inputs)
	}
}

// Prepare speeds up a valid layer, where a copy of its weights in another order
// does that. The results are the same. Weights must not change afterwards.
func (d *Dense) Prepare() {
	d.strips, d.panels, d.padded = nil, nil, nil
	if pruned := d.Pruned(); pruned > 0 {
		d.prepareStrips(pruned)
	} else if active.wide && d.Outputs%wideLanes == 0 {
		d.preparePanels()
	} else if d.Inputs < active.minInputs {
		d.padded = make([]int8, d.Outputs*shortRow)
		for o := range d.Outputs {
			copy(d.padded[o*shortRow:], d.row(o))
		}
	}
}

// Requantize rescales whole rows of sums, adds OutputZero and saturates.
func (d *Dense) Requantize(dst []int8, acc []int32) {
	active.requantize(dst, acc, d.Rescale[:d.Outputs], d.OutputZero)
}

// Forward is Accumulate and then Requantize. It leaves the sums in acc.
func (d *Dense) Forward(dst []int8, acc []int32, x []int8, rows int) {
	d.Accumulate(acc, x, rows)
	d.Requantize(dst, acc[:rows*d.Outputs])
}
