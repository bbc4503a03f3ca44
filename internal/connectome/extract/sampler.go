package extract

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// batchSize is how many volumes are sampled at once, so that each term is fetched once for all of them.
const batchSize = 8

// A sampler reduces volumes to channels.
type sampler struct {
	regions  int
	slices   []slice
	toVoxels volume.Affine
	buffers  [][]float32 // one for each core
}

// sampler makes room for so many volumes.
func (p *places) sampler(fit *register.Result, mean volume.Volume, sliceAxis, volumes int) (*sampler, error) {
	parts, noise, err := p.carry(fit, mean)
	if err != nil {
		return nil, err
	}
	return &sampler{p.regions, bySlice(parts, noise, mean, sliceAxis, volumes), mean.Affine.Inverse(), make([][]float32, parallel.Workers())}, nil
}

// sample fills the channels for up to batchSize volumes, from that time on.
func (s *sampler) sample(time int, volumes []volume.Volume, motions []volume.Affine) {
	var toMoved [batchSize]volume.Affine
	for t, v := range volumes {
		toMoved[t] = s.toVoxels.After(motions[t]).After(v.Affine)
	}
	parallel.For(len(s.slices), func(worker, z int) {
		own := &s.slices[z]
		size := batchSize * len(own.means)
		s.buffers[worker] = slices.Grow(s.buffers[worker], 2*size)
		buffer := s.buffers[worker][:2*size]
		byVolume, byVoxel := kernel.NewMatrix(batchSize, len(own.means), buffer), kernel.NewMatrix(len(own.means), batchSize, buffer[size:])
		for t, v := range volumes {
			changes := byVolume.Row(t)
			v.Values(changes, own.voxels, toMoved[t])
			kernel.Axpy(changes, -1, own.means)
			kernel.ZeroMissing(changes) // a voxel that has moved out of view keeps its mean
		}
		kernel.Transpose(byVoxel, byVolume)
		for c, channel := range own.channels {
			sums := sum(channel.terms, byVoxel.Data)
			copy(own.series.Row(c)[time:], sums[:len(volumes)])
		}
	})
}

// sum is written out so that its eight totals stay in registers.
func sum(terms []term, byVoxel []float32) [batchSize]float32 {
	var a, b, c, d, e, f, g, h float32
	for _, t := range terms {
		at, w := batchSize*int(t.voxel), t.weight
		v := (*[batchSize]float32)(byVoxel[at : at+batchSize])
		a, b, c, d, e, f, g, h = a+w*v[0], b+w*v[1], c+w*v[2], d+w*v[3], e+w*v[4], f+w*v[5], g+w*v[6], h+w*v[7]
	}
	return [...]float32{a, b, c, d, e, f, g, h}
}

// gather moves each channel to the middle of its volume's time, and adds them up into r.
func (s *sampler) gather(r *Result, lags []float64) {
	regions := s.regions
	if lags != nil {
		parallel.For(len(s.slices), func(_, z int) { delay(s.slices[z].series, lags[z]) })
	}
	volumes, parts := s.slices[0].series.Cols, make([][]float64, regions+otherParts)
	var noise []float32
	for _, own := range s.slices {
		for c, channel := range own.channels {
			if channel.part == noiseVoxel {
				noise = append(noise, own.series.Row(c)...)
				continue
			}
			var level float64
			for _, t := range channel.terms {
				level += float64(t.weight * own.means[t.voxel])
			}
			if parts[channel.part] == nil {
				parts[channel.part] = make([]float64, volumes)
			}
			part := parts[channel.part]
			for t, change := range own.series.Row(c) {
				part[t] += level + float64(change)
			}
		}
	}
	r.Regions = slices.Repeat([]float64{math.NaN()}, volumes*regions)
	for region, values := range parts[:regions] {
		for t, value := range values {
			r.Regions[t*regions+region] = value
		}
	}
	r.Confounds.Global, r.Confounds.White, r.Confounds.CSF = parts[regions+wholeBrain], parts[regions+whiteMatter], parts[regions+ventricles]
	r.Confounds.Components = components(kernel.NewMatrix(len(noise)/volumes, volumes, noise))
}
