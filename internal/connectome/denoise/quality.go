package denoise

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
)

// What [Assess] asks of a run.
const (
	MaxMeanMotion = 0.5 // mm of framewise displacement
	MinMinutes    = 3
)

// Censor turns the flagged volumes of a series into NaN, and notes them. A series
// from which the pipeline has already cut its censored volumes stays as it is.
func Censor(scan *connectome.Scan, c *Confounds) error {
	if scan.Kind != connectome.Series || alreadyCut(scan, c) {
		return nil
	}
	if err := c.checkLength(scan.TimePoints); err != nil {
		return err
	}
	leaveOut(scan, func(t int) bool { return marked(c.Unsteady, t) }, "at the start, before the signal was steady")
	leaveOut(scan, func(t int) bool { return marked(c.Censored, t) }, "as the pipeline flagged")
	return nil
}

func alreadyCut(scan *connectome.Scan, c *Confounds) bool {
	cut := count(c.Censored)
	return cut > 0 && scan.TimePoints == len(c.Censored)-cut && c.checkLength(len(c.Censored)) == nil
}

func leaveOut(scan *connectome.Scan, chosen func(t int) bool, why string) {
	n := 0
	for t := range scan.TimePoints {
		if values := row(scan, t); chosen(t) {
			n++
			for i := range values {
				values[i] = math.NaN()
			}
		}
	}
	if n == 1 {
		scan.Notes = append(scan.Notes, "1 volume left out "+why)
	} else if n > 1 {
		scan.Notes = append(scan.Notes, fmt.Sprintf("%d volumes left out %s", n, why))
	}
}

func row(scan *connectome.Scan, t int) []float64 { return scan.Values[t*scan.Regions:][:scan.Regions] }

// usableVolumes lists those that are neither missing nor filled with zeros.
func usableVolumes(scan *connectome.Scan) (volumes []int) {
	for t := range scan.TimePoints {
		if slices.ContainsFunc(row(scan, t), func(v float64) bool { return math.Abs(v) > 0 }) {
			volumes = append(volumes, t)
		}
	}
	return volumes
}

// Assess fills in a scan's motion and usable minutes, as far as they are known,
// and refuses a run that moved too much or is too short. Call it after
// [Censor] or [Strategy.Clean]. A matrix is as long as its confounds say.
func Assess(scan *connectome.Scan, c *Confounds) error {
	var sum, measured float64
	var trace []float32
	cut := alreadyCut(scan, c)
	for t, moved := range c.FramewiseDisplacement() {
		if !math.IsNaN(moved) {
			sum, measured = sum+moved, measured+1
		}
		if !cut || !c.Censored[t] {
			trace = append(trace, float32(moved))
		}
	}
	if measured > 0 {
		scan.Motion, scan.MeanMotion = trace, sum/measured
	}
	if scan.MeanMotion > MaxMeanMotion {
		return fmt.Errorf("too much head motion: the mean framewise displacement is %.2f mm, and the limit is %g mm",
			math.Ceil(100*scan.MeanMotion-1e-6)/100, MaxMeanMotion)
	}
	if scan.RepetitionTime <= 0 {
		return nil
	}
	usable, all := len(usableVolumes(scan)), max(scan.TimePoints, slices.Max(c.lengths()))
	for t := 0; scan.Kind != connectome.Series && t < all; t++ {
		if !c.flagged(t) {
			usable++
		}
	}
	seconds := float64(usable) * scan.RepetitionTime
	if scan.Minutes = seconds / 60; all > 0 && !c.Pooled && seconds < 60*MinMinutes-rounding {
		return fmt.Errorf("too short: %.1f usable minutes (%.0f seconds: %d of %d volumes, %.3g s apart), and at least %d minutes are needed",
			math.Floor(seconds/6)/10, seconds, usable, all, scan.RepetitionTime, MinMinutes)
	}
	return nil
}

const rounding = 1e-3 // seconds, of a header's single precision

// CheckTotal refuses pooled runs that are too short together, as far as that is known.
func CheckTotal(h connectome.History) error {
	if 0 < h.Minutes && 60*h.Minutes < 60*MinMinutes-rounding {
		return fmt.Errorf("too short: %.1f usable minutes in all, and at least %d minutes are needed", math.Floor(10*h.Minutes)/10, MinMinutes)
	}
	if 0 < h.Freedom && h.Freedom < MinFreedom {
		return fmt.Errorf("too short to denoise: %d degrees of freedom are left in all, and at least %d are needed", h.Freedom, MinFreedom)
	}
	return nil
}
