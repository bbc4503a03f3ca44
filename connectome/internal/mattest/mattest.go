// Package mattest writes MAT-files for tests, in forms that SciPy cannot write too.
// Call [Writer.File] with the results of [Writer.Array].
package mattest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
)

const classDouble = 6

// A Writer lays out a level 5 file.
type Writer struct {
	Order      binary.ByteOrder
	Compressed bool
}

var storage = map[string]uint32{
	"[]int8": 1, "[]uint8": 2, "[]int16": 3, "[]uint16": 4, "[]int32": 5, "[]uint32": 6,
	"[]float32": 7, "[]float64": 9, "[]int64": 12, "[]uint64": 13,
}

// File puts a header before the arrays.
func (w Writer) File(arrays ...[]byte) []byte {
	header := append(fmt.Appendf(nil, "%-124s", "MATLAB 5.0 MAT-file"), w.encode([]uint16{0x0100, 'M'<<8 | 'I'})...)
	return append(header, slices.Concat(arrays...)...)
}

// Array returns a variable of class double, stored as the type of the slice of values.
func (w Writer) Array(name string, rows, cols int, values any) []byte {
	return w.variable(classDouble, name, []int32{int32(rows), int32(cols)}, w.element(values))
}

// Stack returns a variable of three dimensions.
func (w Writer) Stack(name string, side, count int) []byte {
	return w.variable(classDouble, name, []int32{int32(side), int32(side), int32(count)}, w.element(make([]float64, side*side*count)))
}

// Cells returns a cell array of texts, as MATLAB stores them, or of columns of numbers.
func Cells[T string | []float64](w Writer, name string, cells ...T) []byte {
	const classCell, classChar = 1, 4
	var body []byte
	plain := Writer{Order: w.Order}
	for _, cell := range cells {
		switch cell := any(cell).(type) {
		case string:
			units := utf16.Encode([]rune(cell))
			body = append(body, plain.variable(classChar, "", []int32{1, int32(len(units))}, w.element(units))...)
		case []float64:
			body = append(body, plain.Array("", len(cell), 1, cell)...)
		}
	}
	return w.variable(classCell, name, []int32{1, int32(len(cells))}, body)
}

func (w Writer) variable(class uint32, name string, shape []int32, data []byte) []byte {
	const typeMatrix, typeCompressed = 14, 15
	body := slices.Concat(w.element([]uint32{class, 0}), w.element(shape), w.element(signed(name)), data)
	array := append(w.encode([]uint32{typeMatrix, uint32(len(body))}), body...)
	if !w.Compressed {
		return array
	}
	var packed bytes.Buffer
	deflater := zlib.NewWriter(&packed)
	_, _ = deflater.Write(array) // a Buffer cannot fail
	_ = deflater.Close()
	return append(w.encode([]uint32{typeCompressed, uint32(packed.Len())}), packed.Bytes()...)
}

func signed(text string) (chars []int8) {
	for _, c := range []byte(text) {
		chars = append(chars, int8(c))
	}
	return chars
}

func (w Writer) element(values any) []byte {
	kind, data := storage[fmt.Sprintf("%T", values)], w.encode(values)
	tag := []uint32{kind, uint32(len(data))}
	if len(data) > 0 && len(data) <= 4 {
		tag = []uint32{uint32(len(data))<<16 | kind}
	}
	data = append(w.encode(tag), data...)
	return append(data, make([]byte, -len(data)&7)...)
}

func (w Writer) encode(values any) []byte {
	data, err := binary.Append(nil, w.Order, values)
	if err != nil {
		panic(err)
	}
	return data
}
