// Package dicom sorts a scanner's files into series, and reads a series as
// volumes. Call [Scan], and then [Series.Open].
//
// It reads one file a slice, mosaics and enhanced multi-frame files, whatever
// their names and order. What is missing or contradictory is refused, never guessed.
// No patient's name or birth date is ever read.
package dicom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"iter"
	"math"
	"regexp"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
)

// Limits on input.
const (
	MaxSlices      = 1 << 20   // in one series
	MaxHeaderBytes = 256 << 20 // of one file
	MaxSide        = 4096      // pixels
	maxValueBytes  = 4 << 20
	maxTextBytes   = 128
	maxDepth       = 16
)

// keptSlices bounds the memory of a search, at 56 bytes each. The series beyond it have their headers read again when they are opened.
var keptSlices = 1 << 18

var (
	errSlices  = fmt.Errorf("more slices than the limit of %d", MaxSlices)
	errChanged = errors.New("its files changed while they were being read")
)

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
	slices []slice // all of them, or none
	// count is the number of slices, and repeats of those at the first one's place and echo.
	count, repeats int
	err            error // why it cannot be read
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
// of patient, visit and number. It passes over files that are not DICOM. One that
// cannot be put in any series is returned as a series of its own, which cannot be opened.
func Scan(ctx context.Context, fsys fs.FS, files []string) ([]*Series, error) {
	type key struct {
		patient, study, series, failure string
		number                          int
	}
	var all []*Series
	series, seen, seed, kept := map[key]*Series{}, map[uint64]bool{}, maphash.MakeSeed(), 0
	for name, p := range headers(fsys, files) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		identity := maphash.Comparable(seed, p.identity())
		if errors.Is(p.err, errNotDICOM) || errors.Is(p.err, errNoImage) && p.rows == 0 || p.err == nil && p.instance != "" && seen[identity] {
			continue
		}
		seen[identity] = p.err == nil
		k := key{patient: p.patient, study: p.study, series: p.series, number: p.seriesNumber}
		if p.series == "" && p.err != nil {
			k = key{failure: p.err.Error()}
		}
		s := series[k]
		if s == nil {
			s = newSeries(fsys, p)
			series[k], all = s, append(all, s)
		}
		kept -= len(s.slices)
		if s.add(name, p); kept+s.count > keptSlices || len(s.slices) < s.count {
			s.slices = nil
		}
		kept += len(s.slices)
	}
	slices.SortStableFunc(all, func(a, b *Series) int {
		return cmp.Or(cmp.Compare(a.Patient, b.Patient), cmp.Compare(a.Date, b.Date), cmp.Compare(a.Study, b.Study), a.Number-b.Number)
	})
	return all, nil
}

// headers reads files on all cores, and yields them in order. Each is valid until the next.
func headers(fsys fs.FS, files []string) iter.Seq2[string, *parsed] {
	return func(yield func(string, *parsed) bool) {
		scanners, batch := make([]scanner, parallel.Workers()), make([]parsed, min(len(files), 64))
		for names := range slices.Chunk(files, max(len(batch), 1)) {
			parallel.For(len(names), func(worker, i int) { batch[i].read(&scanners[worker], fsys, names[i]) })
			for i, name := range names {
				if !yield(name, &batch[i]) {
					return
				}
			}
		}
	}
}

var usualName = regexp.MustCompile(`(?i)\.(dcm|dicom|ima)(\.gz)?$`)

func (p *parsed) read(s *scanner, fsys fs.FS, name string) {
	file, err := fsys.Open(name)
	if err != nil {
		if *p = (parsed{err: errNotDICOM}); usualName.MatchString(name) {
			p.err = fmt.Errorf("it cannot be opened: %w", cmp.Or(errors.Unwrap(err), err))
		}
		return
	}
	defer file.Close()
	if p.frames, p.err = nil, s.readHeader(file, &p.header); p.err == nil {
		p.frames, p.tiling, p.err = p.slicesOf()
	}
}

// An identity tells a file from its copy, which exports often hold. Some
// anonymisers give every file one UID, so more must match.
type identity struct {
	series, instance string
	number, temporal int
	numbers          [4]uint64 // as bits, since NaN differs from itself
	phase            bool
}

func (h *header) identity() identity {
	id := identity{series: h.series, instance: h.instance, number: h.instanceNumber, temporal: h.temporal, phase: h.phase}
	for i, number := range [...]float64{h.position[0], h.position[1], h.position[2], h.echoTime} {
		id.numbers[i] = math.Float64bits(number)
	}
	return id
}

// allSlices returns a copy of the series' slices, and reads its headers again if they were not kept.
func (s *Series) allSlices() ([]slice, error) {
	if len(s.slices) == s.count {
		return slices.Clone(s.slices), nil
	}
	again := &Series{first: s.first, tiling: s.tiling, slices: make([]slice, 0, s.count)}
	for name, p := range headers(s.fsys, s.Files) {
		if again.add(name, p); again.err != nil {
			return nil, again.err
		} else if p.patient != s.Patient || p.series != s.first.series {
			return nil, errChanged
		}
	}
	if again.count != s.count {
		return nil, errChanged
	}
	return again.slices, nil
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

// add takes slices only from an echo-planar series, since no other is read.
func (s *Series) add(name string, p *parsed) {
	s.Files, s.first.diffusion = append(s.Files, name), s.first.diffusion || p.diffusion
	if s.err = cmp.Or(s.err, p.checkPixels(len(p.frames))); s.err == nil && (p.layout != s.first.layout || p.tiling != s.tiling) {
		s.err = errors.New("its images differ in size or in form")
	}
	if s.err == nil && s.count+len(p.frames) > MaxSlices {
		s.err = errSlices
	}
	if s.err != nil || s.count == 0 && !s.first.echoPlanar() {
		return
	}
	size := int64(p.bits / 8)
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
		if s.count++; f.echoTime == s.first.echoTime && f.stack == s.first.stack && (f.stack > 0 || f.position == s.first.position) {
			s.repeats++
		}
	}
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
