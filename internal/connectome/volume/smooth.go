package volume

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// Smooth returns the volume blurred by a Gaussian with that standard deviation in millimetres.
func (v Volume) Smooth(sigma float64) Volume {
	smooth := v.New()
	v.SmoothInto(smooth, v.New(), sigma)
	return smooth
}

// SmoothInto is Smooth for a caller with its own buffers. The edge voxels are
// taken to continue outwards, so that a slab's ends do not darken.
func (v Volume) SmoothInto(dst, scratch Volume, sigma float64) {
	nx, ny, nz := v.Size[0], v.Size[1], v.Size[2]
	convolve(dst.Data, v.Data, gaussian(sigma/v.Spacing(2)), nz, nx*ny)
	convolve(scratch.Data, dst.Data, gaussian(sigma/v.Spacing(1)), ny, nx)
	convolveRows(dst.Data, scratch.Data, gaussian(sigma/v.Spacing(0)), nx)
}

// gaussian returns the taps from the middle outwards.
func gaussian(sigma float64) []float32 {
	taps, sum := make([]float32, 1+int(2.5*sigma+0.5)), float32(0)
	for i := range taps {
		taps[i] = float32(math.Exp(-float64(i*i) / max(2*sigma*sigma, 1e-9)))
		sum += taps[i] * float32(min(i+1, 2))
	}
	kernel.Scale(taps, 1/sum)
	return taps
}

// convolve works along an axis of that length, whose steps are stride values apart.
func convolve(dst, src, taps []float32, length, stride int) {
	clear(dst)
	for block := 0; block < len(src); block += length * stride {
		from, to := src[block:][:length*stride], dst[block:][:length*stride]
		kernel.Axpy(to, taps[0], from)
		for lag := 1; lag < len(taps); lag++ {
			ends := min(lag, length)
			kernel.Axpy(to[ends*stride:], taps[lag], from[:(length-ends)*stride])
			kernel.Axpy(to[:(length-ends)*stride], taps[lag], from[ends*stride:])
			for i := range ends {
				kernel.Axpy(to[i*stride:][:stride], taps[lag], from[:stride])
				kernel.Axpy(to[(length-1-i)*stride:][:stride], taps[lag], from[(length-1)*stride:])
			}
		}
	}
}

// convolveRows treats all rows as one long one, which suits the vector loops, and then mends their ends.
func convolveRows(dst, src, taps []float32, length int) {
	convolve(dst, src, taps, len(src), 1)
	reach := min(len(taps)-1, (length+1)/2)
	for row := 0; row < len(src); row += length {
		from, to := src[row:][:length], dst[row:][:length]
		for i := range reach {
			for _, x := range [2]int{i, length - 1 - i} {
				sum := taps[0] * from[x]
				for lag := 1; lag < len(taps); lag++ {
					sum += taps[lag] * (from[max(x-lag, 0)] + from[min(x+lag, length-1)])
				}
				to[x] = sum
			}
		}
	}
}
