package connectome

import (
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A coarseSeries is a series at one byte a value, which is enough to learn what
// a disturbance does to it.
type coarseSeries struct {
	levels []int8    // a row for each time point that is not censored
	steps  []float32 // of each region, as a share of the largest
}

const (
	levelsPerDeviation = 16
	maxCoarseRows      = 400
)

// MaxSeriesBytes is the most memory that a [Connectivity] takes for its series.
func MaxSeriesBytes(regions int) int { return (maxCoarseRows + 4) * regions }

// coarsen keeps the start of the series that e has just measured.
func (e *estimator) coarsen(s *Scan) (c coarseSeries) {
	c.levels = make([]int8, min(s.TimePoints, maxCoarseRows)*s.Regions)
	kept := 0
	for row := range slices.Chunk(e.standard[:len(s.Values)], s.Regions) {
		if kept < len(c.levels) && kernel.MaxAbs(row) > 0 {
			kernel.Quantize(c.levels[kept:kept+s.Regions], row, levelsPerDeviation, 0, -127)
			kept += s.Regions
		}
	}
	c.levels, c.steps = c.levels[:kept], make([]float32, s.Regions)
	var largest float64
	for _, weight := range e.weight {
		if weight > 0 {
			largest = max(largest, 1/weight)
		}
	}
	for i, weight := range e.weight {
		if weight > 0 {
			c.steps[i] = float32(1 / weight / largest)
		}
	}
	return c
}

// Series returns an approximation of the scan's centred series, with a row for
// each of up to 400 time points. It has no rows if the scan was a matrix.
func (c *Connectivity) Series() kernel.Matrix {
	series := kernel.NewMatrix(len(c.series.levels)/c.regions, c.regions, nil)
	for t := range series.Rows {
		row, levels := series.Row(t), c.series.levels[t*c.regions:]
		for i, step := range c.series.steps {
			row[i] = float32(levels[i]) * step
		}
	}
	return series
}
