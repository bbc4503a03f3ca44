package scanfile

import (
	"bufio"
	"errors"
	"slices"

	"github.com/boldbox/boldbox/connectome/internal/cifti"
)

func (r *Reader) readCIFTI(src *bufio.Reader, yield sink) error {
	file, err := cifti.Read(src, r.grid.values, MaxValues)
	if err != nil {
		return err
	}
	rows, cols := file.Rows, file.Columns
	r.grid = grid{rows: rows.Length, cols: cols.Length, values: file.Values}
	if rows.Parcels != nil && cols.Parcels != nil {
		if !slices.Equal(rows.Parcels, cols.Parcels) {
			return errors.New("the CIFTI matrix has other parcels in its rows than in its columns")
		}
		return r.yieldMatrix(cols.Parcels, yield)
	}
	if cols.Parcels == nil {
		r.transpose()
		rows, cols = cols, rows
	}
	r.grid.colNames, r.grid.timeInRows = [][]string{cols.Parcels}, true
	r.dropUnusedRegions()
	if err := r.series(); err != nil {
		return err
	}
	r.scan.RepetitionTime = rows.Seconds
	yield(&r.scan, nil)
	return nil
}
