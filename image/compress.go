package image

import (
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/ulikunitz/xz"

	"github.com/boldbox/boldbox/internal/parallel"
)

// An image is compressed in pieces of this size, each by itself. They share
// out over the cores, and the zeros that fill most of a card are packed once.
const pieceSize = 2 * mib

// A compression is a format that Raspberry Pi Imager unpacks by itself.
type compression struct {
	header    []byte
	pack      func(plain []byte) (piece, error)
	trailer   func(pieces []piece, size int64, checksum uint32) []byte
	newReader func(io.Reader) (io.Reader, error)
}

// A piece is a part of the disk, compressed.
type piece struct {
	packed []byte
	record []byte // its entry in the index, if the format has one
}

var compressions = map[string]compression{
	".gz": {gzipHeader, packGzip, gzipTrailer, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	".xz": {xzHeader, packXZ, xzTrailer, func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }},
}

// write compresses the first size bytes of a disk.
func (c compression) write(ctx context.Context, w io.Writer, disk sparseFile, size int64, progress func(done, total int)) error {
	zeros := make([]byte, pieceSize)
	blank, err := c.pack(zeros)
	if err != nil {
		return err
	}
	pieces := make([]piece, (size+pieceSize-1)/pieceSize)
	var filled []stretch
	var checksum uint32
	for i := range pieces {
		plain, at := zeros, int64(i)*pieceSize
		if disk.touched[at/pieceSize] || size-at < pieceSize {
			plain = make([]byte, min(pieceSize, size-at))
			if _, err := disk.ReadAt(plain, at); err != nil {
				return err
			}
			filled = append(filled, stretch{plain, &pieces[i]})
		}
		pieces[i], checksum = blank, crc32.Update(checksum, crc32.IEEETable, plain)
	}
	if err := c.packAll(ctx, filled, progress); err != nil {
		return err
	}
	file := [][]byte{c.header}
	for _, p := range pieces {
		file = append(file, p.packed)
	}
	_, err = w.Write(slices.Concat(append(file, c.trailer(pieces, size, checksum))...))
	return err
}

// A stretch is data that waits to become a piece.
type stretch struct {
	plain []byte
	piece *piece
}

func (c compression) packAll(ctx context.Context, stretches []stretch, progress func(done, total int)) error {
	var counting sync.Mutex
	done, errs := 0, make([]error, len(stretches))
	parallel.For(len(stretches), func(_, i int) {
		if errs[i] = ctx.Err(); errs[i] != nil {
			return
		}
		*stretches[i].piece, errs[i] = c.pack(stretches[i].plain)
		counting.Lock()
		defer counting.Unlock()
		if done++; progress != nil {
			progress(done, len(stretches))
		}
	})
	return cmp.Or(errs...)
}
