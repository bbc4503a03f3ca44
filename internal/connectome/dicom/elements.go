package dicom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
)

// A tag is a group and an element number.
type tag uint32

const (
	item          tag = 0xFFFE_E000
	itemEnd       tag = 0xFFFE_E00D
	sequenceEnd   tag = 0xFFFE_E0DD
	pixelData     tag = 0x7FE0_0010
	unknownLength     = 0xFFFF_FFFF
)

var errDamaged = errors.New("its header is damaged")

// A scanner walks a file's little-endian data elements (PS3.5, section 7). It
// copies only the values that are asked for, which is what makes it quick.
type scanner struct {
	src      io.Reader
	offset   int64
	implicit bool
	unread   []byte // in buffer, from offset on
	buffer   []byte
}

// readBytes holds most headers, but not the pixels after them.
const readBytes = 12 << 10

// An element is the start of a data element. Its kind is the value representation, if the file gives one.
type element struct {
	tag    tag
	kind   [2]byte
	length uint32
}

// fill reads until n bytes are unread.
func (s *scanner) fill(n int) error {
	if len(s.unread) >= n {
		return nil
	}
	if s.offset+int64(n) > MaxHeaderBytes {
		return fmt.Errorf("its header is larger than the limit of %d MiB", MaxHeaderBytes>>20)
	}
	if n > maxValueBytes {
		return errDamaged
	}
	size := max(n, readBytes)
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	kept := copy(s.buffer, s.unread)
	more, err := io.ReadAtLeast(s.src, s.buffer[kept:], n-kept)
	s.unread = s.buffer[:kept+more]
	return err
}

func (s *scanner) take(n int) (data []byte, err error) {
	if len(s.unread) < n {
		if err := s.fill(n); err != nil {
			return nil, err
		}
	}
	data, s.unread, s.offset = s.unread[:n], s.unread[n:], s.offset+int64(n)
	return data, nil
}

func (s *scanner) skip(n uint32) (err error) {
	if s.offset += int64(n); int64(n) <= int64(len(s.unread)) {
		s.unread = s.unread[n:]
		return nil
	} else if s.offset > MaxHeaderBytes {
		return errDamaged
	}
	// The last byte is read, since seeking cannot tell that a file is cut short.
	beyond := int64(n) - int64(len(s.unread)) - 1
	if file, ok := s.src.(io.Seeker); ok {
		if _, err = file.Seek(beyond, io.SeekCurrent); errors.Is(err, fs.ErrInvalid) { // some refuse to pass the end
			err = io.EOF
		}
	} else {
		_, err = io.CopyN(io.Discard, s.src, beyond)
	}
	if s.unread, s.offset = nil, s.offset-1; err == nil {
		_, err = s.take(1)
	}
	return err
}

func (s *scanner) next() (e element, err error) {
	data, err := s.take(8)
	if err != nil {
		return e, err
	}
	e.tag, e.length = tag(binary.LittleEndian.Uint16(data))<<16|tag(binary.LittleEndian.Uint16(data[2:])), binary.LittleEndian.Uint32(data[4:])
	if group := e.tag >> 16; group == 0xFFFE || s.implicit && group != 2 {
		return e, nil
	}
	e.kind, e.length = [2]byte(data[4:]), uint32(binary.LittleEndian.Uint16(data[6:]))
	switch string(e.kind[:]) {
	case "OB", "OD", "OF", "OL", "OV", "OW", "SQ", "SV", "UC", "UN", "UR", "UT", "UV":
		if data, err = s.take(4); err == nil {
			e.length = binary.LittleEndian.Uint32(data)
		}
	}
	return e, err
}

// sequence calls visit with each element of each item, and done after each item.
// visit must consume the element's value.
func (s *scanner) sequence(e element, depth int, visit func(element) error, done func() error) error {
	if depth > maxDepth {
		return fmt.Errorf("its header nests deeper than the limit of %d", maxDepth)
	}
	if string(e.kind[:]) == "UN" && !s.implicit { // what is inside has no representations
		s.implicit = true
		defer func() { s.implicit = false }()
	}
	return s.until(sequenceEnd, e.length, func(e element) error {
		if e.tag != item {
			return errDamaged
		}
		if err := s.until(itemEnd, e.length, visit); err != nil {
			return err
		}
		return done()
	})
}

// until visits the elements in that length or, if it is unknown, up to the delimiter.
func (s *scanner) until(delimiter tag, length uint32, visit func(element) error) error {
	for end := s.offset + int64(length); length == unknownLength || s.offset < end; {
		e, err := s.next()
		if err != nil || e.tag == delimiter {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

func nothing() error { return nil }

// pass consumes an element that is not wanted.
func (s *scanner) pass(e element, depth int) error {
	if e.length != unknownLength {
		return s.skip(e.length)
	}
	if e.tag == pixelData { // an icon's, whose fragments hold no elements
		return s.until(sequenceEnd, unknownLength, func(fragment element) error { return s.skip(fragment.length) })
	}
	return s.sequence(e, depth, func(e element) error { return s.pass(e, depth+1) }, nothing)
}

// A value is an element's bytes, which are valid until the scanner moves on.
type value []byte

func (v value) trimmed() []byte { return bytes.Trim(v, " \x00") }

func (v value) text() string { return string(v.trimmed()[:min(len(v.trimmed()), maxTextBytes)]) }

// decimals fills dst from numbers written as text, and with NaN if there are not that many.
func (v value) decimals(dst []float64) {
	rest := []byte(v)
	for i := range dst {
		var field []byte
		field, rest, _ = bytes.Cut(rest, []byte{'\\'})
		number, err := strconv.ParseFloat(string(value(field).trimmed()), 64)
		if dst[i] = number; err != nil || math.Abs(number) > 1e15 {
			dst[i] = math.NaN()
		}
	}
}

func (v value) decimal() float64 {
	var one [1]float64
	v.decimals(one[:])
	return one[0]
}

// integer reads one that is written as text, or gives 0.
func (v value) integer() int {
	number, _ := strconv.ParseInt(string(v.trimmed()), 10, 32)
	return int(number)
}

// unsigned reads a binary one of 16 or 32 bits, or gives 0.
func (v value) unsigned() int {
	switch len(v) {
	case 2:
		return int(binary.LittleEndian.Uint16(v))
	case 4:
		return int(binary.LittleEndian.Uint32(v) & math.MaxInt32)
	}
	return 0
}

func (v value) double() float64 {
	if len(v) < 8 {
		return math.NaN()
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(v))
}

// clock reads HHMMSS.FFFFFF as seconds since midnight.
func (v value) clock() float64 {
	written := v.decimal()
	return math.Floor(written/1e4)*3600 + math.Mod(math.Floor(written/100), 100)*60 + math.Mod(written, 100)
}
