package picture

import (
	"math"
	"slices"
	"testing"
)

func TestTraceKeepsEveryJolt(t *testing.T) {
	nan := float32(math.NaN())
	trace := NewTrace([]float32{nan, 0.5, 0.25, 1.5, nan, nan}, 3)
	if want := []float64{0.25, 0.75, 0}; !slices.Equal(trace.Bars, want) || trace.Top != 2 || trace.Mark() != 0.25 {
		t.Errorf("got %v, want bars %v up to 2 mm", trace, want)
	}
}
