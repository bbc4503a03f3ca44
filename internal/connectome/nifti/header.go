package nifti

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Limits on an image, which [NewReader] enforces before it takes memory.
const (
	MaxVoxels  = 1 << 26 // in one volume
	MaxVolumes = 1 << 15
	MaxBytes   = 1 << 34 // of voxel data, unpacked
	maxOffset  = 1 << 26 // of the voxel data, after the header's extensions
)

// The repetition times that a scanner could have, in seconds.
const (
	MinRepetitionTime = 0.03
	MaxRepetitionTime = 30.0
)

// A Space says what an image's coordinates refer to.
type Space int

// The spaces of the standard's sform and qform codes.
const (
	Unknown Space = iota // the affine holds the voxel sizes and nothing else
	Scanner
	Aligned
	Talairach
	MNI
	Template
)

// A Header describes an image.
type Header struct {
	Size    [3]int
	Volumes int
	// Affine maps voxel indices to millimetres. It is the sform if there is
	// one, and otherwise the qform.
	Affine [3][4]float64
	Space  Space
	// RepetitionTime is the seconds between volumes, and zero if the header does not say.
	RepetitionTime float64
}

// Voxels returns the length of one volume.
func (h *Header) Voxels() int { return h.Size[0] * h.Size[1] * h.Size[2] }

// Position returns where the voxel with those indices lies, in millimetres.
func (h *Header) Position(x, y, z float64) (mm [3]float64) {
	for i, row := range h.Affine {
		mm[i] = row[0]*x + row[1]*y + row[2]*z + row[3]
	}
	return mm
}

// version1 is the layout of nifti1.h.
type version1 struct {
	Length           int32
	_                [36]byte
	Dim              [8]int16
	_                [14]byte
	Datatype, Bits   int16
	_                [2]byte
	Pixdim           [8]float32
	Offset           float32
	Slope, Intercept float32
	_                [3]byte
	Units            uint8
	_                [128]byte
	Qform, Sform     int16
	Quatern          [6]float32
	Srow             [12]float32
	_                [16]byte
	Magic            [4]byte
}

// version2 is the layout of nifti2.h. It is wide enough to hold either version.
type version2 struct {
	Length           int32
	Magic            [8]byte
	Datatype, Bits   int16
	Dim              [8]int64
	_                [24]byte
	Pixdim           [8]float64
	Offset           int64
	Slope, Intercept float64
	_                [152]byte
	Qform, Sform     int32
	Quatern          [6]float64
	Srow             [12]float64
	_                [4]byte
	Units, Intent    int32
	_                [32]byte
}

const length1, length2 = 348, 540

var errNotNIfTI = errors.New("not a NIfTI image")

func convert[To, From int16 | int64 | float32 | float64](dst []To, src []From) {
	for i, v := range src {
		dst[i] = To(v)
	}
}

func (h *version1) widen() *version2 {
	wide := &version2{
		Length: h.Length, Datatype: h.Datatype, Offset: -1, Units: int32(h.Units),
		Slope: float64(h.Slope), Intercept: float64(h.Intercept), Qform: int32(h.Qform), Sform: int32(h.Sform),
	}
	if h.Offset >= 0 && h.Offset <= maxOffset {
		wide.Offset = int64(h.Offset)
	}
	copy(wide.Magic[:], h.Magic[:])
	convert(wide.Dim[:], h.Dim[:])
	convert(wide.Pixdim[:], h.Pixdim[:])
	convert(wide.Quatern[:], h.Quatern[:])
	convert(wide.Srow[:], h.Srow[:])
	return wide
}

// Detect says whether a file, once unpacked, opens as a NIfTI header does.
func Detect(start []byte) bool {
	isLength := func(n uint32) bool { return n == length1 || n == length2 }
	return len(start) >= 4 && (isLength(binary.LittleEndian.Uint32(start)) || isLength(binary.BigEndian.Uint32(start)))
}

// IsSingleVolume says whether an unpacked file is an image without a time axis,
// such as an atlas, a mask or a warp. It reads only the header.
func IsSingleVolume(src io.Reader) bool {
	h, _, err := readFields(src)
	return err == nil && !h.isCIFTI() && (h.Dim[0] < 4 || h.Dim[4] <= 1)
}

func (h *version2) isCIFTI() bool { return h.Intent >= 3000 && h.Intent < 3100 }

// readFields tells version and byte order from the header's own length.
func readFields(src io.Reader) (*version2, binary.ByteOrder, error) {
	var length [4]byte
	if _, err := io.ReadFull(src, length[:]); err != nil {
		return nil, nil, cutShort("the header", err)
	}
	src = io.MultiReader(bytes.NewReader(length[:]), src)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		switch order.Uint32(length[:]) {
		case length1:
			var h version1
			err := binary.Read(src, order, &h)
			return h.widen(), order, cutShort("the header", err)
		case length2:
			var h version2
			err := binary.Read(src, order, &h)
			return &h, order, cutShort("the header", err)
		}
	}
	return nil, nil, errNotNIfTI
}

