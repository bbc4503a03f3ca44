package kernel

import "math"

// maxShift keeps the product of two int32 values, plus half a step, in an int64.
const maxShift = 62

// Rescale is the fixed-point factor Multiplier / 2^Shift. Assembly reads it as eight bytes.
type Rescale struct {
	Multiplier int32
	Shift      uint8
}

// NewRescale returns the nearest Rescale to factor, which is within a part in
// 2^31 if its size is from 2^-32 to 2^31. Larger sizes saturate. NaN gives zero.
func NewRescale(factor float64) Rescale {
	if math.IsNaN(factor) {
		return Rescale{}
	}
	factor = min(max(factor, -math.MaxInt32), math.MaxInt32)
	_, exponent := math.Frexp(factor)
	shift := min(31-exponent, maxShift)
	multiplier := math.RoundToEven(math.Ldexp(factor, shift))
	if math.Abs(multiplier) > math.MaxInt32 {
		multiplier, shift = multiplier/2, shift-1
	}
	return Rescale{Multiplier: int32(multiplier), Shift: uint8(shift)}
}

// Apply returns acc times the factor. The exact product is rounded once, to the
// nearest integer with ties to even, and saturates at the limits of an int32.
func (r Rescale) Apply(acc int32) int32 {
	product := int64(acc) * int64(r.Multiplier)
	if shift := r.Shift & 63; shift > 0 {
		odd := product >> shift & 1
		product = (product + 1<<(shift-1) - 1 + odd) >> shift
	}
	return int32(min(max(product, math.MinInt32), math.MaxInt32))
}

func (k *backend) requantize(dst []int8, acc []int32, factors []Rescale, outputZero int8) {
	zero, n := int32(outputZero), 0
	if k.rescales {
		n = k.vectorPart(len(factors))
	}
	lowest, highest := math.MinInt8-zero, math.MaxInt8-zero
	for start := 0; start < len(acc); start += len(factors) {
		sums, row := acc[start:][:len(factors)], dst[start:][:len(factors)]
		if n > 0 && k.wide {
			requantizeWide(&row[0], &sums[0], &factors[0], n, int64(zero))
		} else if n > 0 {
			requantizeAVX2(&row[0], &sums[0], &factors[0], n, int64(zero))
		}
		for o := n; o < len(factors); o++ {
			row[o] = int8(min(max(factors[o].Apply(sums[o]), lowest), highest) + zero)
		}
	}
}
