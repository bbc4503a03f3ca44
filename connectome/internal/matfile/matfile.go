// Package matfile reads the numeric arrays in a MATLAB level 5 MAT-file, as
// MATLAB's save -v6 and -v7 and SciPy's savemat write it. Call [NewReader], then
// [Reader.Next] until io.EOF, and [Reader.Values] for the variables wanted.
//
// The file is streamed, and a variable that is not wanted is never inflated.
package matfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/boldbox/boldbox/internal/element"
)

// The types of data element, and the classes of array, that the reader tells apart.
const (
	typeMatrix     = 14
	typeCompressed = 15

	classCell   = 1
	classChar   = 4
	classDouble = 6 // the numeric classes run from here
	classUint64 = 15
	classOpaque = 17 // strings, tables and other objects, which have no dimensions

	flagLogical = 1 << 9
	flagComplex = 1 << 11
)

// storage maps a data element's type to its numbers. MATLAB stores an array in
// the narrowest type that holds its values, whatever its class.
var storage = map[uint32]element.Format{
	1: element.Int8, 2: element.Uint8, 3: element.Int16, 4: element.Uint16, 5: element.Int32, 6: element.Uint32,
	7: element.Float32, 9: element.Float64, 12: element.Int64, 13: element.Uint64,
}

var errDamaged = errors.New("the MATLAB file is damaged")

// A Variable describes one of a file's arrays.
type Variable struct {
	Name string
	// Shape is nil unless the array is full, real and numeric.
	Shape []int
	// IsCell marks a cell array, for [Reader.Strings] or [Reader.FirstColumns].
	IsCell bool
}

// A Reader steps through a file's variables.
type Reader struct {
	file       *bufio.Reader
	order      binary.ByteOrder
	rest       io.LimitedReader // of the current variable, in the file
	compressed bool
	body       *bufio.Reader // the current variable, inflated
	shape      []int
	class      uint32
	count      float64 // of elements: it cannot overflow, and is exact for any size that a tag can give
}

// NewReader reads a file's header.
func NewReader(src io.Reader) (*Reader, error) {
	r := &Reader{file: bufio.NewReader(src), body: bufio.NewReader(nil)}
	header, err := element.Take(r.file, headerBytes)
	if format := otherFormat(header); format != "" {
		return nil, fmt.Errorf("%s cannot be read: save it again in MATLAB or Octave with save -v7, or with scipy.io.savemat", format)
	} else if err != nil {
		return nil, err
	}
	if r.order = byteOrder(header); r.order == nil {
		return nil, errDamaged
	}
	return r, nil
}

// Next moves to the next variable. After the last it returns io.EOF.
func (r *Reader) Next() (Variable, error) {
	if _, err := io.Copy(io.Discard, &r.rest); err != nil {
		return Variable{}, err
	} else if r.rest.N > 0 {
		return Variable{}, io.ErrUnexpectedEOF
	}
	if _, err := r.file.Peek(1); err != nil {
		return Variable{}, err
	}
	kind, size, _, err := r.tag(r.file)
	if err != nil {
		return Variable{}, err
	}
	r.rest = io.LimitedReader{R: r.file, N: size}
	r.body.Reset(&r.rest)
	if r.compressed = kind == typeCompressed; r.compressed {
		inflated, err := zlib.NewReader(&r.rest)
		if err != nil {
			return Variable{}, damaged(err)
		}
		r.body.Reset(inflated)
		if kind, _, _, err = r.tag(r.body); err != nil {
			return Variable{}, damaged(err)
		}
	}
	if kind != typeMatrix {
		return Variable{}, errDamaged
	}
	v, err := r.describe()
	return v, damaged(err)
}

// describe reads an array's flags, dimensions and name.
func (r *Reader) describe() (v Variable, err error) {
	field, err := r.field()
	if err != nil {
		return v, err
	} else if len(field) < 4 {
		return v, errDamaged
	}
	flags := r.order.Uint32(field)
	class := flags & 0xff
	if class != classOpaque {
		if field, err = r.field(); err != nil {
			return v, err
		}
	}
	var shape []int
	for r.class, r.count = class, 1; class != classOpaque && len(field) >= 4; field = field[4:] {
		length := r.order.Uint32(field)
		if length > math.MaxInt32 {
			return v, errDamaged
		}
		shape, r.count = append(shape, int(length)), min(r.count*float64(length), math.MaxInt64)
	}
	if class >= classDouble && class <= classUint64 && flags&(flagLogical|flagComplex) == 0 {
		v.Shape = shape
	}
	r.shape, v.IsCell = v.Shape, class == classCell
	field, err = r.field()
	v.Name = string(bytes.TrimRight(field, "\x00"))
	return v, err
}

// Values appends the current variable's numbers to dst, first index fastest.
// The caller should first see that its Shape is of a size to be held.
func (r *Reader) Values(dst []float64) ([]float64, error) {
	kind, size, _, err := r.tag(r.body)
	if err != nil {
		return dst, damaged(err)
	}
	format, known := storage[kind]
	format.BigEndian = r.order == binary.BigEndian
	if !known || r.shape == nil || r.count*float64(format.Size) != float64(size) {
		return dst, errDamaged
	}
	if dst, err = format.Append(dst, r.body, int(r.count)); err != nil {
		return dst, damaged(err)
	}
	return dst, r.finish()
}

// finish sees that only padding follows a compressed variable, which makes zlib compare its checksum.
func (r *Reader) finish() error {
	if !r.compressed {
		return nil
	}
	if _, err := r.body.Discard(alignment); err == nil {
		return errDamaged
	} else if !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	return nil
}

const alignment = 8

// tag reads an element's type and size, and says how much padding follows its data.
func (r *Reader) tag(src *bufio.Reader) (kind uint32, size, padding int64, err error) {
	word, err := element.Take(src, 4)
	if err != nil {
		return 0, 0, 0, err
	}
	kind = r.order.Uint32(word)
	if size = int64(kind >> 16); size > 4 {
		return 0, 0, 0, errDamaged
	} else if size > 0 { // a small element shares eight bytes with its tag
		return kind & 0xffff, size, 4 - size, nil
	}
	if word, err = element.Take(src, 4); err != nil {
		return 0, 0, 0, err
	}
	size = int64(r.order.Uint32(word))
	return kind, size, -size & (alignment - 1), nil
}

// field returns the data of a short element, valid until the next read.
func (r *Reader) field() ([]byte, error) {
	_, size, padding, err := r.tag(r.body)
	if err != nil {
		return nil, err
	} else if size+padding > int64(r.body.Size()) {
		return nil, errDamaged
	}
	data, err := element.Take(r.body, int(size+padding))
	if err != nil {
		return nil, err
	}
	return data[:size], nil
}

// damaged names the format in an error from inflating.
func damaged(err error) error {
	if err == nil || errors.Is(err, errDamaged) {
		return err
	}
	return fmt.Errorf("%w: %w", errDamaged, err)
}
