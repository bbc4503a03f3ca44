package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of Lines.
const (
	MaxLineBytes = 32 << 20
	MaxLines     = 2_000_000
)

// ErrNotText is the error for a binary file.
var ErrNotText = errors.New("not text, or UTF-16 text without a byte-order mark")

func decode(src io.Reader) io.Reader {
	if buffered, ok := src.(*bufio.Reader); ok && buffered.Buffered() > 0 {
		if first, _ := buffered.Peek(1); first[0] < utf8.RuneSelf {
			return src // there is no mark, so two copies are spared
		}
	}
	return transform.NewReader(src, unicode.BOMOverride(transform.Nop))
}

// A Line is a line of text without its line end.
type Line struct {
	Text   []byte
	Number int  // counted from 1
	Ended  bool // false for a last line that has no line end, and so may be cut short
	// Fault is set for a line that is not text, or is too long. Its Text is then of no use.
	Fault error
}

// Lines streams the lines of a text. Call Reset first.
type Lines struct {
	// MaxBytes, if set, lowers the limit on a line from the next Reset on.
	MaxBytes int

	scanner  *bufio.Scanner
	buffer   []byte
	line     Line
	searched int // how much of the pending text is known to hold no line end
	skipped  int // how much of a line that is too long has been dropped
}

// Reset starts on a new text, keeping the buffer.
func (l *Lines) Reset(src io.Reader) {
	if l.buffer == nil {
		l.buffer = make([]byte, 64<<10)
	}
	*l = Lines{MaxBytes: l.MaxBytes, scanner: bufio.NewScanner(decode(src)), buffer: l.buffer}
	l.scanner.Buffer(l.buffer, l.limit())
	l.scanner.Split(l.split)
}

func (l *Lines) limit() int { return cmp.Or(l.MaxBytes, MaxLineBytes) }

// Next returns the next line that holds more than separators, valid until the
// next call. After the last, the error is io.EOF. A line that has a Fault comes
// with that error, and the next can still be read.
func (l *Lines) Next() (Line, error) {
	for l.scanner.Scan() && (l.line.Ended || l.scanner.Err() == nil) {
		l.line.Text, l.line.Fault = l.scanner.Bytes(), nil
		l.line.Number++
		switch {
		case l.line.Number > MaxLines:
			return Line{}, fmt.Errorf("more lines than the limit of %d", MaxLines)
		case l.skipped > 0:
			l.skipped, l.line.Text, l.line.Fault = 0, []byte("?"), l.tooLong(l.line.Number)
			return l.line, l.line.Fault
		case bytes.IndexByte(l.line.Text, 0) >= 0:
			l.line.Fault = fmt.Errorf("line %d: %w", l.line.Number, ErrNotText)
			return l.line, l.line.Fault
		case slices.ContainsFunc(l.line.Text, isContent):
			return l.line, nil
		}
	}
	err := l.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = l.tooLong(l.line.Number + 1)
	} else if err == nil {
		err = io.EOF
	}
	return Line{}, err
}

func (l *Lines) tooLong(line int) error {
	return fmt.Errorf("line %d is longer than the limit of %d MiB", line, l.limit()>>20)
}

func isContent(c byte) bool {
	return strings.IndexByte(Separators+"\"\x1a", c) < 0 // DOS ends a file with 1A
}

// split ends a line at LF, CR LF or CR.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := l.searched + lineEnd(data[l.searched:])
	l.searched, advance = end, end+1
	mayGoOn := end == len(data) || data[end] == '\r' && advance == len(data)
	if mayGoOn && !atEOF && len(data) >= l.limit() && l.skipped+len(data) < MaxLineBytes {
		l.searched, l.skipped = 0, l.skipped+len(data)-1 // the last byte may be a CR
		return len(data) - 1, nil, nil
	}
	if len(data) == 0 || mayGoOn && !atEOF {
		return 0, nil, nil
	}
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		advance++
	}
	l.searched, l.line.Ended = 0, end < len(data)
	return min(advance, len(data)), data[:end], nil
}

// lineEnd returns the index of the first CR or LF, or else the length. It looks
// a block at a time, so that text without LF is not searched whole for each line.
func lineEnd(data []byte) int {
	const block = 1024
	for start := 0; start < len(data); start += block {
		part := data[start:min(start+block, len(data))]
		before, _, _ := bytes.Cut(part, []byte{'\n'})
		if before, _, _ = bytes.Cut(before, []byte{'\r'}); len(before) < len(part) {
			return start + len(before)
		}
	}
	return len(data)
}
