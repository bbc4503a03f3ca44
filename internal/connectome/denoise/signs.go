package denoise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
)

// settlingVolumes is the most that a scanner takes to reach a steady signal.
const settlingVolumes = 20

// Needed reports whether a series plainly has not been denoised: most regions
// keep the scanner's baseline, and either drift or have changes that are too
// fast to have passed a filter. A baseline alone may have been added back.
func Needed(scan *connectome.Scan) bool {
	const (
		fewestVolumes = 16
		baseline      = 5     // standard deviations
		driftShare    = 0.15  // of the variance
		fastShare     = 0.002 // likewise
		fastHertz     = 0.15
		fastAtAnyRate = 0.4 // cycles a volume, which is above the band up to a repetition time of 4 s
	)
	volumes := usableVolumes(scan)
	if volumes = volumes[min(settlingVolumes, len(volumes)/4):]; len(volumes) < fewestVolumes {
		return false
	}
	fast := fastAtAnyRate
	if scan.RepetitionTime > 0 {
		fast = min(fast, fastHertz*scan.RepetitionTime)
	}
	basis, fft, signal := orthonormal(trends(volumes)), fourier.NewFFT(len(volumes)), make([]float64, len(volumes))
	raw, judged := 0, 0
	for region := range scan.Regions {
		for i, t := range volumes {
			signal[i] = row(scan, t)[region]
		}
		mean, variance := stat.PopMeanVariance(signal, nil)
		if !(variance > 0) {
			continue
		}
		if judged++; mean < baseline*math.Sqrt(variance) {
			continue
		}
		removeSpan(signal, basis)
		drifts := stat.PopVariance(signal, nil) < (1-driftShare)*variance
		if drifts || shareAbove(fast, fft, signal) > fastShare {
			raw++
		}
	}
	return 2*raw > judged
}

// shareAbove returns the share of a signal's power above a frequency, in cycles a volume. It overwrites the signal.
func shareAbove(frequency float64, fft *fourier.FFT, signal []float64) float64 {
	var above, all float64
	for k, c := range fft.Coefficients(nil, window.Hann(signal)) {
		power := real(c)*real(c) + imag(c)*imag(c)
		if all += power; fft.Freq(k) > frequency {
			above += power
		}
	}
	return above / all
}

// FindUnsteady marks the first volumes of a series that is not yet denoised, for
// as long as they are much brighter than those that follow.
func FindUnsteady(scan *connectome.Scan) []bool {
	const deviations = 10 // median absolute ones
	if scan.TimePoints < 2*settlingVolumes {
		return nil
	}
	brightness := make([]float64, 2*settlingVolumes)
	for t := range brightness {
		brightness[t] = floats.Sum(slices.DeleteFunc(slices.Clone(row(scan, t)), math.IsNaN))
	}
	median := func(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
	usual, distances := median(brightness), make([]float64, len(brightness))
	for t, b := range brightness {
		distances[t] = math.Abs(b - usual)
	}
	unsteady, limit := make([]bool, scan.TimePoints), usual+deviations*median(distances)
	for t := 0; t < settlingVolumes && brightness[t] > limit; t++ {
		unsteady[t] = true
	}
	return unsteady
}
