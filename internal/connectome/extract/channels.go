package extract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A term is a share of a voxel.
type term struct {
	voxel  int32
	weight float32
}

// A channel is a weighted sum of voxels of one slice, which were all measured at one time.
type channel struct {
	part  int // a region or a part of the brain, or noiseVoxel
	terms []term
}

const noiseVoxel = -1

// A slice has the voxels that some channel needs. Its channels' terms count those alone.
type slice struct {
	voxels   kernel.Matrix // a column of indices for each
	means    []float32
	channels []channel
	// series has a row for each channel, less the mean volume's so that float32 keeps its small changes.
	series kernel.Matrix
}

const (
	// leastCovered is the share of a region that must be in view.
	leastCovered = 0.2
	// mostNoiseVoxels bounds the memory and time of the principal components.
	mostNoiseVoxels = 3000
)

// carry takes the places through a fit, and returns each part's terms, or nil for one that is out of view.
// Each point is shared among the voxels around it, so the terms give what warping the volume and averaging would.
func (p *places) carry(fit *register.Result, mean volume.Volume) (parts [][]term, noise []int32, err error) {
	parts = make([][]term, len(p.points))
	toVoxels, buffers := mean.Affine.Inverse().After(fit.Affine), make([]volume.Volume, parallel.Workers())
	enough := 0.4 * float32(mean.Spacing(0)*mean.Spacing(1)*mean.Spacing(2)) / 64
	var noises [otherParts][]term
	parallel.For(len(parts), func(worker, job int) {
		part := (job + p.regions) % len(parts) // the whole brain is the longest job, so it goes first
		if buffers[worker].Data == nil {
			buffers[worker] = mean.New()
		}
		points, weights := fit.Displace(p.points[part]), &buffers[worker]
		values, touched, covered := make([]float32, points.Cols), make([]int32, 0, 3*points.Cols), 0
		mean.Values(values, points, toVoxels)
		kernel.ZeroMissing(values)
		for i, value := range values {
			if value != 0 {
				covered++
				touched = weights.Spread(toVoxels.Apply(volume.Column(points, i)), touched)
			}
		}
		if covered > 0 && float64(covered) >= leastCovered*float64(points.Cols) {
			parts[part] = make([]term, len(touched))
			for k, i := range touched {
				if parts[part][k] = (term{i, weights.Data[i] / float32(covered)}); part >= p.regions+whiteMatter && weights.Data[i] > enough {
					noises[part-p.regions] = append(noises[part-p.regions], term{i, weights.Data[i]})
				}
			}
		}
		for _, i := range touched {
			weights.Data[i] = 0
		}
	})
	empty := 0
	for _, terms := range parts[:p.regions] {
		if terms == nil {
			empty++
		}
	}
	if allowed := p.regions * connectome.MaxEmptyPercent / 100; empty > allowed {
		return nil, nil, fmt.Errorf("it does not cover the brain: %d of the atlas's %d regions lie outside its slices, and at most %d may", empty, p.regions, allowed)
	}
	all := slices.Concat(noises[:]...)
	// A choice by weight does not depend on the order in which the voxels are stored.
	slices.SortFunc(all, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
	for _, t := range all[:min(len(all), mostNoiseVoxels)] {
		noise = append(noise, t.voxel)
	}
	return parts, noise, nil
}

// bySlice deals the terms out to the slices along an axis.
func bySlice(parts [][]term, noise []int32, mean volume.Volume, axis, volumes int) []slice {
	all := make([]slice, mean.Size[axis])
	stride, count := uint32([3]int{1, mean.Size[0], mean.Size[0] * mean.Size[1]}[axis]), uint32(len(all))
	// ends has where each channel's terms stop, among those of its slice.
	terms, ends := make([][]term, len(all)), make([][]int, len(all))
	add := func(part int, t term) {
		z := uint32(t.voxel) / stride % count
		if s := &all[z]; part == noiseVoxel || len(s.channels) == 0 || s.channels[len(s.channels)-1].part != part {
			s.channels, ends[z] = append(s.channels, channel{part: part}), append(ends[z], 0)
		}
		terms[z] = append(terms[z], t)
		ends[z][len(ends[z])-1] = len(terms[z])
	}
	for part, own := range parts {
		for _, t := range own {
			add(part, t)
		}
	}
	for _, voxel := range noise {
		add(noiseVoxel, term{voxel, 1})
	}
	numbers := make([]int32, len(mean.Data)) // each voxel's in its slice, from 1
	parallel.For(len(all), func(_, z int) {
		s, start := &all[z], 0
		var used []int32
		for k, t := range terms[z] {
			if numbers[t.voxel] == 0 {
				used = append(used, t.voxel)
				numbers[t.voxel] = int32(len(used))
			}
			terms[z][k].voxel = numbers[t.voxel] - 1
		}
		s.voxels, s.means, s.series = kernel.NewMatrix(3, len(used), nil), make([]float32, len(used)), kernel.NewMatrix(len(s.channels), volumes, nil)
		for k, voxel := range used {
			at := mean.Index(int(voxel))
			s.voxels.Data[k], s.voxels.Data[len(used)+k], s.voxels.Data[2*len(used)+k], s.means[k] = float32(at[0]), float32(at[1]), float32(at[2]), mean.Data[voxel]
		}
		for c, end := range ends[z] {
			s.channels[c].terms, start = terms[z][start:end], end
		}
	})
	return all
}
