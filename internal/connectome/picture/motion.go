package picture

import "math"

// MotionMark is the framewise displacement, in millimetres, that a trace marks
// with a line. It is the usual limit for a single volume.
const MotionMark = 0.5

// A Trace is head motion over time, ready to be drawn as bars.
type Trace struct {
	// Bars are heights from 0 to 1. Each is the largest of its volumes, so that no jolt is lost.
	Bars []float64
	// Top is the millimetres of a full bar.
	Top float64
}

// NewTrace fits framewise displacements into at most that many bars. An unknown one has no height.
func NewTrace(motion []float32, bars int) Trace {
	t := Trace{Bars: make([]float64, min(len(motion), bars)), Top: 2 * MotionMark}
	for i, mm := range motion {
		if bar := i * len(t.Bars) / len(motion); mm > 0 && mm <= math.MaxFloat32 {
			t.Bars[bar], t.Top = max(t.Bars[bar], float64(mm)), max(t.Top, math.Ceil(float64(mm)))
		}
	}
	for i := range t.Bars {
		t.Bars[i] /= t.Top
	}
	return t
}

// Mark returns the height of [MotionMark], from 0 to 1.
func (t Trace) Mark() float64 { return MotionMark / t.Top }
