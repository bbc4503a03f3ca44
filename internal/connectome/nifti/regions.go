package nifti

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/element"
)

const (
	minCoveragePercent = 90  // of the atlas's labelled voxels, within the field of view
	minVoxelVolume     = 0.1 // mm³, which bounds the slabs' memory
	// slack is the rounding in an affine of single precision, in voxels.
	slack = 1e-4
)

// A slab is as many consecutive voxels as the reader's buffer holds.
type slab struct {
	voxels int
	shares []share
}

// A share is those of a slab's voxels that lie in one region.
type share struct {
	region int
	voxels []uint16
}

// RegionMeans reads the whole image, and appends a row for each volume with the
// mean of each of the atlas's regions. The atlas must have a Volume.
//
// Each voxel goes to the region of the atlas's nearest voxel. One that is not
// finite counts as 0, and a region without voxels is NaN. Only the voxels
// within regions are decoded, and no volume is held in memory.
func (r *Reader) RegionMeans(dst []float64, atlas *connectome.Atlas) ([]float64, error) {
	if err := r.checkPlacement(atlas); err != nil {
		return dst, err
	}
	slabs := r.slabs(atlas, bufferBytes/r.format.Size)
	sums, counts := make([]float64, len(atlas.Regions)), make([]float64, len(atlas.Regions))
	for _, slab := range slabs {
		for _, share := range slab.shares {
			counts[share.region] += float64(len(share.voxels))
		}
	}
	picked := make([]byte, bufferBytes)
	for r.done < r.Volumes {
		clear(sums)
		if err := r.endVolume(r.sumVolume(sums, slabs, picked)); err != nil {
			return dst, err
		}
		floats.Div(sums, counts)
		dst = append(dst, sums...)
	}
	return dst, nil
}

func (r *Reader) sumVolume(sums []float64, slabs []slab, picked []byte) error {
	for _, slab := range slabs {
		data, err := element.Take(r.src, slab.voxels*r.format.Size)
		if err != nil {
			return err
		}
		for _, share := range slab.shares {
			sums[share.region] += r.sum(data, share.voxels, picked)
		}
	}
	return nil
}

// sum adds up the finite values of those voxels.
func (r *Reader) sum(data []byte, voxels []uint16, picked []byte) (sum float64) {
	if r.plainFloats {
		if sum := sumFloat32(data, voxels); finite(sum) {
			return sum
		}
	}
	r.values = r.scaled(r.format.Decode(r.values[:0], r.format.Pick(picked, data, voxels)))
	for _, v := range r.values {
		if finite(v) {
			sum += v
		}
	}
	return sum
}

// sumFloat32 keeps two sums, so that one addition need not wait for the last.
func sumFloat32(data []byte, voxels []uint16) float64 {
	value := func(voxel uint16) float64 {
		at := 4 * int(voxel)
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[at : at+4 : at+4])))
	}
	var even, odd float64
	for i := 1; i < len(voxels); i += 2 {
		even, odd = even+value(voxels[i-1]), odd+value(voxels[i])
	}
	if len(voxels)%2 == 1 {
		even += value(voxels[len(voxels)-1])
	}
	return even + odd
}

// checkPlacement refuses an image whose header shows that it is no whole brain in the atlas's space.
func (h *Header) checkPlacement(atlas *connectome.Atlas) error {
	if h.Space == Unknown {
		return errors.New("the image has no affine (sform or qform), so it cannot be placed in MNI space")
	}
	if percent := h.coveragePercent(atlas.Volume); percent < minCoveragePercent {
		return fmt.Errorf("the image's field of view holds %d%% of atlas %s, and %d%% is needed: give a whole brain in MNI space",
			percent, atlas.Name, minCoveragePercent)
	}
	// These codes alone say little, since some tools give one of them to all that they write.
	if h.Space <= Aligned && h.isOblique() {
		return errors.New("the image lies on the scanner's own tilted grid: preprocess it and register it to MNI space")
	}
	if volume := math.Abs(mat.Det(square(h.Affine))); volume < minVoxelVolume {
		return fmt.Errorf("the image's voxels are %.2g cubic mm, and the limit is %g or more", volume, minVoxelVolume)
	}
	return nil
}

func (h *Header) isOblique() bool {
	for _, row := range h.Affine {
		if floats.Norm(row[:3], 1) > 1.001*floats.Norm(row[:3], math.Inf(1)) {
			return true
		}
	}
	return false
}

func (h *Header) coveragePercent(atlas *connectome.Volume) int {
	toImage := between(atlas.Affine, h.Affine)
	inside, labelled := 0, 0
	for i, region := range atlas.Voxels {
		if region == 0 {
			continue
		}
		labelled++
		x, y, z := i%atlas.Size[0], i/atlas.Size[0]%atlas.Size[1], i/atlas.Size[0]/atlas.Size[1]
		if nearest(&toImage, x, y, z, h.Size, 0.5) >= 0 {
			inside++
		}
	}
	return 100 * inside / max(labelled, 1)
}

// slabs lays the atlas over the image's grid.
func (h *Header) slabs(atlas *connectome.Atlas, slabVoxels int) (slabs []slab) {
	toAtlas, volume := between(h.Affine, atlas.Volume.Affine), atlas.Volume
	byRegion, voxels := make([][]uint16, len(atlas.Regions)), 0
	endSlab := func() {
		s := slab{voxels: voxels}
		for region, own := range byRegion {
			if byRegion[region] = own[:0]; len(own) > 0 {
				s.shares = append(s.shares, share{region, slices.Clone(own)})
			}
		}
		slabs, voxels = append(slabs, s), 0
	}
	for z := range h.Size[2] {
		for y := range h.Size[1] {
			for x := range h.Size[0] {
				if voxels == slabVoxels {
					endSlab()
				}
				// As in nilearn, the atlas ends at the centres of its outermost voxels.
				if i := nearest(&toAtlas, x, y, z, volume.Size, slack); i >= 0 && volume.Voxels[i] > 0 {
					own := &byRegion[volume.Voxels[i]-1]
					*own = append(*own, uint16(voxels))
				}
				voxels++
			}
		}
	}
	endSlab()
	return slabs
}

// nearest returns the index of the voxel of another grid at which a voxel lies,
// or -1 if that is more than margin beyond the grid's outermost centres.
func nearest(transform *[3][4]float64, x, y, z int, size [3]int, margin float64) int {
	index := 0
	for axis := 2; axis >= 0; axis-- {
		row := &transform[axis]
		at := row[0]*float64(x) + row[1]*float64(y) + row[2]*float64(z) + row[3]
		if inside := at > -margin && at < float64(size[axis]-1)+margin; !inside {
			return -1
		}
		index = index*size[axis] + min(int(at+0.5+slack), size[axis]-1)
	}
	return index
}

// between returns the transform from one grid's voxel indices to another's.
func between(from, to [3][4]float64) (transform [3][4]float64) {
	var solved mat.Dense
	_ = solved.Solve(square(to), square(from)) // both are invertible, and a near-singular grid covers nothing
	for i := range transform {
		mat.Row(transform[i][:], i, &solved)
	}
	return transform
}

func square(affine [3][4]float64) *mat.Dense {
	m := mat.NewDense(4, 4, nil)
	for i, row := range affine {
		m.SetRow(i, row[:])
	}
	m.Set(3, 3, 1)
	return m
}
