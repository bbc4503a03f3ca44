package matfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/boldbox/boldbox/internal/element"
)

// Limits on a cell array, and on each text in it.
const (
	MaxCells     = 1 << 14
	maxTextBytes = 1 << 10
)

var errCells = errors.New("a MATLAB cell array holds other things than expected")

// Strings returns the current variable's text, or that of each of its cells.
func (r *Reader) Strings() (texts []string, err error) {
	read := func(cell *Reader) error {
		text, err := cell.text()
		texts = append(texts, text)
		return err
	}
	if r.class == classChar {
		err = read(r)
	} else {
		err = r.eachCell(read)
	}
	return texts, err
}

// FirstColumns returns the first column of each array in the current cell
// array. All the arrays together may hold at most limit numbers.
func (r *Reader) FirstColumns(limit int) (columns [][]float64, err error) {
	left := float64(limit)
	err = r.eachCell(func(cell *Reader) error {
		if columns = append(columns, nil); cell.count == 0 {
			return nil
		}
		if cell.shape == nil {
			return errCells
		}
		if left -= cell.count; left < 0 {
			return fmt.Errorf("more values than the limit of %d in one cell array", limit)
		}
		values, err := cell.Values(nil)
		if err == nil {
			columns[len(columns)-1] = values[:cell.shape[0]]
		}
		return err
	})
	return columns, err
}

// eachCell gives visit a Reader whose current variable is the cell.
func (r *Reader) eachCell(visit func(cell *Reader) error) error {
	if r.class != classCell {
		return errCells
	}
	if r.count > MaxCells {
		return fmt.Errorf("more cells than the limit of %d in one array", MaxCells)
	}
	body := bufio.NewReader(nil)
	for range int(r.count) {
		kind, size, _, err := r.tag(r.body)
		if err != nil {
			return damaged(err)
		} else if kind != typeMatrix {
			return errDamaged
		}
		rest := &io.LimitedReader{R: r.body, N: size}
		body.Reset(rest)
		cell := &Reader{order: r.order, body: body}
		if size > 0 { // an empty cell may be only its tag
			if _, err := cell.describe(); err != nil {
				return damaged(err)
			}
		}
		if err := visit(cell); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, rest); err != nil {
			return damaged(err)
		}
	}
	return r.finish()
}

func (r *Reader) text() (string, error) {
	const typeUint16, typeUTF16 = 4, 17
	if r.count == 0 {
		return "", nil
	} else if r.class != classChar {
		return "", errCells
	}
	kind, size, _, err := r.tag(r.body)
	if err != nil {
		return "", damaged(err)
	}
	data, err := element.Take(r.body, int(min(size, maxTextBytes)))
	if err != nil || kind != typeUint16 && kind != typeUTF16 {
		return strings.ToValidUTF8(string(data), "?"), damaged(err)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = r.order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units)), nil
}
