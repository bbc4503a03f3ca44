package framebuffer

import (
	"fmt"
	"math/bits"
)

// String describes the mode, for a person who is looking into a wrong picture.
func (d *Device) String() string {
	text := fmt.Sprintf("%d × %d, %d bits a pixel, %d bytes a row", d.size.X, d.size.Y, 8*d.format.bytes, d.stride)
	for i, name := range []string{"red", "green", "blue"} {
		full := d.format.bits[i][255]
		text += fmt.Sprintf(", %s in bits %d-%d", name, bits.TrailingZeros32(full), bits.Len32(full)-1)
	}
	return text
}
