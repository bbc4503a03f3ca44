package flower

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
)

const npyMagic = "\x93NUMPY\x01\x00"

// EncodeVector returns a NumPy file of float32 values, which is how Flower holds an array.
func EncodeVector(values []float32) []byte {
	const headerLength = 128 - len(npyMagic) - 2
	data := binary.LittleEndian.AppendUint16([]byte(npyMagic), uint16(headerLength))
	data = fmt.Appendf(data, "%-*s\n", headerLength-1, fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d,), }", len(values)))
	data, _ = binary.Append(data, binary.LittleEndian, values) // it cannot fail for floats
	return data
}

var npyHeader = regexp.MustCompile(`^\{'descr': '<f([48])', 'fortran_order': False, 'shape': \((\d{1,9}),\), \} *$`)

// DecodeVector reads a NumPy file of one dimension. Some strategies widen float32 to float64, so it takes both.
func DecodeVector(data []byte) ([]float32, error) {
	var match [][]byte
	if rest, ok := bytes.CutPrefix(data, []byte(npyMagic)); ok && len(rest) > 2 {
		var header []byte
		header, data, _ = bytes.Cut(rest[2:], []byte("\n"))
		match = npyHeader.FindSubmatch(header)
	}
	if match == nil {
		return nil, errors.New("the weights have the wrong shape: they are not one row of floats in NumPy's format")
	}
	width := int(match[1][0] - '0')
	if count, _ := strconv.Atoi(string(match[2])); len(data) != count*width {
		return nil, errors.New("the weights are not as many as their header says")
	}
	values := make([]float32, len(data)/width)
	for i := range values {
		if width == 4 {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		} else {
			values[i] = float32(math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:])))
		}
	}
	return values, nil
}
