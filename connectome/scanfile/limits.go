package scanfile

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/delimited"
)

// The limits on input. A table of vectors is streamed, so MaxValues applies to each row.
const (
	MaxFileBytes     = 4 << 30
	MaxUnpackedBytes = 4 << 30
	MaxTimePoints    = 20_000
	MaxValues        = 1 << 23   // in one scan
	MaxScans         = 100_000   // files in a folder tree, or rows in a table
	MaxEntries       = 1_000_000 // files and folders searched
	MaxDepth         = 32        // of folders

	maxColumns      = 1 << 21
	maxArrays       = 1024      // in an .npz or MATLAB file
	maxArchiveBytes = 256 << 20 // of an .npz file
)

var (
	errFileSize     = fmt.Errorf("the file is larger than the limit of %d GiB", MaxFileBytes>>30)
	errUnpackedSize = fmt.Errorf("the file unpacks to more than the limit of %d GiB", MaxUnpackedBytes>>30)
	errValues       = fmt.Errorf("more values than the limit of %d in one scan", MaxValues)
	errArrays       = fmt.Errorf("more arrays than the limit of %d in one file", maxArrays)
	errArchiveSize  = fmt.Errorf("the .npz file is larger than the limit of %d MiB: save the array alone, as .npy", maxArchiveBytes>>20)
	errRows         = fmt.Errorf("more rows than the limit of %d in one table", MaxScans)
)

type lineLimit struct{ columns, bytes int }

// leastLine holds a row of the longest series.
var leastLine = lineLimit{1 << 17, 2 << 20}

// lineLimits leaves room for an atlas's vector and for a header that names both
// regions of each edge. A wider row would only take memory before it is refused.
func lineLimits(atlas *connectome.Atlas) lineLimit {
	if atlas == nil {
		return lineLimit{maxColumns, delimited.MaxLineBytes}
	}
	const bytesPerColumn, mebibyte = 128, 1 << 20
	widest := connectome.Edges(len(atlas.Regions)+1) + maxLabelling
	bytes := (widest*bytesPerColumn + mebibyte - 1) / mebibyte * mebibyte
	return lineLimit{min(max(widest, leastLine.columns), maxColumns), min(max(bytes, leastLine.bytes), delimited.MaxLineBytes)}
}

func (t *textFile) errColumns() error {
	return fmt.Errorf("more columns than the limit of %d", t.maxColumns)
}

// checkFileSize refuses a file that is known to be too large without reading it.
func checkFileSize(src io.Reader) error {
	if file, ok := src.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
			return errFileSize
		}
	}
	return nil
}

func checkSize(regions, timePoints int) error {
	if regions > connectome.MaxRegions {
		return fmt.Errorf("%d regions, and the limit is %d", regions, connectome.MaxRegions)
	}
	if timePoints > MaxTimePoints {
		return fmt.Errorf("%d time points, and the limit is %d", timePoints, MaxTimePoints)
	}
	return nil
}

// limited fails with its cause once more than left bytes have been read.
type limited struct {
	src   io.Reader
	left  int64
	cause error
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.src.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.cause
	}
	if err != nil {
		l.src = failed{err} // bufio reports an error once, perhaps only to a Peek
	}
	return n, err
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }
