// Package atlasfile reads and writes atlases as a label image with a table of
// names beside it. Call [Find] for an atlas by name, or [Load] for any image.
package atlasfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// Load reads a NIfTI image in which each voxel holds its region's label, or 0.
// The regions are in ascending order of label. One that no table beside the
// image names is called by its number. Tissue maps beside the image are read too.
func Load(imagePath string) (*connectome.Atlas, error) {
	atlas, err := loadImage(imagePath)
	if err != nil {
		return nil, fmt.Errorf("atlas %s: %w", imagePath, err)
	}
	if atlas.Tissue, err = LoadTissue(filepath.Dir(imagePath)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	table, err := findTable(imagePath)
	if err != nil || table == "" {
		return atlas, err
	}
	if err := nameRegions(atlas.Regions, table); err != nil {
		return nil, fmt.Errorf("atlas table %s: %w", table, err)
	}
	return atlas, nil
}

func loadImage(path string) (*connectome.Atlas, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	image, err := nifti.NewReader(file)
	if err != nil {
		return nil, err
	}
	if image.Volumes > 1 {
		return nil, fmt.Errorf("the image has %d volumes, but a label image has one", image.Volumes)
	}
	if image.Space == nifti.Unknown {
		return nil, errors.New("the image has no sform or qform, so left cannot be told from right")
	}
	values, err := image.Next()
	if err != nil {
		return nil, err
	}
	labels, voxels, err := indexLabels(values)
	if err != nil {
		return nil, err
	}
	header := make([]string, len(labels))
	for i, label := range labels {
		header[i] = fmt.Sprint(label)
	}
	atlas := connectome.NumberedAtlas(Name(path), len(labels), header)
	atlas.Volume = &connectome.Volume{Size: image.Size, Affine: image.Affine, Voxels: voxels}
	locate(atlas.Regions, &image.Header, voxels)
	return atlas, atlas.Validate()
}

// indexLabels returns the distinct labels, and each voxel's place among them from 1.
func indexLabels(values []float64) ([]int, []uint16, error) {
	const rounding = 0.01 // a scaled integer image is not exact
	index := make(map[int]uint16)
	for _, v := range values {
		label := math.Round(v)
		if math.Abs(v-label) > rounding || label < 0 || label > math.MaxInt32 {
			return nil, nil, fmt.Errorf("the image holds %g, but a label image has only whole numbers from 0", v)
		}
		if label > 0 {
			index[int(label)] = 0
		}
		if len(index) > connectome.MaxRegions {
			return nil, nil, fmt.Errorf("the image has more than %d labels", connectome.MaxRegions)
		}
	}
	labels := slices.Sorted(maps.Keys(index))
	for i, label := range labels {
		index[label] = uint16(i + 1)
	}
	voxels := make([]uint16, len(values))
	for i, v := range values {
		if v > rounding {
			voxels[i] = index[int(math.Round(v))]
		}
	}
	return labels, voxels, nil
}

// locate sets each region's centre of mass.
func locate(regions []connectome.Region, image *nifti.Header, voxels []uint16) {
	sums := make([]struct{ x, y, z, count float64 }, len(regions)+1)
	width, depth := image.Size[0], image.Size[1]
	for i, region := range voxels {
		sum := &sums[region]
		sum.x += float64(i % width)
		sum.y += float64(i / width % depth)
		sum.z += float64(i / width / depth)
		sum.count++
	}
	for i, sum := range sums[1:] {
		for axis, mm := range image.Position(sum.x/sum.count, sum.y/sum.count, sum.z/sum.count) {
			regions[i].MNI[axis] = float32(mm)
		}
	}
}
