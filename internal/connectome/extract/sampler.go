package extract

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/kernel"
)

// A channel is a weighted sum of voxels of one slice, which were all measured at one time.
type channel struct {
	part  int // a region or a part of the brain, or noiseVoxel
	slice int
}

const noiseVoxel = -1

// A term adds a share of a voxel to a channel.
type term struct {
	voxel, channel int32
	weight         float32
}

// A sampler reduces volumes to channels.
type sampler struct {
	regions  int
	mean     volume.Volume
	toVoxels volume.Affine
	channels []channel
	terms    []term // in order of voxel
	// voxels has the indices of each voxel that has terms, and ends where its terms do.
	voxels []voxel
}

type voxel struct {
	at  [3]int16
	end int32
}

const (
	// leastCovered is the share of a region that must be in view.
	leastCovered = 0.2
	// mostNoiseVoxels bounds the memory and time of the principal components.
	mostNoiseVoxels = 2000
)

// sampler carries the places through a fit. Each point is shared among the
// voxels around it, so a channel gives what warping the volume and averaging would.
func (p *places) sampler(fit *register.Result, mean volume.Volume, sliceAxis int) (*sampler, error) {
	s := &sampler{regions: p.regions, mean: mean, toVoxels: mean.Affine.Inverse()}
	weights, empty := mean.New(), 0
	var touched, noise []int32
	for part, points := range p.points {
		covered := 0
		touched = touched[:0]
		for _, point := range points {
			at := s.toVoxels.Apply(fit.Apply(point))
			if value, _ := mean.At(at); value != 0 {
				covered++
				touched = weights.Spread(at, touched)
			}
		}
		inView := covered > 0 && float64(covered) >= leastCovered*float64(len(points))
		if !inView && part < p.regions {
			empty++
		}
		first := len(s.channels)
		for _, i := range touched {
			weight := weights.Data[i]
			if weights.Data[i] = 0; !inView {
				continue
			}
			own := channel{part, int(mean.Index(int(i))[sliceAxis])}
			k := slices.Index(s.channels[first:], own)
			if k < 0 {
				k, s.channels = len(s.channels)-first, append(s.channels, own)
			}
			s.terms = append(s.terms, term{i, int32(first + k), weight / float32(covered)})
			if part >= p.regions+whiteMatter && weight > 0.4*float32(mean.Spacing(0)*mean.Spacing(1)*mean.Spacing(2))/64 {
				noise = append(noise, i)
			}
		}
	}
	if allowed := p.regions * connectome.MaxEmptyPercent / 100; empty > allowed {
		return nil, fmt.Errorf("it does not cover the brain: %d of the atlas's %d regions lie outside its slices, and at most %d may", empty, p.regions, allowed)
	}
	slices.Sort(noise)
	for k := range min(len(noise), mostNoiseVoxels) {
		i := noise[k*len(noise)/min(len(noise), mostNoiseVoxels)]
		s.terms = append(s.terms, term{i, int32(len(s.channels)), 1})
		s.channels = append(s.channels, channel{noiseVoxel, int(mean.Index(int(i))[sliceAxis])})
	}
	slices.SortFunc(s.terms, func(a, b term) int { return cmp.Or(int(a.voxel-b.voxel), int(a.channel-b.channel)) })
	for k, t := range s.terms {
		if k+1 == len(s.terms) || s.terms[k+1].voxel != t.voxel {
			at := mean.Index(int(t.voxel))
			s.voxels = append(s.voxels, voxel{[3]int16{int16(at[0]), int16(at[1]), int16(at[2])}, int32(k + 1)})
		}
	}
	return s, nil
}

// sample writes a volume's channels, less the mean volume's so that float32 keeps their small changes.
func (s *sampler) sample(channels []float32, v volume.Volume, motion volume.Affine) {
	toMoved, start := s.toVoxels.After(motion).After(v.Affine), int32(0)
	for _, voxel := range s.voxels {
		terms := s.terms[start:voxel.end]
		start = voxel.end
		// A voxel that has moved out of view keeps its mean.
		if value, inside := v.At(toMoved.Apply(volume.Point{float64(voxel.at[0]), float64(voxel.at[1]), float64(voxel.at[2])})); inside {
			value -= s.mean.Data[terms[0].voxel]
			for _, t := range terms {
				channels[t.channel] += t.weight * value
			}
		}
	}
}

// gather moves each channel to the middle of its volume's time, and adds them up into r.
func (s *sampler) gather(r *Result, sums kernel.Matrix, lags []float64) {
	series, parts := kernel.NewMatrix(sums.Cols, sums.Rows, nil), make([][]float64, s.regions+otherParts)
	kernel.Transpose(series, sums)
	levels, scratch := make([]float64, len(parts)), make([]float32, sums.Rows)
	for _, t := range s.terms {
		if part := s.channels[t.channel].part; part != noiseVoxel {
			levels[part] += float64(t.weight * s.mean.Data[t.voxel])
		}
	}
	firstNoise := len(s.channels)
	for k, c := range s.channels {
		if lags != nil {
			delay(series.Row(k), scratch, lags[c.slice])
		}
		if c.part == noiseVoxel {
			firstNoise = min(firstNoise, k)
			continue
		}
		if parts[c.part] == nil {
			parts[c.part] = slices.Repeat(levels[c.part:][:1], sums.Rows)
		}
		for t, value := range series.Row(k) {
			parts[c.part][t] += float64(value)
		}
	}
	r.Regions = slices.Repeat([]float64{math.NaN()}, sums.Rows*s.regions)
	for region, values := range parts[:s.regions] {
		for t, value := range values {
			r.Regions[t*s.regions+region] = value
		}
	}
	r.Confounds.Global, r.Confounds.White, r.Confounds.CSF = parts[s.regions+wholeBrain], parts[s.regions+whiteMatter], parts[s.regions+ventricles]
	r.Confounds.Components = components(kernel.NewMatrix(len(s.channels)-firstNoise, sums.Rows, series.Data[firstNoise*sums.Rows:]))
}
