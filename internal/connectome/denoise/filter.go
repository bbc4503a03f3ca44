package denoise

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
)

// The band that filtering keeps, in hertz.
const lowestHertz, highestHertz = 0.01, 0.1

// A bandPass is the ideal filter that C-PAC uses: it pads a signal with zeros to
// a power of two, and clears the Fourier coefficients outside the band.
type bandPass struct {
	volumes   []int // at which the signal is known
	low, high int   // the coefficients that are kept
	fft       *fourier.FFT
	padded    []float64
	spectrum  []complex128
}

func newBandPass(volumes []int, repetitionTime float64) *bandPass {
	n := 1 << bits.Len(uint(volumes[len(volumes)-1]-volumes[0]))
	return &bandPass{
		volumes: volumes, fft: fourier.NewFFT(n), padded: make([]float64, n), spectrum: make([]complex128, n/2+1),
		low: int(math.Ceil(lowestHertz * float64(n) * repetitionTime)), high: int(highestHertz * float64(n) * repetitionTime),
	}
}

// apply bridges each gap with a straight line, so that a volume that was left out cannot spread to its neighbours.
func (f *bandPass) apply(signal []float64) {
	clear(f.padded)
	first := f.volumes[0]
	f.padded[0] = signal[0]
	for i := 1; i < len(signal); i++ {
		from, to := f.volumes[i-1], f.volumes[i]
		for t := from + 1; t <= to; t++ {
			f.padded[t-first] = signal[i-1] + (signal[i]-signal[i-1])*float64(t-from)/float64(to-from)
		}
	}
	for k := range f.fft.Coefficients(f.spectrum, f.padded) {
		if k < f.low || k > f.high {
			f.spectrum[k] = 0
		}
	}
	f.fft.Sequence(f.padded, f.spectrum)
	for i, t := range f.volumes {
		signal[i] = f.padded[t-first] / float64(len(f.padded))
	}
}
