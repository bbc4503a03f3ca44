package scanfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/boldbox/boldbox/connectome"
)

const npyMagic = "\x93NUMPY"

// The header is parsed here because npyio sizes its buffers by what a file claims.
var (
	npyType      = regexp.MustCompile(`'descr':\s*'([<>|])(\w+)'`)
	npyFortran   = regexp.MustCompile(`'fortran_order':\s*True`)
	npyShape     = regexp.MustCompile(`'shape':\s*\(([\d\s,L]*)\)`)
	errNPYHeader = errors.New("the .npy header is damaged")
)

// npyTypes reads a little-endian element of each type.
var npyTypes = map[string]func([]byte) float64{
	"f2": func(b []byte) float64 { return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32()) },
	"f4": func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) },
	"f8": func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) },
	"i2": func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) },
	"i4": func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) },
	"i8": func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) },
	"u2": func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) },
	"u4": func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) },
}

// An npyArray is what an .npy header says of the data that follows it.
type npyArray struct {
	rows, cols         int
	size               int
	element            func([]byte) float64
	bigEndian, fortran bool
	fingerprint        string
}

func (r *Reader) readNPY(src *bufio.Reader, yield sink) error {
	a, err := readNPYHeader(src)
	if err != nil {
		return err
	}
	if _, misfit := vectorRegions(a.cols, r.Atlas); misfit == nil && a.cols > connectome.MaxRegions && !a.fortran && !r.isRegions(a.rows) {
		return r.streamNPY(a, src, yield)
	}
	if a.rows*a.cols > MaxValues {
		if a.fortran {
			return fmt.Errorf("%w; save a table of vectors with np.ascontiguousarray", errValues)
		}
		return errValues
	}
	g := &r.grid
	*g = grid{rows: a.rows, cols: a.cols, values: g.values, fingerprint: a.fingerprint}
	if g.values, err = a.read(g.values[:0], src, a.rows*a.cols); err != nil {
		return err
	}
	if err := expectEnd(src); err != nil {
		return err
	}
	if a.fortran {
		g.rows, g.cols = g.cols, g.rows
		r.transpose()
	}
	return r.interpret(yield)
}

func (r *Reader) streamNPY(a npyArray, src *bufio.Reader, yield sink) (err error) {
	if a.rows > MaxScans {
		return errRows
	}
	for i := range a.rows {
		if r.grid.values, err = a.read(r.grid.values[:0], src, a.cols); err == nil && i == a.rows-1 {
			err = expectEnd(src)
		}
		if err != nil || !yield(r.vector(rowName("", i+1, a.rows > 1), r.grid.values, nil, a.fingerprint)) {
			break
		}
	}
	return err
}

// expectEnd reads to the end, which is also where gzip checks its sum.
func expectEnd(src *bufio.Reader) error {
	_, err := src.ReadByte()
	if err == nil {
		return errors.New("more data follows the array")
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func readNPYHeader(src *bufio.Reader) (a npyArray, err error) {
	start, err := take(src, len(npyMagic)+4)
	if err != nil {
		return a, err
	}
	version, length := start[len(npyMagic)], int(binary.LittleEndian.Uint16(start[len(npyMagic)+2:]))
	if version > 1 { // the length has two more bytes, which only a record type needs
		if high, err := take(src, 2); err != nil || version > 3 || high[0]|high[1] != 0 {
			return a, errNPYHeader
		}
	}
	header, err := take(src, length)
	if err != nil {
		return a, err
	}
	kind, shape := npyType.FindSubmatch(header), npyShape.FindSubmatch(header)
	if shape == nil {
		return a, errNPYHeader
	}
	if kind == nil || npyTypes[string(kind[2])] == nil {
		return a, errors.New("the array is not of real numbers: save it with astype(float)")
	}
	a = npyArray{
		size: int(kind[2][1] - '0'), element: npyTypes[string(kind[2])],
		bigEndian: kind[1][0] == '>', fortran: npyFortran.Match(header), fingerprint: findFingerprint(header),
	}
	a.rows, a.cols, err = twoAxes(string(shape[1]))
	return a, err
}

// twoAxes reads a shape, leaving out the axes of length one.
func twoAxes(shape string) (rows, cols int, err error) {
	axes := []int{1, 1}
	for axis := range strings.FieldsFuncSeq(shape, func(c rune) bool { return c < '0' || c > '9' }) {
		switch length, err := strconv.ParseInt(axis, 10, 32); {
		case err != nil:
			return 0, 0, errValues
		case length == 0:
			return 0, 0, errNoNumbers
		case length > 1:
			axes = append(axes, int(length))
		}
	}
	if len(axes) > 4 {
		return 0, 0, fmt.Errorf("an array of shape (%.60s), where one or two axes are expected", shape)
	}
	return axes[len(axes)-2], axes[len(axes)-1], nil
}

// read appends n elements. Memory is taken as data arrives, whatever the header claims.
func (a *npyArray) read(dst []float64, src *bufio.Reader, n int) ([]float64, error) {
	for n > 0 {
		count := min(n, src.Size()/a.size)
		data, err := take(src, count*a.size)
		if err != nil {
			return dst, err
		}
		for element := range slices.Chunk(data, a.size) {
			if a.bigEndian {
				slices.Reverse(element)
			}
			dst = append(dst, a.element(element))
		}
		n -= count
	}
	return dst, nil
}

// take returns the next n bytes, valid until src is read again.
func take(src *bufio.Reader, n int) ([]byte, error) {
	data, err := src.Peek(n)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	_, _ = src.Discard(len(data)) // buffered, so it cannot fail
	return data, err
}
