// Package packed has [Slice], for the long arrays in packs and messages.
package packed

import (
	"encoding/binary"
	"fmt"
)

// A Slice is serialised as one run of little-endian bytes, which is many times
// quicker to read than a list of numbers. CBOR still reads such a list into it.
type Slice[T int8 | uint16 | float32] []T

// MarshalBinary implements [encoding.BinaryMarshaler].
func (s Slice[T]) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, []T(s))
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler]. No bytes give nil.
func (s *Slice[T]) UnmarshalBinary(data []byte) error {
	*s = nil
	size := binary.Size(T(0))
	if len(data)%size != 0 {
		return fmt.Errorf("%d bytes are no whole number of values of %d", len(data), size)
	}
	if len(data) == 0 {
		return nil
	}
	*s = make(Slice[T], len(data)/size)
	_, err := binary.Decode(data, binary.LittleEndian, []T(*s))
	return err
}
