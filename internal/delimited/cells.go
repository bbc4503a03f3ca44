package delimited

import (
	"bytes"
	"iter"
)

// Cut returns a line's first cell, trimmed and without its enclosing quotes,
// and what follows its separator. After the last cell, more is false.
func Cut(line []byte, separator byte) (cell, rest []byte, more bool) {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && separator != '\t') {
		line = line[1:]
	}
	quoted := quotedLength(line)
	end := bytes.IndexByte(line[quoted:], separator)
	if separator == ' ' {
		end = bytes.IndexAny(line[quoted:], " \t")
	}
	if cell = line; end >= 0 {
		cell, rest, more = line[:quoted+end], line[quoted+end+1:], true
	}
	if separator == ' ' {
		rest = bytes.TrimLeft(rest, " \t")
		more = len(rest) > 0
	}
	if cell = bytes.TrimSpace(cell); quoted > 0 && len(cell) == quoted {
		cell = bytes.TrimSpace(cell[1 : quoted-1])
	}
	return cell, rest, more
}

// quotedLength measures the quoted text that opens a line, if any does.
func quotedLength(line []byte) int {
	if len(line) == 0 || line[0] != '"' {
		return 0
	}
	for i := 1; i < len(line); i++ {
		if line[i] == '"' {
			if i++; i == len(line) || line[i] != '"' {
				return i
			}
		}
	}
	return 0
}

// Cells yields each cell of a line with its column, counted from zero.
func Cells(line []byte, separator byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for column, rest, more := 0, line, true; more; column++ {
			var cell []byte
			if cell, rest, more = Cut(rest, separator); !yield(column, cell) {
				return
			}
		}
	}
}
