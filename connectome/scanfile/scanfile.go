// Package scanfile reads scans from the files that people bring.
//
// Call Find for the likely scans in a folder, Reader.Read for the scans in a
// file, and WriteVector to save a feature vector. What a file holds is decided
// from its contents, and a file that could mean two things is refused.
//
// Reading has two stages. A container (text.go, npy.go, cifti.go and others) yields a
// grid of numbers with any names along its edges. Then grid.go decides what the grid
// is and fits it to the atlas. An image (image.go) is always a series.
package scanfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/klauspost/compress/gzip"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/internal/matfile"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/npy"
)

// A Reader reads one file at a time. It reuses its buffers, so a scan is valid
// only until the next.
type Reader struct {
	// Atlas, if set, is what each scan is turned and ordered to fit. A scan that
	// does not fit is refused. Otherwise scans come as they are stored.
	Atlas *connectome.Atlas
	// Image, if set, sees a 4D image before its voxels are read. It may refuse
	// the image, or read it and return its scan. Otherwise it is taken to be in MNI space.
	Image func(*nifti.Reader) (*connectome.Scan, error)

	file, unpacked, member *bufio.Reader
	unzipped               limited
	text                   textFile
	grid                   grid
	spare                  []float64
	scan                   connectome.Scan
}

// A sink takes each scan of a file, or the cause of its refusal, and says whether to go on.
type sink = func(*connectome.Scan, error) bool

// A container reads one file format into a sink. Its error ends the file.
type container func(r *Reader, src *bufio.Reader, yield sink) error

// Read yields the scans in a file: one, or a table's rows. A row that is refused
// comes as a scan with only its Name, beside the error, and the other rows
// follow. An error with a nil scan ends the file.
//
// Errors do not name the file.
func (r *Reader) Read(src io.Reader) iter.Seq2[*connectome.Scan, error] {
	return func(yield sink) {
		contents, err := r.open(src)
		if err == nil {
			err = containerOf(contents)(r, contents, yield)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// open returns a file's contents, unpacked and held to the limits.
func (r *Reader) open(src io.Reader) (*bufio.Reader, error) {
	if err := checkFileSize(src); err != nil {
		return nil, err
	}
	r.file = rebuffer(r.file, &limited{src, MaxFileBytes, errFileSize})
	magic, err := r.file.Peek(2)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(magic) == 0:
		return nil, errors.New("the file is empty")
	case string(magic) != "\x1f\x8b":
		return r.file, nil
	}
	unzipped, err := gzip.NewReader(r.file)
	if err != nil {
		return nil, err
	}
	r.unzipped = limited{unzipped, MaxUnpackedBytes, errUnpackedSize}
	r.unpacked = rebuffer(r.unpacked, &r.unzipped)
	return r.unpacked, nil
}

func rebuffer(buffer *bufio.Reader, src io.Reader) *bufio.Reader {
	if buffer == nil {
		return bufio.NewReaderSize(src, 64<<10)
	}
	buffer.Reset(src)
	return buffer
}

func containerOf(src *bufio.Reader) container {
	start, _ := src.Peek(1024) // a failure to read repeats for the container
	foreign := foreignFormat(start)
	switch {
	case bytes.HasPrefix(start, []byte(npy.Magic)):
		return (*Reader).readNPY
	case foreign != nil:
		return func(*Reader, *bufio.Reader, sink) error { return foreign }
	case netccStart.Match(start):
		return (*Reader).readNetCC
	case nifti.IsCIFTI(start):
		return (*Reader).readCIFTI
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return (*Reader).readNPZ
	case nifti.Detect(start):
		return (*Reader).readImage
	case matfile.Detect(start):
		return (*Reader).readMAT
	}
	return (*Reader).readText
}
