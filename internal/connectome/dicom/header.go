package dicom

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	preambleBytes  = 128
	implicitSyntax = "1.2.840.10008.1.2"
	explicitSyntax = "1.2.840.10008.1.2.1"
)

// DetectBytes is how much of a file [Detect] needs.
const DetectBytes = preambleBytes + 4

// Detect says whether a file opens as DICOM does. Old archives leave out the
// preamble, and then begin with one of the first elements of group 8.
func Detect(start []byte) bool {
	return hasPreamble(start) || len(start) >= 8 && start[0] == 8 && start[1] == 0 && start[3] == 0 && start[2] <= 0x16 && start[7] == 0
}

func hasPreamble(start []byte) bool {
	return len(start) >= DetectBytes && string(start[preambleBytes:DetectBytes]) == "DICM"
}

// A layout is what the files of one series have in common.
type layout struct {
	syntax                 string
	rows, columns, samples int
	bits, storedBits       int
	signed                 bool
}

// A frame is one image: a slice or, until it is cut up, a mosaic.
type frame struct {
	position    [3]float64
	orientation [6]float64
	spacing     [2]float64 // between rows, and between columns
	gap         float64    // between slices
	slope, zero float64
	echoTime    float64
	time        float64 // seconds, from any origin
	temporal    int     // the volume's number, or 0
	stack       int     // the slice's number, or 0
	phase       bool    // it is not a magnitude image
}

var nan = math.NaN()

func newFrame() frame {
	return frame{position: [3]float64{nan}, orientation: [6]float64{nan}, spacing: [2]float64{nan}, gap: nan, slope: 1, time: nan}
}

// A header is what is wanted of one file. It never holds a name or a birth date.
type header struct {
	layout
	frame          // what its frames share
	frames []frame // of an enhanced file

	instance                                  string // its UID
	patient, study, date, series              string
	seriesNumber                              int
	modality, maker                           string
	description, protocol                     string
	imageType, sequence                       string // in upper case
	edgeLetters                               string
	repetitionTime                            float64 // milliseconds
	diffusion                                 bool
	instanceNumber, frameCount, slices, tiles int
	siemensImage, siemensSeries, geProtocol   []byte

	pixelOffset int64
	pixelBytes  uint32
}

var (
	// errNoImage is for a DICOMDIR, a report or the like.
	errNoImage  = errors.New("it holds no image")
	errNotDICOM = errors.New("it is not DICOM")
)

// readHeader reads a file up to its pixels.
func (s *scanner) readHeader(file io.Reader, h *header) error {
	*h = header{frame: newFrame(), frames: h.frames[:0], siemensImage: h.siemensImage[:0], siemensSeries: h.siemensSeries[:0], geProtocol: h.geProtocol[:0]}
	*s = scanner{src: file, buffer: s.buffer}
	_ = s.fill(DetectBytes) // a shorter file may still be DICOM
	if start := s.unread; !Detect(start) {
		return errNotDICOM
	} else if hasPreamble(start) {
		_ = s.skip(DetectBytes) // they are in the buffer
	} else if h.syntax = explicitSyntax; start[4] < 'A' || start[5] < 'A' {
		h.syntax, s.implicit = implicitSyntax, true
	}
	for {
		if len(s.unread) == 0 && s.fill(1) != nil {
			return errNoImage
		} else if s.unread[0] != 2 && h.syntax != explicitSyntax && h.syntax != implicitSyntax && unreadableSyntaxes[h.syntax] != "" {
			return compressionError(h.syntax)
		}
		e, err := s.next()
		if err == nil && e.tag == pixelData {
			h.pixelOffset, h.pixelBytes = s.offset, e.length
			return nil
		}
		if err == nil {
			err = s.readElement(h, &h.frame, e, 0)
		}
		if err == nil {
			continue
		} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("it is cut short")
		}
		return err
	}
}

