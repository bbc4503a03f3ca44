package nifti

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

var (
	example = Header{
		Size: [3]int{2, 3, 2}, Volumes: 2, Space: MNI,
		Affine: [3][4]float64{{-3, 0, 0, 90}, {0, 2, 0.5, -126}, {0, 0, 4, -72}},
	}
	exampleValues = floats.Span(make([]float64, 24), -10, 13)
)

func encode[T int16 | int32 | float32](tb testing.TB) []byte {
	tb.Helper()
	var values []T
	for _, v := range exampleValues {
		values = append(values, T(v))
	}
	var image bytes.Buffer
	if err := Write(&image, example, values); err != nil {
		tb.Fatal(err)
	}
	return image.Bytes()
}

func edited(tb testing.TB, edit func(*version1)) []byte {
	tb.Helper()
	image := encode[int16](tb)
	var h version1
	if _, err := binary.Decode(image, binary.LittleEndian, &h); err != nil {
		tb.Fatal(err)
	}
	edit(&h)
	if _, err := binary.Encode(image, binary.LittleEndian, &h); err != nil {
		tb.Fatal(err)
	}
	return image
}

// second returns a big-endian NIfTI-2 image of four voxels.
func second(tb testing.TB, h version2) []byte {
	tb.Helper()
	h.Length, h.Magic, h.Datatype = length2, [8]byte{'n', '+', '2'}, typeInt32
	image, err := binary.Append(nil, binary.BigEndian, &h)
	if err != nil {
		tb.Fatal(err)
	}
	return append(image, make([]byte, 20)...)
}

func gzipped(tb testing.TB, data []byte) []byte {
	tb.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(data); errors.Join(err, w.Close()) != nil {
		tb.Fatal("cannot compress")
	}
	return packed.Bytes()
}

func decode(image []byte) (Header, []float64, error) {
	r, err := NewReader(bytes.NewReader(image))
	if err != nil {
		return Header{}, nil, err
	}
	twin, _ := NewReader(bytes.NewReader(image))
	var values []float64
	for {
		volume, err := r.Next()
		if r.Voxels() < 1<<16 {
			mustFillAlike(twin, volume, err)
		}
		if errors.Is(err, io.EOF) {
			return r.Header, values, nil
		} else if err != nil {
			return Header{}, nil, err
		}
		values = append(values, volume...)
	}
}

// mustFillAlike holds Fill to Next in every test that decodes.
func mustFillAlike(r *Reader, want []float64, wantErr error) {
	got := make([]float32, r.Voxels())
	if err := r.Fill(got); (err == nil) != (wantErr == nil) {
		panic(fmt.Sprintf("Fill gave %v, and Next %v", err, wantErr))
	}
	for i, value := range want {
		if size := math.Abs(value) + math.Abs(r.intercept); size+math.Abs(r.slope) < 1e30 && !(math.Abs(float64(got[i])-value) <= 1e-6*size+1e-30) {
			panic(fmt.Sprintf("Fill gave %v, and Next %v", got[i], value))
		}
	}
}

func TestRoundTrip(t *testing.T) {
	noOffset := edited(t, func(h *version1) { h.Offset = 0 })
	for i, image := range [][]byte{encode[int16](t), encode[int32](t), gzipped(t, encode[float32](t)), noOffset} {
		if h, values, err := decode(image); err != nil || h != example || !slices.Equal(values, exampleValues) {
			t.Errorf("image %d: %+v, %v, %v", i, h, values, err)
		}
	}
}

