package framebuffer

import (
	"fmt"
	"math/bits"
)

// String describes the mode, for a person who is looking into a wrong picture.
func (d *Device) String() string {
	span := func(channel int) string {
		full := d.format.bits[channel][255]
		return fmt.Sprintf("%d-%d", bits.TrailingZeros32(full), bits.Len32(full)-1)
	}
	return fmt.Sprintf("%d × %d, %d bits a pixel, %d bytes a row, red in bits %s, green in %s, blue in %s",
		d.size.X, d.size.Y, 8*d.format.bytes, d.stride, span(0), span(1), span(2))
}
