package nifti

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// Write saves all of an image's volumes as uncompressed NIfTI-1.
func Write[T int16 | int32 | float32](w io.Writer, h Header, values []T) error {
	const millimetres, noExtensions = 2, "\x00\x00\x00\x00"
	fields := version1{
		Length: length1, Offset: float32(length1 + len(noExtensions)), Magic: [4]byte{'n', '+', '1'},
		Dim: [8]int16{3, 1, 1, 1, 1, 1, 1, 1}, Pixdim: [8]float32{1, 1, 1, 1, 1, 1, 1, 1},
		Bits: int16(8 * binary.Size(T(0))), Slope: 1, Units: millimetres, Sform: int16(h.Space),
	}
	switch any(values).(type) {
	case []int16:
		fields.Datatype = typeInt16
	case []int32:
		fields.Datatype = typeInt32
	case []float32:
		fields.Datatype = typeFloat32
	}
	for i, size := range append(h.Size[:], h.Volumes) {
		if size < 1 || size > math.MaxInt16 {
			return fmt.Errorf("NIfTI-1 cannot hold %d volumes of size %v", h.Volumes, h.Size)
		}
		fields.Dim[1+i] = int16(size)
	}
	if h.RepetitionTime > 0 {
		const seconds = 8
		fields.Pixdim[4], fields.Units = float32(h.RepetitionTime), millimetres|seconds
	}
	if h.Volumes > 1 {
		fields.Dim[0] = 4
	}
	if want := h.Voxels() * h.Volumes; len(values) != want {
		return fmt.Errorf("the image needs %d values, not %d", want, len(values))
	}
	for i, row := range h.Affine {
		convert(fields.Srow[4*i:], row[:])
		fields.Pixdim[1+i] = float32(math.Hypot(math.Hypot(h.Affine[0][i], h.Affine[1][i]), h.Affine[2][i]))
	}
	for _, part := range []any{&fields, []byte(noExtensions), values} {
		if err := binary.Write(w, binary.LittleEndian, part); err != nil {
			return err
		}
	}
	return nil
}