func TestAgreesWithNibabel(t *testing.T) {
	dir := t.TempDir()
	python := exec.CommandContext(t.Context(), need.Python(t, "nibabel"), "testdata/nibabel_images.py", dir)
	python.Stderr = t.Output()
	output, err := python.Output()
	var images map[string]struct{ Affine, Values []float64 }
	if err := errors.Join(err, json.Unmarshal(output, &images)); err != nil || len(images) == 0 {
		t.Fatal(err)
	}
	for name, want := range images {
		image, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		h, values, err := decode(image)
		affine := slices.Concat(h.Affine[0][:], h.Affine[1][:], h.Affine[2][:])
		if err != nil || !floats.EqualApprox(values, want.Values, 1e-12) || !floats.EqualApprox(affine, want.Affine, 1e-5) {
			t.Errorf("%s: affine %v, want %v; error %v", name, affine, want.Affine, err)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for _, image := range [][]byte{encode[int16](t), gzipped(t, encode[int16](t))} {
		for n := range image {
			if _, _, err := decode(image[:n]); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("cut at %d of %d: %v", n, len(image), err)
			}
		}
	}
}

func TestBadImagesAreRefusedWithTheCause(t *testing.T) {
	damaged := gzipped(t, encode[int16](t))
	damaged[len(damaged)-6]++
	for cause, image := range map[string][]byte{
		"not a NIfTI":     []byte("#1\t#2\n"),
		"checksum":        damaged,
		".hdr and .img":   edited(t, func(h *version1) { h.Magic[1] = 'i' }),
		"9 dimensions":    edited(t, func(h *version1) { h.Dim[0] = 9 }),
		"is empty":        edited(t, func(h *version1) { h.Dim[2] = -3 }),
		"voxels a volume": edited(t, func(h *version1) { h.Dim = [8]int16{3, 30000, 30000, 30000} }),
		"GiB":             edited(t, func(h *version1) { h.Dim = [8]int16{4, 400, 400, 400, 30000} }),
		"series of":       edited(t, func(h *version1) { h.Dim[0], h.Dim[5] = 5, 3 }),
		"data type 128":   edited(t, func(h *version1) { h.Datatype = 128 }),
		"does not begin":  edited(t, func(h *version1) { h.Offset = 1e30 }),
		"invertible":      edited(t, func(h *version1) { h.Srow[0] = 0 }),
		"left and right":  edited(t, func(h *version1) { h.Qform, h.Pixdim[0] = 1, 1 }),
		"CIFTI":           second(t, version2{Intent: 3002, Dim: [8]int64{6, 1, 1, 1, 1, 2, 2}}),
		"scaling":         edited(t, func(h *version1) { h.Intercept = float32(math.NaN()) }),
	} {
		if _, _, err := decode(image); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error is %v, want one with %q", err, cause)
		}
	}
}

func TestIsSingleVolume(t *testing.T) {
	for name, test := range map[string]struct {
		image []byte
		want  bool
	}{
		"a series":       {encode[int16](t), false},
		"a warp":         {edited(t, func(h *version1) { h.Dim = [8]int16{5, 2, 2, 2, 1, 3} }), true},
		"a NIfTI-2 mask": {second(t, version2{Dim: [8]int64{3, 2, 2, 1, 7}}), true},
		"a CIFTI series": {second(t, version2{Intent: 3002, Dim: [8]int64{6, 1, 1, 1, 1, 2, 2}}), false},
		"text":           {[]byte("damaged"), false},
	} {
		if got := IsSingleVolume(bytes.NewReader(test.image)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAClaimedSizeTakesNoMemory(t *testing.T) {
	image := edited(t, func(h *version1) { h.Dim = [8]int16{3, 400, 400, 400} })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := decode(image)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 1<<20 {
		t.Errorf("took %d bytes; error %v", taken, err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(second(f, version2{Dim: [8]int64{2, 2, 2}, Qform: 1, Slope: 2}))
	f.Add(encode[float32](f))
	f.Add(gzipped(f, encode[int16](f)))
	f.Fuzz(func(t *testing.T, image []byte) {
		if h, values, err := decode(image); err == nil && (len(values) == 0 || len(values) != h.Voxels()*h.Volumes) {
			t.Errorf("%d values for %+v", len(values), h)
		}
	})
}
