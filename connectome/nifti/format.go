package nifti

import (
	"encoding/binary"
	"math"
)

// A format is one of the standard's data types, in little-endian order.
type format struct {
	bytes  int
	decode func(dst []float64, src []byte)
}

const (
	typeInt16   = 4
	typeInt32   = 8
	typeFloat32 = 16
)

var le = binary.LittleEndian

var formats = map[int16]format{
	2:           {1, decode8[uint8]},
	256:         {1, decode8[int8]},
	typeInt16:   {2, decode16[int16]},
	512:         {2, decode16[uint16]},
	typeInt32:   {4, decode32[int32]},
	768:         {4, decode32[uint32]},
	1024:        {8, decode64[int64]},
	1280:        {8, decode64[uint64]},
	typeFloat32: {4, decodeFloat32},
	64:          {8, decodeFloat64},
}

func decode8[T int8 | uint8](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(src[i]))
	}
}

func decode16[T int16 | uint16](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint16(src[2*i:])))
	}
}

func decode32[T int32 | uint32](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint32(src[4*i:])))
	}
}

func decode64[T int64 | uint64](dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(T(le.Uint64(src[8*i:])))
	}
}

func decodeFloat32(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(le.Uint32(src[4*i:])))
	}
}

func decodeFloat64(dst []float64, src []byte) {
	for i := range dst {
		dst[i] = math.Float64frombits(le.Uint64(src[8*i:]))
	}
}
