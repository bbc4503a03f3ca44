package dicom

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A Reader reads a run's volumes in turn. Close it afterwards.
type Reader struct {
	*Run
	// Pixels, if set, is given each slice's stored values, so that it can hash them.
	Pixels io.Writer

	series *Series
	done   int
	file   fs.File
	index  int32 // of file
	// window holds the file's bytes from start on. It is a whole mosaic, or one slice.
	window []byte
	start  int64
	tile   []byte // one slice of a mosaic, with its rows together
}

// Open puts a series in order. An error is a refusal, worded for a clinician.
func (s *Series) Open() (*Reader, error) {
	run, err := s.arrange()
	if err != nil {
		return nil, err
	}
	return &Reader{Run: run, series: s}, nil
}

// Next fills dst with the next volume, x fastest. After the last it returns io.EOF.
func (r *Reader) Next(dst []float32) error {
	if r.done == r.Volumes {
		return io.EOF
	}
	l, t := r.series.first.layout, r.series.tiling
	size := l.bits / 8
	for z, place := range r.order {
		s := place[r.done]
		pixels, err := r.bytes(s, ((t.height-1)*l.columns+t.width)*size)
		if err != nil {
			return fmt.Errorf("volume %d: %w", r.done+1, err)
		}
		if t.across > 0 {
			r.tile = r.tile[:0]
			for y := range t.height {
				r.tile = append(r.tile, pixels[y*l.columns*size:][:t.width*size]...)
			}
			pixels = r.tile
		}
		if l.decode(dst[z*t.height*t.width:][:t.height*t.width], pixels, s.slope, s.zero); r.Pixels != nil {
			_, _ = r.Pixels.Write(pixels) // a hash never fails
		}
	}
	r.done++
	return nil
}

func (l layout) decode(dst []float32, src []byte, slope, zero float32) {
	switch {
	case l.bits == 16: // the bits above those that are stored may hold an overlay
		kernel.FromPixels(dst, src, cmp.Or(l.storedBits, l.bits), l.signed, slope, zero)
	case l.signed:
		for i := range dst {
			dst[i] = float32(int8(src[i]))*slope + zero
		}
	default:
		for i := range dst {
			dst[i] = float32(src[i])*slope + zero
		}
	}
}

func (r *Reader) bytes(s slice, length int) (_ []byte, err error) {
	if r.file == nil || r.index != s.file {
		r.Close()
		if r.file, err = r.series.fsys.Open(r.series.Files[s.file]); err != nil {
			return nil, cmp.Or(errors.Unwrap(err), err)
		}
		r.index, r.window = s.file, r.window[:0]
	}
	if at := s.offset - r.start; at >= 0 && at+int64(length) <= int64(len(r.window)) {
		return r.window[at:][:length], nil
	}
	file, ok := r.file.(io.ReaderAt)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	// A mosaic is read in one go, whichever of its tiles comes first.
	l, reach := r.series.first.layout, int64(0)
	if r.series.tiling.across > 0 {
		reach = int64(l.rows * l.columns * l.bits / 8)
	}
	if r.start = s.offset; s.stack > 1 {
		r.start = max(s.offset-reach, 0)
	}
	r.window = slices.Grow(r.window[:0], int(s.offset-r.start+reach)+length)
	n, err := file.ReadAt(r.window[:int(s.offset-r.start+reach)+length], r.start)
	if r.window = r.window[:n]; int64(n) >= s.offset-r.start+int64(length) {
		return r.window[s.offset-r.start:][:length], nil
	} else if errors.Is(err, io.EOF) {
		return nil, errors.New("a file is cut short")
	}
	return nil, cmp.Or(errors.Unwrap(err), err)
}

// Close closes the file that is open.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
