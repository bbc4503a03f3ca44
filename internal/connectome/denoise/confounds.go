// Package denoise removes head motion and other noise from region series, and
// judges whether enough of a run is left.
//
// Measure a run's [Confounds], or read them with [ReadTable]. Then call
// [Strategy.Prepare] or, for a run that is already denoised, [Censor] and [Assess].
package denoise

import (
	"fmt"
	"math"
)

// Confounds are what was measured of a run's noise. Each series has a value for
// each volume, or is nil if it was not measured.
type Confounds struct {
	// Pooled says that the run will be joined to others. It may then be short, and [CheckTotal] judges the whole.
	Pooled bool
	// Motion is the head's position: three translations in millimetres, then three rotations in radians.
	Motion [6][]float64
	// Components are the principal components of white matter and CSF together, the strongest first.
	Components [][]float64
	// Global, White and CSF are the mean signals of the brain and of those tissues.
	Global, White, CSF []float64
	// Displacement is in millimetres, and NaN where unknown. If nil, it is computed from Motion.
	Displacement []float64
	// Unsteady marks the volumes from before the signal settled, and Censored
	// those that a pipeline rejected. Both are always left out.
	Unsteady, Censored []bool
	// Outliers marks further volumes that only scrubbing leaves out.
	Outliers []bool
}

// HasMotion reports whether all six motion parameters are known.
func (c *Confounds) HasMotion() bool {
	for _, parameter := range c.Motion {
		if parameter == nil {
			return false
		}
	}
	return true
}

// FramewiseDisplacement returns how far the head moved since the volume before,
// by Power's measure, or nil if motion is unknown.
func (c *Confounds) FramewiseDisplacement() []float64 {
	if c.Displacement != nil || !c.HasMotion() {
		return c.Displacement
	}
	const headRadius = 50 // mm, which turns a rotation into a distance
	moved := make([]float64, len(c.Motion[0]))
	for t := range moved {
		if t == 0 {
			moved[t] = math.NaN()
			continue
		}
		for i, scale := range [6]float64{1, 1, 1, headRadius, headRadius, headRadius} {
			moved[t] += scale * math.Abs(c.Motion[i][t]-c.Motion[i][t-1])
		}
	}
	return moved
}

func (c *Confounds) lengths() []int {
	lengths := []int{len(c.Global), len(c.White), len(c.CSF), len(c.Displacement), len(c.Unsteady), len(c.Censored), len(c.Outliers)}
	for _, series := range append(c.Motion[:], c.Components...) {
		lengths = append(lengths, len(series))
	}
	return lengths
}

func (c *Confounds) checkLength(volumes int) error {
	for _, rows := range c.lengths() {
		if rows != 0 && rows != volumes {
			return fmt.Errorf("it has %d volumes, but its confounds or motion table has %d rows: give the run and the table as the pipeline wrote them", volumes, rows)
		}
	}
	return nil
}

// flagged reports whether volume t is left out under every strategy.
func (c *Confounds) flagged(t int) bool { return marked(c.Unsteady, t) || marked(c.Censored, t) }

func marked(flags []bool, t int) bool { return t < len(flags) && flags[t] }

func count(flags []bool) (n int) {
	for _, set := range flags {
		if set {
			n++
		}
	}
	return n
}
