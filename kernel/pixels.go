package kernel

import "encoding/binary"

// FromPixels sets dst to slope·value + intercept, for little-endian 16-bit words
// whose values are in their lowest bits, from 1 to 16.
func FromPixels(dst []float32, src []byte, bits int, signed bool, slope, intercept float32) {
	active.fromPixels(dst, src, bits, signed, slope, intercept)
}

func (k *backend) fromPixels(dst []float32, src []byte, bits int, signed bool, slope, intercept float32) {
	// Flipping the sign bit and then subtracting it extends the sign.
	mask, sign := int32(1)<<bits-1, int32(0)
	if signed {
		sign = 1 << (bits - 1)
	}
	src = src[: 2*len(dst) : len(src)]
	n := k.vectorPart(len(dst))
	if n > 0 {
		fromPixelsSIMD(&dst[0], &src[0], n, mask, sign, slope, intercept)
	}
	for i := n; i < len(dst); i++ {
		value := (int32(binary.LittleEndian.Uint16(src[2*i:]))&mask ^ sign) - sign
		dst[i] = float32(float32(value)*slope) + intercept // the conversion forbids fusing
	}
}
