package kernel

import (
	"encoding/binary"
	"testing"
)

func TestFromPixels(t *testing.T) {
	var src []byte
	for i := range 1 << 16 {
		src = binary.LittleEndian.AppendUint16(src, uint16(i*9973)) // every word, out of order
	}
	check := func(t *testing.T, dst, _ []float32) {
		for _, bits := range []int{1, 12, 16} {
			for _, signed := range []bool{false, true} {
				FromPixels(dst, src, bits, signed, 1.7, -3)
				for i, got := range dst {
					word, spare := uint16(i*9973), 16-bits
					value := float32(word << spare >> spare)
					if signed {
						value = float32(int16(word<<spare) >> spare)
					}
					if want := float32(value*1.7) - 3; got != want {
						t.Fatalf("%d bits of %#x became %v, want %v", bits, word, got, want)
					}
				}
			}
		}
	}
	atEachLength(t, check)
	onEachBackend(t, func(t *testing.T) { check(t, make([]float32, 1<<16), nil) })
}
