// Package nifti reads single-file NIfTI-1 and NIfTI-2 images, gzipped or not,
// one volume at a time. Call [NewReader], then [Reader.Next] until io.EOF,
// or [Reader.RegionMeans] for a scan's time series.
package nifti

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/boldbox/boldbox/internal/element"
	"github.com/boldbox/boldbox/kernel"
)

const bufferBytes = 1 << 16

// A Reader streams an image. It holds at most one volume in memory.
type Reader struct {
	Header
	src              *bufio.Reader
	format           element.Format
	slope, intercept float64
	plainFloats      bool // little-endian float32 without scaling, as most pipelines write
	dataType         int16
	done             int
	values           []float64
}

// NewReader reads an image's header.
func NewReader(file io.Reader) (*Reader, error) {
	src := bufio.NewReaderSize(file, bufferBytes)
	if magic, _ := src.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(src)
		if err != nil {
			return nil, cutShort("the header", err)
		}
		src = bufio.NewReaderSize(unzipped, bufferBytes)
	}
	fields, order, err := readFields(src)
	if err != nil {
		return nil, err
	}
	r := &Reader{src: src, format: formats[fields.Datatype], dataType: fields.Datatype, slope: 1}
	r.format.BigEndian = order == binary.BigEndian
	if r.Header, err = fields.header(); err != nil {
		return nil, err
	}
	if r.format.Size == 0 {
		return nil, fmt.Errorf("NIfTI data type %d is not an integer, float32 or float64", fields.Datatype)
	}
	if size := int64(r.Voxels()) * int64(r.Volumes) * int64(r.format.Size); size > MaxBytes {
		return nil, fmt.Errorf("the image holds %d GiB, and the limit is %d GiB", size>>30, MaxBytes>>30)
	}
	if fields.Slope != 0 && finite(fields.Slope) {
		if !finite(fields.Intercept) {
			return nil, errors.New("the image's scaling is not finite")
		}
		r.slope, r.intercept = fields.Slope, fields.Intercept
	}
	r.plainFloats = fields.Datatype == typeFloat32 && !r.format.BigEndian && r.slope == 1 && r.intercept == 0
	if fields.Offset < 0 || fields.Offset > maxOffset {
		return nil, fmt.Errorf("the image's data does not begin within %d MiB", maxOffset>>20)
	}
	// The standard reads an offset that is too small as no extensions.
	const extensionFlag = 4
	if _, err := io.CopyN(io.Discard, src, max(fields.Offset-int64(fields.Length), extensionFlag)); err != nil {
		return nil, cutShort("the header", err)
	}
	return r, nil
}

// Next returns the next volume's scaled values, x fastest, which are valid
// until the next call. After the last volume it returns io.EOF.
func (r *Reader) Next() ([]float64, error) {
	if r.done == r.Volumes {
		return nil, io.EOF
	}
	var err error
	r.values, err = r.format.Append(r.values[:0], r.src, r.Voxels())
	if err := r.endVolume(err); err != nil {
		return nil, err
	}
	return r.scaled(r.values), nil
}

// Fill is Next for a caller with room for a volume. It is quickest on the 16-bit numbers that scanners make.
func (r *Reader) Fill(dst []float32) error {
	if r.done == r.Volumes {
		return io.EOF
	}
	pixels := (r.dataType == typeInt16 || r.dataType == typeUint16) && !r.format.BigEndian
	for part := range slices.Chunk(dst[:r.Voxels()], bufferBytes/r.format.Size) {
		data, err := element.Take(r.src, len(part)*r.format.Size)
		switch {
		case err != nil:
			return r.endVolume(err)
		case pixels:
			kernel.FromPixels(part, data, 16, r.dataType == typeInt16, float32(r.slope), float32(r.intercept))
		default:
			r.values = r.format.Decode(r.values[:0], data)
			kernel.ToSingles(part, r.scaled(r.values))
		}
	}
	return r.endVolume(nil)
}

// endVolume takes the outcome of reading a volume, and counts it.
func (r *Reader) endVolume(err error) error {
	if err != nil {
		return cutShort(fmt.Sprintf("volume %d of %d", r.done+1, r.Volumes), err)
	}
	if r.done++; r.done < r.Volumes {
		return nil
	}
	// Only reading to its end makes gzip compare the checksum.
	const padding = 1 << 20
	_, err = io.Copy(io.Discard, io.LimitReader(r.src, padding))
	return cutShort("the checksum", err)
}

// scaled applies the header's scaling in place.
func (r *Reader) scaled(values []float64) []float64 {
	if r.slope != 1 || r.intercept != 0 {
		for i, v := range values {
			values[i] = v*r.slope + r.intercept
		}
	}
	return values
}

// cutShort keeps an early end from passing for the io.EOF of a whole image.
func cutShort(where string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the image is cut short in %s: %w", where, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("reading %s: %w", where, err)
}