// readElement takes an element of the file, or of a functional group that applies to f.
func (s *scanner) readElement(h *header, f *frame, e element, depth int) error {
	switch e.tag {
	case 0x5200_9230, 0x0065_1051: // the frames of an enhanced file, and the tiles of United Imaging's mosaic
		own := h.frame
		return s.sequence(e, depth, func(e element) error { return s.readElement(h, &own, e, depth+1) }, func() error {
			if h.frames, own = append(h.frames, own), h.frame; len(h.frames) > MaxSlices {
				return errSlices
			}
			return nil
		})
	case 0x5200_9229, 0x0018_9112, 0x0018_9114, 0x0018_9117, 0x0018_9226, 0x0020_9111, 0x0020_9113, 0x0020_9116, 0x0028_9110, 0x0028_9145, 0x0040_9096:
		return s.sequence(e, depth, func(e element) error { return s.readElement(h, f, e, depth+1) }, nothing)
	case 0x0029_1020: // Siemens's protocol is most of a header, and is wanted only for want of slice times
		if bytes.Contains(h.siemensImage, []byte(sliceTimesField)) {
			return s.pass(e, depth)
		}
	}
	var set func(*header, *frame, value)
	if mayBeSet[e.tag%sieve] {
		set = setters[e.tag]
	}
	if set == nil || e.length == unknownLength {
		return s.pass(e, depth)
	}
	data, err := s.take(int(e.length))
	if err == nil && len(data) > 0 {
		set(h, f, data)
		s.implicit = s.implicit || e.tag == 0x0002_0010 && h.syntax == implicitSyntax
	}
	return err
}

func (h *header) madeBy(maker string) bool { return strings.Contains(h.maker, maker) }

func (h *header) addSequence(v value) { h.sequence += " " + strings.ToUpper(v.text()) }

