package framebuffer

import (
	"encoding/binary"
	"fmt"
	"math/bits"
)

// bitfield is the kernel's fb_bitfield: where a channel lies in a pixel.
type bitfield struct{ Offset, Length, Reversed uint32 }

// format turns RGBA pixels into a device's.
type format struct {
	bytes int
	// bits holds each 8-bit value of red, green and blue, moved into place.
	bits [3][256]uint32
	// opaque sets every other bit, since the Pi's firmware can treat a spare byte as alpha.
	opaque uint32
}

func newFormat(depth uint32, channels [3]bitfield) (*format, error) {
	if depth != 16 && depth != 24 && depth != 32 {
		return nil, fmt.Errorf("%d bits a pixel; 16, 24 or 32 are needed", depth)
	}
	f := &format{bytes: int(depth / 8), opaque: ^uint32(0)}
	for i, c := range channels {
		if c.Length == 0 || c.Offset+c.Length > depth || c.Reversed != 0 {
			return nil, fmt.Errorf("unsupported colour layout %v", channels)
		}
		full := uint32(1)<<c.Length - 1
		f.opaque &^= full << c.Offset
		for v := range uint32(256) {
			f.bits[i][v] = (v*full + 127) / 255 << c.Offset
		}
	}
	return f, nil
}

// convert fills dst with the pixels of src, a row of an image.RGBA.
func (f *format) convert(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[f.bytes:], src[4:] {
		pixel := f.opaque | f.bits[0][src[0]] | f.bits[1][src[1]] | f.bits[2][src[2]]
		if f.bytes == 4 {
			binary.LittleEndian.PutUint32(dst, pixel)
			continue
		}
		binary.LittleEndian.PutUint16(dst, uint16(pixel))
		if f.bytes == 3 {
			dst[2] = byte(pixel >> 16)
		}
	}
}

// span names the bits that a channel takes.
func (f *format) span(channel int) string {
	full := f.bits[channel][255]
	return fmt.Sprintf("%d-%d", bits.TrailingZeros32(full), bits.Len32(full)-1)
}
