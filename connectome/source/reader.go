package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"sync"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/parallel"
)

// ErrIncomplete means that reading failed partway, as when a stick is pulled.
// Nothing that came from the run should then be used.
var ErrIncomplete = errors.New("could not be read to its end")

// Scans are the scans of one run, or the causes of their refusal: at least one
// of either. A scan is valid until the next, and is nil if the whole file
// cannot be read. No cause names the file.
type Scans = iter.Seq2[*connectome.Scan, error]

// A Reader reads one run at a time, and keeps its buffers between them.
type Reader struct {
	// Atlas, if set, is what each scan is fitted to, or refused by.
	Atlas *connectome.Atlas
	// Strategy names the way to denoise a run that needs it. Any name but one of
	// [Strategies] stands for the default, so a pack's record can be given as it is.
	Strategy string
	// Checksum, if set, is given the bytes of the run's file.
	Checksum *Checksum
	// Progress, if set, is told which stage a raw run has reached, and the share of it that is done.
	Progress func(run Run, stage string, share float64)

	folder lastFolder
	files  scanfile.Reader
	// partial is set while reading a part of a visit, which may be short.
	partial bool
}

// Scans opens a run and reads it. It denoises what needs it, fills in each scan's
// history, and refuses a run that moved too much or is too short. Reading stops when ctx ends.
func (r *Reader) Scans(ctx context.Context, run Run) Scans {
	return func(yield func(*connectome.Scan, error) bool) {
		if len(run.More) > 0 {
			yield(r.pooled(ctx, run))
			return
		}
		if run.series != nil {
			yield(r.readExport(ctx, run))
			return
		}
		file, err := open(ctx, run)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		isImage, isRaw := false, false
		r.files.Atlas, r.files.Image = r.Atlas, func(image *nifti.Reader) (*connectome.Scan, error) {
			if isImage, isRaw = true, r.Atlas.Tissue != nil && run.isRaw(&image.Header, r.Atlas); isRaw {
				return r.readRawImage(ctx, run, image)
			}
			return nil, run.checkSpace(&image.Header, r.Atlas)
		}
		src := &watchedFile{ctx: ctx, file: file, checksum: r.Checksum}
		if r.Checksum != nil {
			r.Checksum.restart(src.rereader(run))
		}
		found, readable := false, false
		for scan, err := range r.files.Read(src) {
			if src.failure != nil {
				break // what came before a failure may well parse, as a shorter scan
			}
			found, readable = true, readable || err == nil
			if err == nil && scan.Kind != connectome.Vector && !isRaw {
				err = r.prepare(run, scan, isImage)
			}
			if !yield(scan, err) {
				return
			}
		}
		if src.finish(readable); src.failure != nil {
			yield(nil, fmt.Errorf("%w: %s", ErrIncomplete, Cause(src.failure)))
		} else if !found {
			yield(nil, errors.New("holds no scan"))
		}
	}
}

// First reads a run only as far as its first sound scan. If there is none, it returns the first refusal.
func (r *Reader) First(ctx context.Context, run Run) (scan *connectome.Scan, err error) {
	for next, refusal := range r.Scans(ctx, run) {
		if refusal == nil {
			return next, nil
		} else if err == nil {
			scan, err = next, refusal
		}
	}
	return scan, err
}

func open(ctx context.Context, run Run) (io.ReadCloser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := run.Open()
	if err != nil {
		return nil, errors.New("cannot be opened: " + Cause(err))
	}
	return file, nil
}

// ReadAll reads the runs on all cores, as a [Reader] with that atlas and strategy does. Calls of use that overlap have different
// workers, as in [parallel.For]. progress, if set, is called after each run, by
// one goroutine at a time.
func ReadAll(ctx context.Context, runs []Run, atlas *connectome.Atlas, strategy string, progress func(done, total int), use func(worker, run int, scans Scans)) {
	readers := make([]Reader, parallel.Workers())
	var counting sync.Mutex
	done := 0
	parallel.For(len(runs), func(worker, i int) {
		if ctx.Err() != nil {
			return
		}
		readers[worker].Atlas, readers[worker].Strategy = atlas, strategy
		use(worker, i, readers[worker].Scans(ctx, runs[i]))
		counting.Lock()
		defer counting.Unlock()
		if done++; progress != nil {
			progress(done, len(runs))
		}
	})
}

// A watchedFile feeds the checksum as it is read, and remembers a failure.
type watchedFile struct {
	ctx      context.Context
	file     io.Reader
	checksum *Checksum
	failure  error
}

func (w *watchedFile) Read(p []byte) (int, error) {
	if w.failure == nil {
		w.failure = w.ctx.Err()
	}
	if w.failure != nil {
		return 0, w.failure
	}
	n, err := w.file.Read(p)
	if w.checksum != nil {
		_, _ = w.checksum.Write(p[:n])
	}
	if !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

// Stat lets a file that is too large be refused unread.
func (w *watchedFile) Stat() (fs.FileInfo, error) {
	if file, ok := w.file.(fs.File); ok {
		return file.Stat()
	}
	return nil, errors.ErrUnsupported
}

// rereader returns the file's size, and a way to read it again if it is an ordinary file.
func (w *watchedFile) rereader(run Run) (size int64, reread func(io.Writer) error) {
	info, err := w.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, nil
	}
	return info.Size(), func(dst io.Writer) error {
		file, err := run.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		var src io.Reader = file
		if at, ok := file.(io.ReaderAt); ok { // on macOS, every opening of /dev/stdin shares one position
			src = io.NewSectionReader(at, 0, info.Size()+1)
		}
		_, err = io.Copy(dst, src)
		return err
	}
}

// refusedTail is how much more of an unreadable file is read just for its
// checksum, so that refusing a huge one stays quick.
const refusedTail = 16 << 20

// finish reads the rest of the file, if its checksum is wanted.
func (w *watchedFile) finish(readable bool) {
	for more := w.checksum != nil; more; {
		_, err := io.CopyN(io.Discard, w, refusedTail)
		if errors.Is(err, io.EOF) {
			w.checksum.finish()
		}
		more = err == nil && readable
	}
}