func isPhase(imageType string) bool {
	return slices.ContainsFunc(strings.Split(imageType, `\`), func(word string) bool {
		return word == "P" || word == "PHASE" || word == "R" || word == "REAL" || word == "I" || word == "IMAGINARY"
	})
}

// setters has the attributes that are read. The private ones are as dcm2niix's notes describe them.
var setters = map[tag]func(*header, *frame, value){
	0x0002_0010: func(h *header, _ *frame, v value) { h.syntax = v.text() },
	0x0008_0008: func(h *header, f *frame, v value) {
		h.imageType = strings.ToUpper(v.text())
		f.phase = isPhase(h.imageType)
	},
	0x0008_0018: func(h *header, _ *frame, v value) { h.instance = v.text() },
	0x0008_0020: func(h *header, _ *frame, v value) { h.date = v.text() },
	0x0008_0032: func(_ *header, f *frame, v value) { f.time = v.clock() },
	0x0008_0060: func(h *header, _ *frame, v value) { h.modality = v.text() },
	0x0008_0070: func(h *header, _ *frame, v value) { h.maker = strings.ToUpper(v.text()) },
	0x0008_103E: func(h *header, _ *frame, v value) { h.description = v.text() },
	0x0008_9208: func(_ *header, f *frame, v value) { f.phase = isPhase(v.text()) },
	0x0010_0020: func(h *header, _ *frame, v value) { h.patient = v.text() },
	0x0018_0020: func(h *header, _ *frame, v value) { h.addSequence(v) },
	0x0018_0024: func(h *header, _ *frame, v value) { h.addSequence(v) },
	0x0018_0080: func(h *header, _ *frame, v value) { h.repetitionTime = v.decimal() },
	0x0018_0081: func(_ *header, f *frame, v value) { f.echoTime = v.decimal() },
	0x0018_0088: func(_ *header, f *frame, v value) { f.gap = math.Abs(v.decimal()) },
	0x0018_1030: func(h *header, _ *frame, v value) { h.protocol = v.text() },
	0x0018_9005: func(h *header, _ *frame, v value) { h.addSequence(v) },
	0x0018_9018: func(h *header, _ *frame, v value) { h.addSequence(value(map[string]string{"YES": "EP"}[v.text()])) },
	0x0018_9074: func(_ *header, f *frame, v value) {
		f.time = value(bytes.TrimRight(v[min(len(v), 8):min(len(v), 21)], "+-")).clock()
	},
	0x0018_9082: func(_ *header, f *frame, v value) { f.echoTime = v.double() },
	0x0018_9087: func(h *header, _ *frame, v value) { h.diffusion = h.diffusion || v.double() > 0 },
	0x0020_000D: func(h *header, _ *frame, v value) { h.study = v.text() },
	0x0020_000E: func(h *header, _ *frame, v value) { h.series = v.text() },
	0x0020_0011: func(h *header, _ *frame, v value) { h.seriesNumber = v.integer() },
	0x0020_0013: func(h *header, _ *frame, v value) { h.instanceNumber = cmp.Or(h.instanceNumber, v.integer()) },
	0x0020_0020: func(h *header, _ *frame, v value) { h.edgeLetters = v.text() },
	0x0020_0032: func(_ *header, f *frame, v value) { v.decimals(f.position[:]) },
	0x0020_0037: func(_ *header, f *frame, v value) { v.decimals(f.orientation[:]) },
	0x0020_0100: func(_ *header, f *frame, v value) { f.temporal = v.integer() },
	0x0020_9057: func(_ *header, f *frame, v value) { f.stack = v.unsigned() },
	0x0020_9128: func(_ *header, f *frame, v value) { f.temporal = v.unsigned() },
	0x0028_0002: func(h *header, _ *frame, v value) { h.samples = v.unsigned() },
	0x0028_0008: func(h *header, _ *frame, v value) { h.frameCount = v.integer() },
	0x0028_0010: func(h *header, _ *frame, v value) { h.rows = v.unsigned() },
	0x0028_0011: func(h *header, _ *frame, v value) { h.columns = v.unsigned() },
	0x0028_0030: func(_ *header, f *frame, v value) { v.decimals(f.spacing[:]) },
	0x0028_0100: func(h *header, _ *frame, v value) { h.bits = v.unsigned() },
	0x0028_0101: func(h *header, _ *frame, v value) { h.storedBits = v.unsigned() },
	0x0028_0103: func(h *header, _ *frame, v value) { h.signed = v.unsigned() == 1 },
	0x0028_1052: func(_ *header, f *frame, v value) { f.zero = v.decimal() },
	0x0040_9225: func(_ *header, f *frame, v value) {
		if f.slope == 1 && f.zero == 0 { // Philips may give its scale only here
			f.slope = v.double()
		}
	},
	0x0028_1053: func(_ *header, f *frame, v value) { f.slope = v.decimal() },

	0x0029_1010: only("SIEMENS", func(h *header, _ *frame, v value) { h.siemensImage = append(h.siemensImage[:0], v...) }),
	0x0029_1110: only("SIEMENS", func(h *header, _ *frame, v value) { // if another private block came first
		if bytes.HasPrefix(v, []byte(csaMagic)) {
			h.siemensImage = append(h.siemensImage[:0], v...)
		}
	}),
	0x0029_1020: only("SIEMENS", func(h *header, _ *frame, v value) { h.siemensSeries = append(h.siemensSeries[:0], v...) }),
	0x0019_109C: only("GE", func(h *header, _ *frame, v value) { h.addSequence(v) }),
	0x0021_104F: only("GE", func(h *header, _ *frame, v value) { h.slices = v.unsigned() }),
	0x0021_105E: only("GE", func(_ *header, f *frame, v value) { f.time = v.decimal() }),
	0x0018_0022: only("GE", func(h *header, _ *frame, v value) { h.addSequence(v) }),
	0x0025_101B: only("GE", func(h *header, _ *frame, v value) { h.geProtocol = append(h.geProtocol[:0], v...) }),
	0x0043_102F: only("GE", func(_ *header, f *frame, v value) { f.phase = v.unsigned() != 0 }),
	0x2001_1018: only("PHILIPS", func(h *header, _ *frame, v value) { h.slices = v.unsigned() }),
	0x2001_1020: only("PHILIPS", func(h *header, _ *frame, v value) { h.addSequence(v) }),
	0x0065_1050: only("UIH", func(h *header, _ *frame, v value) { h.tiles = int(min(v.decimal(), MaxSlices)) }),
}

const sieve = 2039 // a prime

// mayBeSet spares most of a header's hundreds of elements the search of setters.
var mayBeSet = func() (remainders [sieve]bool) {
	for tag := range setters {
		remainders[tag%sieve] = true
	}
	return remainders
}()

// only takes a private attribute from its own maker's files alone.
func only(maker string, set func(*header, *frame, value)) func(*header, *frame, value) {
	return func(h *header, f *frame, v value) {
		if h.madeBy(maker) {
			set(h, f, v)
		}
	}
}

// In these syntaxes not even the header can be read.
var unreadableSyntaxes = map[string]string{"1.2.840.10008.1.2.2": "big-endian form", "1.2.840.10008.1.2.1.99": "deflated form"}

// compressionError returns nil for a syntax whose pixels can be read.
func compressionError(syntax string) error {
	if syntax == implicitSyntax || syntax == explicitSyntax {
		return nil
	}
	form := cmp.Or(unreadableSyntaxes[syntax], "a compressed form")
	switch kind, _ := strings.CutPrefix(syntax, "1.2.840.10008.1.2."); kind {
	case "4.90", "4.91", "4.201", "4.202", "4.203":
		form = "JPEG 2000"
	case "4.57", "4.70":
		form = "lossless JPEG"
	case "4.50", "4.51":
		form = "lossy JPEG"
	case "4.80", "4.81":
		form = "JPEG-LS"
	case "5":
		form = "run-length encoding"
	}
	return fmt.Errorf("its images are stored in %s: export it again uncompressed, with the transfer syntax Explicit VR Little Endian", form)
}
