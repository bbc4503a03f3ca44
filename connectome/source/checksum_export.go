package source

import (
	"cmp"
	"io"
)

// copyPixels writes what a DICOM series' checksum is of.
func (r Run) copyPixels(dst io.Writer) error {
	series, err := r.series.Open()
	if err != nil {
		return err
	}
	defer series.Close()
	pixels := &firstFailure{dst: dst}
	series.Pixels = pixels
	voxels := make([]float32, series.Size[0]*series.Size[1]*series.Size[2])
	for range series.Volumes {
		if err := cmp.Or(series.Next(voxels), pixels.err); err != nil {
			return err
		}
	}
	return nil
}

// firstFailure keeps a writer's error, which the reader of a series ignores.
type firstFailure struct {
	dst io.Writer
	err error
}

func (f *firstFailure) Write(p []byte) (n int, _ error) {
	if f.err == nil {
		n, f.err = f.dst.Write(p)
	}
	return n, f.err
}
