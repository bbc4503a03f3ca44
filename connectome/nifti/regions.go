package nifti

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/connectome"
)

const (
	minCoveragePercent = 90  // of the atlas's labelled voxels, within the field of view
	minVoxelVolume     = 0.1 // mm³, which bounds the number of runs
	// slack is the rounding in an affine of single precision, in voxels.
	slack = 1e-4
)

// A run is voxels that are stored together and lie in one region.
type run struct {
	start, length int32
	region        uint16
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
	runs := r.runs(atlas.Volume)
	sums, counts := make([]float64, len(atlas.Regions)), make([]float64, len(atlas.Regions))
	for _, run := range runs {
		counts[run.region] += float64(run.length)
	}
	for r.done < r.Volumes {
		clear(sums)
		if err := r.endVolume(r.sumVolume(sums, runs)); err != nil {
			return dst, err
		}
		floats.Div(sums, counts)
		dst = append(dst, sums...)
	}
	return dst, nil
}

func (r *Reader) sumVolume(sums []float64, runs []run) error {
	at := 0
	for _, run := range runs {
		if _, err := r.src.Discard((int(run.start) - at) * r.format.Size); err != nil {
			return err
		}
		if err := r.read(int(run.length)); err != nil {
			return err
		}
		sum := 0.0
		for _, v := range r.values {
			if finite(v) {
				sum += v
			}
		}
		sums[run.region] += sum
		at = int(run.start + run.length)
	}
	_, err := r.src.Discard((r.Voxels() - at) * r.format.Size)
	return err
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
	// The code alone says little, since some tools mark all that they write as the scanner's.
	if h.Space == Scanner && h.isOblique() {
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

// runs lays the atlas over the image's grid.
func (h *Header) runs(atlas *connectome.Volume) []run {
	toAtlas := between(h.Affine, atlas.Affine)
	var runs []run
	at := int32(-1)
	for z := range h.Size[2] {
		for y := range h.Size[1] {
			for x := range h.Size[0] {
				at++
				// As in nilearn, the atlas ends at the centres of its outermost voxels.
				i := nearest(&toAtlas, x, y, z, atlas.Size, slack)
				if i < 0 || atlas.Voxels[i] == 0 {
					continue
				}
				region := atlas.Voxels[i] - 1
				if last := len(runs) - 1; x > 0 && last >= 0 && runs[last].region == region && runs[last].start+runs[last].length == at {
					runs[last].length++
				} else {
					runs = append(runs, run{at, 1, region})
				}
			}
		}
	}
	return runs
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
