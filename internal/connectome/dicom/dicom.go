// Package dicom sorts a scanner's files into series, and reads a series as
// volumes. Call [Scan], and then [Series.Open].
//
// It reads one file a slice, mosaics and enhanced multi-frame files, whatever
// their names and order. What is missing or contradictory is refused, never guessed.
// No patient's name or birth date is ever read.
package dicom

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
)

// Limits on input.
const (
	MaxSlices      = 1 << 20   // in all the files that are sorted together, at about 80 bytes each
	MaxHeaderBytes = 256 << 20 // of one file
	MaxSide        = 4096      // pixels
	maxValueBytes  = 4 << 20
	maxTextBytes   = 128
	maxDepth       = 16
)

var errSlices = fmt.Errorf("more slices than the limit of %d", MaxSlices)

// A Series is the files of one acquisition.
type Series struct {
	// Patient is the patient's id, Study the visit's UID, and Date its YYYYMMDD.
	Patient, Study, Date string
	Number               int
	// Description is the series' or, without one, the protocol's.
	Description string
	// Files are named from the top of the file system, in order of name.
	Files []string

	fsys   fs.FS
	first  header
	tiling tiling
	slices []slice
	err    error // why it cannot be read
}

// A slice is all that is kept of each.
type slice struct {
	position                  [3]float32
	slope, zero, echoTime     float32
	time                      float64
	offset                    int64 // of its first pixel
	file                      int32
	instance, temporal, stack int32
}

// A parsed file waits to be added to its series.
type parsed struct {
	header
	frames []frame
	tiling tiling
	err    error
}

// Scan reads the files' headers on all cores, and returns their series in order
// of patient, visit and number. A file that cannot be put in any series is
// returned as a series of its own, which cannot be opened.
func Scan(ctx context.Context, fsys fs.FS, files []string) ([]*Series, error) {
	scanners := make([]scanner, parallel.Workers())
	for i := range scanners {
		scanners[i].src = bufio.NewReaderSize(nil, 16<<10)
	}
	type key struct {
		patient, study, series, failure string
		number                          int
	}
	var all []*Series
	series, seen, seed, total := map[key]*Series{}, map[uint64]bool{}, maphash.MakeSeed(), 0
	batch := make([]parsed, 64)
	for names := range slices.Chunk(files, len(batch)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		parallel.For(len(names), func(worker, i int) { batch[i].read(&scanners[worker], fsys, names[i]) })
		for i, name := range names {
			p := &batch[i]
			// Exports often hold a file twice. Some anonymisers give every file one UID, so more must match.
			identity := maphash.Comparable(seed, [...]any{p.series, p.instance, p.instanceNumber, p.temporal, fmt.Sprint(p.position, p.echoTime, p.phase)})
			if errors.Is(p.err, errNoImage) && p.rows == 0 || p.err == nil && p.instance != "" && seen[identity] {
				continue
			}
			seen[identity] = p.err == nil
			k := key{patient: p.patient, study: p.study, series: p.series, number: p.seriesNumber}
			if p.series == "" && p.err != nil {
				k = key{failure: p.err.Error()}
			}
			if series[k] == nil {
				series[k] = newSeries(fsys, p)
				all = append(all, series[k])
			}
			if total += series[k].add(name, p); total > MaxSlices {
				return nil, errSlices
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *Series) int {
		return cmp.Or(cmp.Compare(a.Patient, b.Patient), cmp.Compare(a.Date, b.Date), cmp.Compare(a.Study, b.Study), a.Number-b.Number)
	})
	return all, nil
}

func (p *parsed) read(s *scanner, fsys fs.FS, name string) {
	file, err := fsys.Open(name)
	if err != nil {
		*p = parsed{err: fmt.Errorf("it cannot be opened: %w", cmp.Or(errors.Unwrap(err), err))}
		return
	}
	defer file.Close()
	s.src.Reset(file)
	if p.frames, p.err = nil, s.readHeader(&p.header); p.err == nil {
		p.frames, p.tiling, p.err = p.slicesOf()
	}
}

func newSeries(fsys fs.FS, p *parsed) *Series {
	s := &Series{
		Patient: p.patient, Study: p.study, Date: p.date, Number: p.seriesNumber, Description: cmp.Or(p.description, p.protocol),
		fsys: fsys, first: p.header, tiling: p.tiling,
	}
	s.first.geProtocol = slices.Clone(p.geProtocol)
	if s.first.frames, s.first.siemensImage, s.first.siemensSeries = nil, nil, nil; len(p.frames) > 0 {
		s.first.frame = p.frames[0]
	}
	return s
}

// add returns the number of slices that it kept. Only those of echo-planar series are, since no others are read.
func (s *Series) add(name string, p *parsed) int {
	s.Files, s.first.diffusion = append(s.Files, name), s.first.diffusion || p.diffusion
	if s.err = cmp.Or(s.err, p.checkPixels(len(p.frames))); s.err == nil && (p.layout != s.first.layout || p.tiling != s.tiling) {
		s.err = errors.New("its images differ in size or in form")
	}
	if s.err != nil || !s.first.echoPlanar() {
		return 0
	}
	before, size := len(s.slices), int64(p.bits/8)
	for i, f := range p.frames {
		if f.phase {
			continue
		}
		if s.err = cmp.Or(s.err, f.checkOrientation(&s.first.frame, p.edgeLetters)); s.err != nil {
			break
		}
		first := int64(i) * int64(p.rows*p.columns)
		if t := p.tiling; t.across > 0 {
			first = int64(i/t.across*t.height*p.columns + i%t.across*t.width)
		}
		s.slices = append(s.slices, slice{
			position: [3]float32{float32(f.position[0]), float32(f.position[1]), float32(f.position[2])},
			slope:    float32(f.slope), zero: float32(f.zero), echoTime: float32(f.echoTime), time: f.time, offset: p.pixelOffset + first*size,
			file: int32(len(s.Files) - 1), instance: int32(p.instanceNumber), temporal: int32(f.temporal), stack: int32(f.stack),
		})
	}
	return len(s.slices) - before
}

func (p *parsed) checkPixels(frames int) error {
	if p.err != nil {
		return p.err
	}
	if p.tiling.across > 0 {
		frames = 1
	}
	switch {
	case compressionError(p.syntax) != nil:
		return compressionError(p.syntax)
	case p.samples > 1 || p.bits != 8 && p.bits != 16 || p.storedBits > p.bits:
		return errors.New("its images are not of 8 or 16 bits of grey")
	case min(p.tiling.width, p.tiling.height) < 2 || max(p.rows, p.columns) > MaxSide:
		return fmt.Errorf("its images have %d by %d pixels, and the limit is %d each way", p.columns, p.rows, MaxSide)
	case int64(p.pixelBytes) < int64(frames)*int64(p.rows*p.columns*p.bits/8) || p.pixelBytes == unknownLength:
		return errors.New("a file has fewer pixels than its header says")
	}
	return nil
}

// Stat describes one of the series' files.
func (s *Series) Stat(file string) (fs.FileInfo, error) { return fs.Stat(s.fsys, file) }