func (h *version2) header() (Header, error) {
	switch string(h.Magic[:4]) {
	case "n+1\x00", "n+2\x00":
	case "ni1\x00", "ni2\x00":
		return Header{}, errors.New("this is the header of a .hdr and .img pair: save the image as one .nii file")
	default:
		return Header{}, errNotNIfTI
	}
	if h.isCIFTI() {
		return Header{}, errors.New("a CIFTI file cannot be read: give the regions' time series as text, or a volume in MNI space")
	}
	dim, err := h.dimensions()
	if err != nil {
		return Header{}, err
	}
	header := Header{Size: [3]int(dim[:3]), Volumes: dim[3], RepetitionTime: h.repetitionTime()}
	header.Affine, header.Space = h.affine()
	m := square(header.Affine)
	if !finite(mat.Sum(m)) || mat.Det(m) == 0 {
		return Header{}, errors.New("the image's affine is not finite and invertible")
	}
	// The two may lead to different spaces, but never to mirror images. A qform's hand is the sign of Pixdim[0].
	if h.Sform > 0 && h.Qform > 0 && h.Pixdim[0]*mat.Det(m) < 0 {
		return Header{}, errors.New("the image's sform and qform disagree on left and right: copy the correct one over the other, as with fslorient")
	}
	return header, nil
}

func (h *version2) dimensions() ([4]int, error) {
	dim := [4]int{1, 1, 1, 1}
	if h.Dim[0] < 1 || h.Dim[0] > 7 {
		return dim, fmt.Errorf("the header claims %d dimensions", h.Dim[0])
	}
	sizes, voxels := h.Dim[1:][:h.Dim[0]], int64(1)
	for i, size := range sizes {
		switch {
		case size < 1:
			return dim, fmt.Errorf("the image's size %v is empty", sizes)
		case i < 3 && size > MaxVoxels/voxels:
			return dim, fmt.Errorf("the image's size %v is past the limit of %d voxels a volume", sizes, MaxVoxels)
		case i == 3 && size > MaxVolumes:
			return dim, fmt.Errorf("the image has %d volumes, and the limit is %d", size, MaxVolumes)
		case i > 3 && size > 1:
			return dim, fmt.Errorf("the image's size %v is not that of a volume or a series of volumes", sizes)
		case i < 3:
			dim[i], voxels = int(size), voxels*size
		case i == 3:
			dim[i] = int(size)
		}
	}
	return dim, nil
}

func (h *version2) affine() (affine [3][4]float64, space Space) {
	switch {
	case h.Sform > 0:
		space = Space(h.Sform)
		for i := range affine {
			affine[i] = [4]float64(h.Srow[4*i:])
		}
	case h.Qform > 0:
		affine, space = h.qform(), Space(h.Qform)
	default:
		for i := range affine {
			affine[i][i] = h.voxelSize(i)
		}
	}
	const unitMask, metres, microns = 7, 1, 3
	if toMillimetres, ok := map[int32]float64{metres: 1e3, microns: 1e-3}[h.Units&unitMask]; ok {
		for i := range 12 {
			affine[i/4][i%4] *= toMillimetres
		}
	}
	return affine, space
}

// repetitionTime trusts the number over its unit, which writers often get wrong:
// no run has volumes 100 s or 30 ms apart.
func (h *version2) repetitionTime() float64 {
	const unitMask, none, milliseconds, microseconds = 0x38, 0, 16, 24
	step, unit := h.Pixdim[4], h.Units&unitMask
	switch {
	case unit > microseconds, unit == none && step == 1: // not time, or a writer's default
		return 0
	case unit == microseconds:
		step /= 1e6
	case step >= 100, unit == milliseconds && step > MaxRepetitionTime:
		step /= 1e3
	}
	if step >= MinRepetitionTime && step <= MaxRepetitionTime {
		return math.Round(step*1e6) / 1e6 // undoes single precision
	}
	return 0
}

func (h *version2) voxelSize(axis int) float64 {
	if size := math.Abs(h.Pixdim[1+axis]); size != 0 {
		return size
	}
	return 1
}

func (h *version2) qform() (affine [3][4]float64) {
	q := quat.Number{Imag: h.Quatern[0], Jmag: h.Quatern[1], Kmag: h.Quatern[2]}
	// Less than this is the rounding of a half turn, which a root would magnify.
	const rounding = 3e-7
	if rest := 1 - quat.Abs(q)*quat.Abs(q); rest > rounding {
		q.Real = math.Sqrt(rest)
	}
	rotation := r3.Rotation(quat.Scale(1/quat.Abs(q), q)).Mat()
	for i := range 3 {
		for j := range 3 {
			affine[i][j] = rotation.At(i, j) * h.voxelSize(j)
		}
		if leftHanded := h.Pixdim[0] < 0; leftHanded {
			affine[i][2] *= -1
		}
		affine[i][3] = h.Quatern[3+i]
	}
	return affine
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
