package extract

import (
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// sliceLags returns how long after the middle slice each was taken, in volumes, or nil if that is unknown.
func (run *Run) sliceLags() []float64 {
	if len(run.SliceTimes) != run.Size[run.SliceAxis] || !(run.RepetitionTime > 0) {
		return nil
	}
	first, last := slices.Min(run.SliceTimes), slices.Max(run.SliceTimes)
	if !(last-first < run.RepetitionTime) {
		return nil
	}
	lags := make([]float64, len(run.SliceTimes))
	for i, time := range run.SliceTimes {
		lags[i] = (time - (first+last)/2) / run.RepetitionTime
	}
	return lags
}

// delay replaces each row by what it was lag volumes earlier, by Lanczos interpolation.
func delay(series kernel.Matrix, lag float64) {
	const reach = 3
	sinc := func(x float64) float64 {
		if x == 0 {
			return 1
		}
		return math.Sin(math.Pi*x) / (math.Pi * x)
	}
	var taps [2*reach + 1]float32
	var sum float32
	for i := range taps {
		if x := float64(i-reach) + lag; math.Abs(x) < reach {
			taps[i] = float32(sinc(x) * sinc(x/reach))
			sum += taps[i]
		}
	}
	kernel.Scale(taps[:], 1/sum)
	padded := make([]float32, series.Cols+2*reach)
	for i := range series.Rows {
		row := series.Row(i)
		copy(padded[reach:], row)
		for t := range reach {
			padded[t], padded[len(padded)-1-t] = row[0], row[len(row)-1]
		}
		kernel.Combine(row, taps[:], padded, 1)
	}
}
