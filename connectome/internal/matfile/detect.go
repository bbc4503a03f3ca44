package matfile

import (
	"bytes"
	"encoding/binary"
)

const headerBytes = 128

// Detect says whether a file's first 128 bytes are those of a MAT-file of any
// version, which [NewReader] will either read or explain.
func Detect(start []byte) bool {
	return bytes.HasPrefix(start, []byte("MATLAB 5.0 MAT-file")) || byteOrder(start) != nil || otherFormat(start) != ""
}

// mark returns the version and the byte-order mark that end a header.
func mark(header []byte) string {
	if len(header) < headerBytes {
		return ""
	}
	return string(header[headerBytes-4 : headerBytes])
}

// byteOrder returns nil unless the header is level 5's.
func byteOrder(header []byte) binary.ByteOrder {
	switch mark(header) {
	case "\x00\x01IM":
		return binary.LittleEndian
	case "\x01\x00MI":
		return binary.BigEndian
	}
	return nil
}

func otherFormat(start []byte) string {
	switch {
	case mark(start) == "\x00\x02IM" || mark(start) == "\x02\x00MI": // the text before it may say 7.0
		return "a MATLAB v7.3 (HDF5) file"
	case bytes.HasPrefix(start, []byte("\x89HDF\r\n")):
		return "an HDF5 file"
	case bytes.HasPrefix(start, []byte("Octave-1-")):
		return "an Octave binary file"
	case isLevel4(start, binary.LittleEndian, 0) || isLevel4(start, binary.BigEndian, 1000):
		return "a MATLAB v4 file"
	}
	return ""
}

// isLevel4 goes by the first variable's header, since the format has no mark.
// Its type's decimal digits give the machine, a zero, the precision and the kind.
func isLevel4(start []byte, order binary.ByteOrder, machine uint32) bool {
	var h struct{ Type, Rows, Cols, Complex, NameBytes uint32 }
	n, err := binary.Decode(start, order, &h)
	return err == nil && h.Type-machine <= 52 && h.Complex <= 1 &&
		h.NameBytes > 1 && int64(bytes.IndexByte(start[n:], 0)) == int64(h.NameBytes)-1
}
