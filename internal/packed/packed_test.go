package packed

import (
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"
)

func readsBack[T int8 | uint16 | float32](t *testing.T) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.Make[T]()).Draw(t, "values")
		for _, written := range []any{Slice[T](want), want} {
			var got Slice[T]
			data, err := cbor.Marshal(written)
			if err == nil {
				err = cbor.Unmarshal(data, &got)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%T came back as %v: %v", written, got, err)
			}
		}
	})
}

func TestBytesAndListsReadBack(t *testing.T) {
	readsBack[int8](t)
	readsBack[uint16](t)
	readsBack[float32](t)
}

func TestTheBytesAreLittleEndianAndWhole(t *testing.T) {
	var s Slice[uint16]
	if err := s.UnmarshalBinary([]byte{1, 2}); err != nil || !slices.Equal(s, []uint16{0x201}) {
		t.Errorf("got %x: %v", s, err)
	}
	if s.UnmarshalBinary([]byte{1, 2, 3}) == nil {
		t.Error("half a value was accepted")
	}
}
