// Package paint makes a run as a scanner would, from region series and a head.
// It serves the demo and the tests. Call [NewHead] or [Synthetic], then [Head.Volumes].
package paint

import (
	"iter"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// A Head is a mean volume, and the region whose signal each voxel carries.
type Head struct {
	volume.Volume
	region []uint16  // plus one, or 0
	grey   []float32 // each voxel's share of grey matter
}

// NewHead takes a mean volume, and the way from its millimetres to MNI's.
func NewHead(mean volume.Volume, atlas *connectome.Atlas, toMNI func(volume.Point) volume.Point) *Head {
	gm, _, _ := extract.Maps(atlas.Tissue)
	regions, places := make([]uint16, mean.Voxels()), make([]volume.Point, mean.Voxels())
	toLabels, size := volume.Affine(atlas.Volume.Affine).Inverse(), atlas.Volume.Size
	for i, at := range mean.Positions() {
		places[i] = toMNI(at)
		label := toLabels.Apply(places[i])
		if x, y, z := int(label[0]+0.5), int(label[1]+0.5), int(label[2]+0.5); min(x, y, z) >= 0 && x < size[0] && y < size[1] && z < size[2] {
			regions[i] = atlas.Volume.Voxels[x+size[0]*(y+size[1]*z)]
		}
	}
	return &Head{mean, regions, gm.At(volume.Columns(places))}
}

// Synthetic returns a head that is made of the atlas's own tissue maps, on a
// scanner's grid. pose maps MNI space to the scanner's.
func Synthetic(atlas *connectome.Atlas, grid volume.Grid, pose volume.Affine) *Head {
	gm, wm, csf := extract.Maps(atlas.Tissue)
	model := gm.Map(func(i int, grey float32) float32 { return 30 + 1000*grey + 780*wm.Data[i] + 1300*csf.Data[i] })
	model.Affine = pose.After(model.Affine)
	toMNI := pose.Inverse()
	mean := model.Resample(grid)
	for i, at := range grid.Positions() { // a coil is more sensitive near the back of the head
		mean.Data[i] = max(mean.Data[i], 30) * float32(math.Exp(-at[1]/400))
	}
	return NewHead(mean, atlas, toMNI.Apply)
}

// Motion returns a head's slow wandering, with a small jerk now and then. amount is about the mean framewise displacement in millimetres.
func Motion(volumes int, amount float64, random *rand.Rand) []volume.Affine {
	motions := make([]volume.Affine, volumes)
	var p [6]float64
	for t := range motions {
		step := amount / 6
		if random.IntN(25) == 0 {
			step *= 6
		}
		for i := range p {
			p[i] = 0.99*p[i] + step*random.NormFloat64()
		}
		motions[t] = volume.Translation(volume.Point(p[:3])).After(volume.Rotation(volume.Point{p[3] / 50, p[4] / 50, p[5] / 50}))
	}
	return motions
}

// Volumes yields a volume for each of the scan's time points, which is valid
// until the next. Each region's signal varies by 1% in pure grey matter. The run
// has thermal noise and a drift, and its first volumes are bright.
func (h *Head) Volumes(scan *connectome.Scan, motions []volume.Affine, random *rand.Rand) iter.Seq[[]float32] {
	const signal, thermal, drift = 0.01, 0.008, 0.02
	means, gains, column := make([]float64, scan.Regions), make([]float64, scan.Regions), make([]float64, scan.TimePoints)
	for region := range means {
		for t := range column {
			column[t] = scan.Values[t*scan.Regions+region]
		}
		mean, spread := stat.MeanStdDev(column, nil)
		means[region], gains[region] = mean, signal/max(spread, 1e-9)
	}
	// Drawing from a store of noise is several times quicker than making it all.
	noise, brain := make([]float32, 2*h.Voxels()), 2*h.Threshold()
	for i := range noise {
		noise[i] = float32(thermal*random.NormFloat64()) * brain
	}
	return func(yield func([]float32) bool) {
		still, changes := h.New(), make([]float32, scan.Regions+1)
		for t := range scan.TimePoints {
			for region, mean := range means {
				changes[region+1] = float32((scan.Values[t*scan.Regions+region] - mean) * gains[region])
			}
			level := float32(1 + drift*float64(t)/float64(scan.TimePoints) + 0.15*math.Exp(-1.5*float64(t)))
			for i, value := range h.Data {
				still.Data[i] = level * value * (1 + h.grey[i]*changes[h.region[i]])
			}
			moved := still.Moved(motions[t])
			kernel.Axpy(moved.Data, 1, noise[random.IntN(h.Voxels()):][:h.Voxels()])
			if !yield(moved.Data) {
				return
			}
		}
	}
}
