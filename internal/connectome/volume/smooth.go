package volume

import (
	"math"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// Smooth returns the volume blurred by a Gaussian with that standard deviation
// in millimetres. It works on all cores.
func (v Volume) Smooth(sigma float64) Volume {
	smooth, parts := v.New(), parallel.Workers()
	parallel.Chunks(v.Size[2], (v.Size[2]+parts-1)/parts, func(_, from, to int) {
		s := v.NewSmoother(sigma)
		for z := from; z < to; z++ {
			s.slice(smooth, v, z)
		}
	})
	return smooth
}

// A Smoother blurs volumes of one grid, on one goroutine. The edge voxels are
// taken to continue outwards, so that a slab's ends do not darken.
type Smoother struct {
	taps   []float32 // along x
	y, z   []window
	plane  []float32
	padded kernel.Matrix // a plane whose rows go on past their ends
}

// A window has the weights of neighbouring rows or planes, from first on.
type window struct {
	first   int
	weights []float32
}

// NewSmoother takes a standard deviation in millimetres.
func (g Grid) NewSmoother(sigma float64) *Smoother {
	taps := gaussian(sigma / g.Spacing(0))
	return &Smoother{
		taps, windows(gaussian(sigma/g.Spacing(1)), g.Size[1]), windows(gaussian(sigma/g.Spacing(2)), g.Size[2]),
		make([]float32, g.Size[0]*g.Size[1]), kernel.NewMatrix(g.Size[1], g.Size[0]+len(taps)-1, nil),
	}
}

// Smooth writes src, blurred, to another volume.
func (s *Smoother) Smooth(dst, src Volume) {
	for z := range s.z {
		s.slice(dst, src, z)
	}
}

// slice does all three axes for one plane, while it is in the cache.
func (s *Smoother) slice(dst, src Volume, z int) {
	width, reach := src.Size[0], len(s.taps)/2
	kernel.Combine(s.plane, s.z[z].weights, src.Data[s.z[z].first*len(s.plane):], len(s.plane))
	for y, w := range s.y {
		row := s.padded.Row(y)
		kernel.Combine(row[reach:][:width], w.weights, s.plane[w.first*width:], width)
		for i := range reach {
			row[i], row[reach+width+i] = row[reach], row[reach+width-1]
		}
	}
	for y := range s.y {
		kernel.Combine(dst.Data[z*len(s.plane)+y*width:][:width], s.taps, s.padded.Row(y), 1)
	}
}

func gaussian(sigma float64) []float32 {
	reach := int(2.5*sigma + 0.5)
	taps, sum := make([]float32, 2*reach+1), float32(0)
	for i := range taps {
		taps[i] = float32(math.Exp(-float64((i-reach)*(i-reach)) / max(2*sigma*sigma, 1e-9)))
		sum += taps[i]
	}
	kernel.Scale(taps, 1/sum)
	return taps
}

// windows centres the taps on each place along an axis. Those past an end add to that end's weight.
func windows(taps []float32, length int) []window {
	all, reach := make([]window, length), len(taps)/2
	for i := range all {
		first, last := max(i-reach, 0), min(i+reach, length-1)
		if all[i] = (window{first, taps}); last-first < 2*reach {
			all[i].weights = make([]float32, last-first+1)
			for k, tap := range taps {
				all[i].weights[min(max(i+k-reach, first), last)-first] += tap
			}
		}
	}
	return all
}
