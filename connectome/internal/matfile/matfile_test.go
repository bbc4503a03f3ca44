package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome/internal/mattest"
)

var writers = []mattest.Writer{
	{Order: binary.LittleEndian}, {Order: binary.LittleEndian, Compressed: true},
	{Order: binary.BigEndian}, {Order: binary.BigEndian, Compressed: true},
}

// load reads each numeric variable of up to a million values.
func load(file []byte) (map[string][]float64, error) {
	r, err := NewReader(bytes.NewReader(file))
	arrays := map[string][]float64{}
	for err == nil {
		var v Variable
		if v, err = r.Next(); errors.Is(err, io.EOF) {
			return arrays, nil
		}
		if err == nil && len(v.Shape) == 2 && v.Shape[0]*v.Shape[1] <= 1e6 {
			arrays[v.Name], err = r.Values(nil)
		}
	}
	return nil, err
}

func TestEveryStorageTypeAndByteOrder(t *testing.T) {
	signed, unsigned := []float64{1, -2, 127}, []float64{1, 2, 255}
	for _, w := range writers {
		got, err := load(w.File(
			w.Array("a", 1, 3, []int8{1, -2, 127}), w.Array("b", 3, 1, []uint8{1, 2, 255}),
			w.Array("c", 1, 3, []int16{1, -2, 127}), w.Array("d", 1, 3, []uint16{1, 2, 255}),
			w.Array("e", 1, 3, []int32{1, -2, 127}), w.Array("f", 1, 3, []uint32{1, 2, 255}),
			w.Array("g", 1, 3, []int64{1, -2, 127}), w.Array("h", 1, 3, []uint64{1, 2, 255}),
			w.Array("single", 1, 3, []float32{1, -2, 127}), w.Array("a_long_name", 1, 3, []float64{1, -2, 127})))
		want := map[string][]float64{
			"a": signed, "b": unsigned, "c": signed, "d": unsigned, "e": signed, "f": unsigned,
			"g": signed, "h": unsigned, "single": signed, "a_long_name": signed,
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v gave %v, with error %v", w, got, err)
		}
	}
}

func TestEveryCutWithinAVariableIsNoticed(t *testing.T) {
	for _, w := range writers {
		file := w.File(w.Array("series", 1, 3, []int16{1, 2, 3}))
		for end := range file {
			if _, err := load(file[:end]); !errors.Is(err, io.ErrUnexpectedEOF) && end != headerBytes {
				t.Errorf("%+v cut to %d of %d bytes gave error %v", w, end, len(file), err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	w := writers[1]
	flipped := w.File(w.Array("x", 1, 2, []float64{1, 2}))
	flipped[len(flipped)-1] ^= 1
	level4, _ := binary.Append(nil, binary.BigEndian, []int32{1000, 1, 1, 0, 2})
	for cause, file := range map[string][]byte{
		"v7.3 (HDF5) file cannot be read: save it again": fmt.Appendf(nil, "%-124s\x00\x02IM", "MATLAB 7.0 MAT-file"),
		"Octave binary": []byte("Octave-1-L\x00"),
		"an HDF5 file":  []byte("\x89HDF\r\n\x1a\n"),
		"v4 file":       slices.Concat(level4, []byte("x\x00"), make([]byte, 8)),
		"checksum":      flipped,
		"damaged":       w.File(w.Array("x", 1, 2, make([]float64, 1000))),
	} {
		if _, err := load(file); !Detect(file) || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want one that says %q", err, cause)
		}
	}
	if Detect(make([]byte, headerBytes)) || Detect([]byte("MATLAB export\n1,2,3\n")) {
		t.Error("zeros or a title passed for a MAT-file")
	}
}

func FuzzReader(f *testing.F) {
	for _, w := range writers {
		f.Add(w.File(w.Array("x", 2, 2, []float64{1, 2, 3, 4}), w.Array("labels", 1, 2, []uint8{1, 2})))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := load(file); err == nil && !Detect(file) {
			t.Error("a file was read that is not detected")
		}
	})
}
