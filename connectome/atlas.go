package connectome

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/packed"
)

// Limits on an atlas. Memory grows as the square of the regions, and time as the cube.
const (
	MaxRegions = 4096
	MaxVoxels  = 1 << 26 // room for a 0.5 mm grid over the whole head
)

// A Region is one parcel of an atlas.
type Region struct {
	Label int // its value in the label image
	Name  string
	MNI   [3]float32 // centre of mass, in millimetres
}

// An Atlas divides the brain into regions, in the order of a scan's columns.
type Atlas struct {
	Name    string
	Regions []Region
	// Volume is nil, and the regions have no coordinates, when only labels are known.
	Volume *Volume
	// Tissue is nil if scans from the scanner cannot be prepared on this atlas.
	Tissue *Tissue `json:",omitempty"`
}

// A Volume says which region each voxel belongs to.
type Volume struct {
	Size   [3]int
	Affine [3][4]float64        // from voxel indices to MNI millimetres
	Voxels packed.Slice[uint16] // x fastest; 0 outside, else the region's index plus one
}

// NumberedAtlas returns an atlas without a volume. It takes labels from a
// header such as "#2001 #2002" and names from a header of words. Otherwise the
// regions are numbered from 1.
func NumberedAtlas(name string, regions int, header []string) *Atlas {
	if len(header) != regions {
		header = nil
	}
	labels, numeric := headerLabels(header)
	atlas := &Atlas{Name: name, Regions: make([]Region, regions)}
	for i := range atlas.Regions {
		region := &atlas.Regions[i]
		region.Label = i + 1
		if labels != nil {
			region.Label = labels[i]
		}
		if !numeric {
			region.Name = strings.TrimSpace(header[i])
		}
		if region.Name == "" {
			region.Name = "Region " + strconv.Itoa(region.Label)
		}
	}
	return atlas
}

// headerLabels returns nil labels for numbers that cannot be labels, such as
// column positions counted from 0.
func headerLabels(header []string) (labels []int, numeric bool) {
	for _, cell := range header {
		label, err := strconv.Atoi(strings.Trim(cell, "# \t"))
		if err != nil {
			return nil, false
		}
		labels = append(labels, label)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(labels) == 0 || len(distinct) < len(labels) || distinct[0] < 1 {
		return nil, true
	}
	return labels, true
}

// Validate reports whether the atlas is safe to use.
func (a *Atlas) Validate() error {
	if a == nil {
		return errors.New("no atlas")
	}
	if err := checkRegions(len(a.Regions)); err != nil {
		return fmt.Errorf("atlas: %w", err)
	}
	seen := make(map[int]bool, len(a.Regions))
	for _, region := range a.Regions {
		if seen[region.Label] {
			return fmt.Errorf("atlas has label %d twice", region.Label)
		}
		seen[region.Label] = true
		if !allFinite(region.MNI[:]) {
			return fmt.Errorf("atlas label %d has coordinates that are not finite", region.Label)
		}
	}
	if a.Volume == nil {
		return nil
	}
	return cmp.Or(a.Volume.validate(len(a.Regions)), a.Tissue.validate())
}

func (v *Volume) validate(regions int) error {
	voxels, err := checkGrid(v.Size, v.Affine)
	if err != nil {
		return fmt.Errorf("atlas %w", err)
	}
	if len(v.Voxels) != voxels {
		return fmt.Errorf("atlas grid %v needs %d voxels, not %d", v.Size, voxels, len(v.Voxels))
	}
	if highest := int(slices.Max(v.Voxels)); highest > regions {
		return fmt.Errorf("atlas volume names region %d of %d", highest, regions)
	}
	return nil
}

func checkGrid(size [3]int, affine [3][4]float64) (voxels int, err error) {
	voxels = 1
	for _, length := range size {
		if length < 1 || length > MaxVoxels/voxels {
			return 0, fmt.Errorf("grid %v must have 1 to %d voxels", size, MaxVoxels)
		}
		voxels *= length
	}
	square := slices.Concat(affine[0][:], affine[1][:], affine[2][:], []float64{0, 0, 0, 1})
	if !allFinite(square) || mat.Det(mat.NewDense(4, 4, square)) == 0 {
		return 0, errors.New("affine is not finite and invertible")
	}
	return voxels, nil
}

func checkRegions(regions int) error {
	if regions < 2 || regions > MaxRegions {
		return fmt.Errorf("%d regions, where 2 to %d are supported", regions, MaxRegions)
	}
	return nil
}

func allFinite[F float32 | float64](values []F) bool {
	return !slices.ContainsFunc(values, func(v F) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) })
}
