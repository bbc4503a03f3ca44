// Package nifti reads single-file NIfTI-1 and NIfTI-2 images, gzipped or not,
// one volume at a time. Call [NewReader], then [Reader.Next] until io.EOF.
package nifti

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// A Reader streams an image. It holds one volume in memory.
type Reader struct {
	Header
	src              io.Reader
	format           format
	bigEndian        bool
	slope, intercept float64
	done             int
	raw              []byte
	volume           []float64
}

// NewReader reads an image's header.
func NewReader(src io.Reader) (*Reader, error) {
	buffered := bufio.NewReaderSize(src, 1<<16)
	src = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if src, err = gzip.NewReader(buffered); err != nil {
			return nil, cutShort("the header", err)
		}
	}
	fields, order, err := readFields(src)
	if err != nil {
		return nil, err
	}
	r := &Reader{src: src, format: formats[fields.Datatype], bigEndian: order == binary.BigEndian, slope: 1}
	if r.Header, err = fields.header(); err != nil {
		return nil, err
	}
	if r.format.decode == nil {
		return nil, fmt.Errorf("NIfTI data type %d is not an integer, float32 or float64", fields.Datatype)
	}
	if size := int64(r.Voxels()) * int64(r.Volumes) * int64(r.format.bytes); size > MaxBytes {
		return nil, fmt.Errorf("the image holds %d GiB, and the limit is %d GiB", size>>30, MaxBytes>>30)
	}
	if fields.Slope != 0 && finite(fields.Slope) {
		if !finite(fields.Intercept) {
			return nil, errors.New("the image's scaling is not finite")
		}
		r.slope, r.intercept = fields.Slope, fields.Intercept
	}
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
	// Memory follows the data that arrives, not the size that the header claims.
	const chunk = 1 << 13
	r.volume = r.volume[:0]
	for len(r.volume) < r.Voxels() {
		start, n := len(r.volume), min(chunk, r.Voxels()-len(r.volume))
		r.volume = slices.Grow(r.volume, n)[:start+n]
		if err := r.read(r.volume[start:]); err != nil {
			return nil, cutShort(fmt.Sprintf("volume %d of %d", r.done+1, r.Volumes), err)
		}
	}
	if r.done++; r.done == r.Volumes {
		// Only reading to its end makes gzip compare the checksum.
		const padding = 1 << 20
		if _, err := io.Copy(io.Discard, io.LimitReader(r.src, padding)); err != nil {
			return nil, cutShort("the checksum", err)
		}
	}
	return r.volume, nil
}

func (r *Reader) read(dst []float64) error {
	size := len(dst) * r.format.bytes
	r.raw = slices.Grow(r.raw[:0], size)[:size]
	if _, err := io.ReadFull(r.src, r.raw); err != nil {
		return err
	}
	if r.bigEndian {
		for value := range slices.Chunk(r.raw, r.format.bytes) {
			slices.Reverse(value)
		}
	}
	r.format.decode(dst, r.raw)
	if r.slope != 1 || r.intercept != 0 {
		for i, v := range dst {
			dst[i] = v*r.slope + r.intercept
		}
	}
	return nil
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
