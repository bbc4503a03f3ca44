// Package npy reads and writes NumPy's .npy format. Call [Encode] and [Decode]
// for a vector. To read any array, call [ReadHeader] and then the header's Append.
package npy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/element"
)

// Magic begins every .npy file.
const Magic = "\x93NUMPY"

// ErrNotReal reports an array of text, objects, records or complex numbers.
var ErrNotReal = errors.New("the array is not of real numbers: save it with astype(float)")

// The header is parsed here because npyio sizes its buffers by what a file claims.
var (
	typeEntry    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	fortranEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	errHeader    = errors.New("the .npy header is damaged")
)

var formats = map[string]element.Format{
	"f2": element.Float16, "f4": element.Float32, "f8": element.Float64,
	"i1": element.Int8, "i2": element.Int16, "i4": element.Int32, "i8": element.Int64,
	"u1": element.Uint8, "u2": element.Uint16, "u4": element.Uint32, "u8": element.Uint64,
}

// A Header describes the data that follows it.
type Header struct {
	element.Format
	Float, Fortran bool
	Shape          []int
	// Text is the header as it was written, with any comment.
	Text []byte
}

// ReadHeader leaves src at the first number. The header must fit its buffer.
func ReadHeader(src *bufio.Reader) (h Header, err error) {
	start, err := element.Take(src, len(Magic)+4)
	if err != nil {
		return h, err
	}
	if !bytes.HasPrefix(start, []byte(Magic)) {
		return h, errHeader
	}
	version, length := start[len(Magic)], int(binary.LittleEndian.Uint16(start[len(Magic)+2:]))
	if version > 1 { // the length has two more bytes, which only a record type needs
		if high, err := element.Take(src, 2); err != nil || version > 3 || high[0]|high[1] != 0 {
			return h, errHeader
		}
	}
	header, err := element.Take(src, length)
	if err != nil {
		return h, err
	}
	kind, fortran, shape := typeEntry.FindSubmatch(header), fortranEntry.FindSubmatch(header), shapeEntry.FindSubmatch(header)
	if fortran == nil || shape == nil {
		return h, errHeader
	}
	if kind == nil || formats[string(kind[2])].Size == 0 {
		return h, ErrNotReal
	}
	h = Header{Format: formats[string(kind[2])], Float: kind[2][0] == 'f', Shape: []int{}, Fortran: string(fortran[1]) == "True", Text: bytes.Clone(header)}
	h.BigEndian = string(kind[1]) == ">"
	for axis := range strings.FieldsFuncSeq(string(shape[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		length, err := strconv.ParseInt(axis, 10, 32)
		if err != nil {
			return h, fmt.Errorf("more values than can be read: an axis has length %.30s", axis)
		}
		h.Shape = append(h.Shape, int(length))
	}
	return h, nil
}

// ExpectEnd reads to the end, which is also where gzip checks its sum.
func ExpectEnd(src *bufio.Reader) error {
	_, err := src.ReadByte()
	if err == nil {
		return errors.New("more data follows the array")
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Decode reads the file of a vector of float32 or float64.
func Decode(file []byte) ([]float32, error) {
	src := bufio.NewReader(bytes.NewReader(file))
	header, err := ReadHeader(src)
	if err != nil || !header.Float || header.Size < 4 || len(header.Shape) != 1 {
		return nil, errors.New("the array has the wrong shape: it is not one row of floats in NumPy's format")
	}
	wide, err := header.Append(nil, src, header.Shape[0])
	if err != nil || ExpectEnd(src) != nil {
		return nil, errors.New("the values are not as many as the header says")
	}
	values := make([]float32, len(wide))
	for i, value := range wide {
		values[i] = float32(value)
	}
	return values, nil
}

// Encode returns the file of a vector. The header is Python source, so it can end in a comment.
func Encode(vector []float32, comment string) []byte {
	const preamble, alignment = 10, 64
	text := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d,), } %s", len(vector), comment)
	text += strings.Repeat(" ", alignment-1-(preamble+len(text))%alignment) + "\n"
	data := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))
	data, _ = binary.Append(append(data, text...), binary.LittleEndian, vector) // a []float32 always encodes
	return data
}
