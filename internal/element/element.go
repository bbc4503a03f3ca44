// Package element decodes the numbers in binary arrays, for every file format
// that holds them. Call [Format.Append].
package element

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/x448/float16"
)

// A Format is a numeric type in one byte order.
type Format struct {
	Size      int // in bytes
	BigEndian bool
	decode    func(dst []float64, littleEndian []byte)
}

// The types, in little-endian order.
var (
	Int8    = Format{Size: 1, decode: decode8[int8]}
	Uint8   = Format{Size: 1, decode: decode8[uint8]}
	Int16   = Format{Size: 2, decode: decode16[int16]}
	Uint16  = Format{Size: 2, decode: decode16[uint16]}
	Int32   = Format{Size: 4, decode: decode32[int32]}
	Uint32  = Format{Size: 4, decode: decode32[uint32]}
	Int64   = Format{Size: 8, decode: decode64[int64]}
	Uint64  = Format{Size: 8, decode: decode64[uint64]}
	Float16 = Format{Size: 2, decode: decodeFloat16}
	Float32 = Format{Size: 4, decode: decodeFloat32}
	Float64 = Format{Size: 8, decode: decodeFloat64}
)

// Append reads n numbers onto dst. Memory is taken as data arrives, whatever n
// is. An early end is io.ErrUnexpectedEOF.
func (f Format) Append(dst []float64, src *bufio.Reader, n int) ([]float64, error) {
	for n > 0 {
		count := min(n, src.Size()/f.Size)
		data, err := Take(src, count*f.Size)
		if err != nil {
			return dst, err
		}
		dst, n = f.Decode(dst, data), n-count
	}
	return dst, nil
}

// Decode appends the numbers in data, whose bytes it may reorder.
func (f Format) Decode(dst []float64, data []byte) []float64 {
	if f.BigEndian {
		for number := range slices.Chunk(data, f.Size) {
			slices.Reverse(number)
		}
	}
	start, count := len(dst), len(data)/f.Size
	dst = slices.Grow(dst, count)[:start+count]
	f.decode(dst[start:], data)
	return dst
}

// Pick copies the numbers of those indexes from data, and returns the part of dst that they fill.
func (f Format) Pick(dst, data []byte, indexes []uint16) []byte {
	switch f.Size {
	case 1:
		for i, index := range indexes {
			dst[i] = data[index]
		}
	case 2:
		for i, index := range indexes {
			*(*[2]byte)(dst[2*i : 2*i+2]) = [2]byte(data[2*int(index) : 2*int(index)+2])
		}
	case 4:
		for i, index := range indexes {
			*(*[4]byte)(dst[4*i : 4*i+4]) = [4]byte(data[4*int(index) : 4*int(index)+4])
		}
	default:
		for i, index := range indexes {
			*(*[8]byte)(dst[8*i : 8*i+8]) = [8]byte(data[8*int(index) : 8*int(index)+8])
		}
	}
	return dst[:len(indexes)*f.Size]
}

// Take returns the next n bytes, which must fit src's buffer and are valid until it is read again.
func Take(src *bufio.Reader, n int) ([]byte, error) {
	data, err := src.Peek(n)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	_, _ = src.Discard(len(data)) // buffered, so it cannot fail
	return data, err
}

var le = binary.LittleEndian

func decode8[T int8 | uint8](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(src[i]))
	}
}

func decode16[T int16 | uint16](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint16(src[2*i : 2*i+2])))
	}
}

func decode32[T int32 | uint32](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint32(src[4*i : 4*i+4])))
	}
}

func decode64[T int64 | uint64](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint64(src[8*i : 8*i+8])))
	}
}

func decodeFloat32(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(le.Uint32(src[4*i : 4*i+4])))
	}
}

func decodeFloat64(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = math.Float64frombits(le.Uint64(src[8*i : 8*i+8]))
	}
}

func decodeFloat16(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(float16.Frombits(le.Uint16(src[2*i : 2*i+2])).Float32())
	}
}
