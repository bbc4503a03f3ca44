package scanfile

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

var testAffine = [3][4]float64{{3, 0, 0, -9}, {0, 3, 0, 0}, {0, 0, 3, 0}}

// withVolume returns the atlas with an image that has one voxel for each region.
func withVolume(atlas *connectome.Atlas) *connectome.Atlas {
	volume := &connectome.Volume{Size: [3]int{len(atlas.Regions), 1, 1}, Affine: testAffine}
	for i := range atlas.Regions {
		volume.Voxels = append(volume.Voxels, uint16(i+1))
	}
	return &connectome.Atlas{Name: atlas.Name, Regions: atlas.Regions, Volume: volume}
}

// testImage holds a series on the grid of withVolume, as the edits leave it.
func testImage(tb testing.TB, series []float64, regions int, edits ...func(*nifti.Header)) string {
	tb.Helper()
	header := nifti.Header{Size: [3]int{regions, 1, 1}, Volumes: len(series) / regions, Affine: testAffine, Space: nifti.MNI}
	for _, edit := range edits {
		edit(&header)
	}
	voxels := make([]float32, len(series))
	for i, v := range series {
		voxels[i] = float32(v)
	}
	var file strings.Builder
	if err := nifti.Write(&file, header, voxels); err != nil {
		tb.Fatal(err)
	}
	return file.String()
}

// resized makes an image's header claim another size.
func resized(image string, size ...int16) string {
	const firstAxis = 42
	file := []byte(image)
	_, _ = binary.Encode(file[firstAxis:], binary.LittleEndian, size)
	return string(file)
}

func TestFlippedImageGoesThroughTheAffine(t *testing.T) {
	want, _ := noise(30, testRegions)
	mirrored := make([]float64, len(want))
	for i := range want {
		mirrored[i] = want[i/testRegions*testRegions+testRegions-1-i%testRegions]
	}
	file := testImage(t, mirrored, testRegions, func(h *nifti.Header) { h.Affine[0] = [4]float64{-3, 0, 0, 24} })
	wantValues(t, readOne(t, withVolume(testAtlas()), file, connectome.Series).Values, want, 1e-5)
}

func TestImageRefusals(t *testing.T) {
	series, _ := noise(30, testRegions)
	edited := func(edit func(*nifti.Header)) string { return testImage(t, series, testRegions, edit) }
	whole := testImage(t, series, testRegions)
	for cause, file := range map[string]string{
		"no affine":                 edited(func(h *nifti.Header) { h.Space = nifti.Unknown }),
		"field of view holds 50%":   edited(func(h *nifti.Header) { h.Affine[0][3] += 18 }),
		"scanner's own tilted grid": edited(func(h *nifti.Header) { h.Space, h.Affine[1][0] = nifti.Scanner, 0.1 }),
		"tilted grid":               edited(func(h *nifti.Header) { h.Space, h.Affine[1][0] = nifti.Aligned, 0.1 }),
		"limit is 0.1 or more":      edited(func(h *nifti.Header) { h.Affine[1][1] = 0.001 }),
		"a 3D image":                testImage(t, series[:testRegions], testRegions),
		"limit is 20000":            resized(whole, testRegions, 1, 1, MaxTimePoints+1),
		"is cut short":              whole[:len(whole)-1],
		"cut short":                 gzipped(whole)[:600],
	} {
		wantRefusal(t, withVolume(testAtlas()), file, cause)
	}
	wantRefusal(t, testAtlas(), whole, "the pack has none")
	wantRefusal(t, nil, whole, "--atlas IMAGE")
}

func FuzzImage(f *testing.F) {
	series, _ := noise(4, 3)
	fuzzReader(f, testImage(f, series, 3), gzipped(testImage(f, series, 3)))
}
