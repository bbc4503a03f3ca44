package scanfile

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/npy"
)

func (r *Reader) readNPY(src *bufio.Reader, yield sink) error {
	a, err := npy.ReadHeader(src)
	if err != nil {
		return err
	}
	rows, cols, err := twoAxes(a.Shape)
	if err != nil {
		return err
	}
	if _, misfit := vectorRegions(cols, r.Atlas); misfit == nil && cols > connectome.MaxRegions && !a.Fortran && !r.isRegions(rows) {
		return r.streamNPY(a, rows, cols, src, yield)
	}
	if widest := lineLimits(r.Atlas).columns; r.Atlas != nil && max(rows, cols) > widest && widest < maxColumns && rows*cols <= MaxValues {
		return r.wrongSize("an array of " + formatShape(a.Shape))
	}
	if rows*cols > MaxValues {
		if a.Fortran {
			return fmt.Errorf("%w; save a table of vectors with np.ascontiguousarray", errValues)
		}
		return errValues
	}
	g := &r.grid
	*g = grid{rows: rows, cols: cols, values: g.values, fingerprint: findFingerprint(a.Text)}
	if g.values, err = a.Append(g.values[:0], src, rows*cols); err != nil {
		return err
	}
	if err := npy.ExpectEnd(src); err != nil {
		return err
	}
	if a.Fortran {
		g.rows, g.cols = g.cols, g.rows
		r.transpose()
	}
	return r.interpret(yield)
}

func (r *Reader) streamNPY(a npy.Header, rows, cols int, src *bufio.Reader, yield sink) (err error) {
	if rows > MaxScans {
		return errRows
	}
	fingerprint := findFingerprint(a.Text)
	for i := range rows {
		if r.grid.values, err = a.Append(r.grid.values[:0], src, cols); err == nil && i == rows-1 {
			err = npy.ExpectEnd(src)
		}
		if err != nil || !yield(r.vector(rowName("", i+1, rows > 1), r.grid.values, nil, fingerprint)) {
			break
		}
	}
	return err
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
