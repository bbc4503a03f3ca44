package scanfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/element"
)

const npyMagic = "\x93NUMPY"

// The header is parsed here because npyio sizes its buffers by what a file claims.
var (
	npyType      = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	npyFortran   = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape     = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	errNPYHeader = errors.New("the .npy header is damaged")
	errNotReal   = errors.New("the array is not of real numbers: save it with astype(float)")
)

var npyTypes = map[string]element.Format{
	"f2": element.Float16, "f4": element.Float32, "f8": element.Float64,
	"i1": element.Int8, "i2": element.Int16, "i4": element.Int32, "i8": element.Int64,
	"u1": element.Uint8, "u2": element.Uint16, "u4": element.Uint32, "u8": element.Uint64,
}

// An npyArray is what an .npy header says of the data that follows it.
type npyArray struct {
	element.Format
	shape       []int
	rows, cols  int // of the shape, once it is known to have two axes
	fortran     bool
	fingerprint string
}

func (r *Reader) readNPY(src *bufio.Reader, yield sink) error {
	a, err := readNPYHeader(src)
	if err != nil {
		return err
	}
	if a.rows, a.cols, err = twoAxes(a.shape); err != nil {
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
	if g.values, err = a.Append(g.values[:0], src, a.rows*a.cols); err != nil {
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
		if r.grid.values, err = a.Append(r.grid.values[:0], src, a.cols); err == nil && i == a.rows-1 {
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
	start, err := element.Take(src, len(npyMagic)+4)
	if err != nil {
		return a, err
	}
	version, length := start[len(npyMagic)], int(binary.LittleEndian.Uint16(start[len(npyMagic)+2:]))
	if version > 1 { // the length has two more bytes, which only a record type needs
		if high, err := element.Take(src, 2); err != nil || version > 3 || high[0]|high[1] != 0 {
			return a, errNPYHeader
		}
	}
	header, err := element.Take(src, length)
	if err != nil {
		return a, err
	}
	kind, fortran, shape := npyType.FindSubmatch(header), npyFortran.FindSubmatch(header), npyShape.FindSubmatch(header)
	if fortran == nil || shape == nil {
		return a, errNPYHeader
	}
	if kind == nil || npyTypes[string(kind[2])].Size == 0 {
		return a, errNotReal
	}
	a = npyArray{Format: npyTypes[string(kind[2])], shape: []int{}, fortran: string(fortran[1]) == "True", fingerprint: findFingerprint(header)}
	a.BigEndian = string(kind[1]) == ">"
	for axis := range strings.FieldsFuncSeq(string(shape[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		length, err := strconv.ParseInt(axis, 10, 32)
		if err != nil {
			return a, errValues
		}
		a.shape = append(a.shape, int(length))
	}
	return a, nil
}

// twoAxes leaves out the axes of length one.
func twoAxes(shape []int) (rows, cols int, err error) {
	axes := []int{1, 1}
	for _, length := range shape {
		if length == 0 {
			return 0, 0, errNoNumbers
		} else if length > 1 {
			axes = append(axes, length)
		}
	}
	if len(axes) > 4 {
		return 0, 0, fmt.Errorf("an array of %.60s, where one or two axes are expected", formatShape(shape))
	}
	return axes[len(axes)-2], axes[len(axes)-1], nil
}

func formatShape(shape []int) string {
	if len(shape) == 0 {
		return "1"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", " by ")
}
