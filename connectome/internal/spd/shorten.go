package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// Shorten sets the square r so that rᵀ·r = x·xᵀ, and overwrites x. It is the
// modified method of Gram and Schmidt, whose r is exact for an x within rounding.
func Shorten(r, x kernel.Matrix) {
	clear(r.Data)
	for i := range x.Rows {
		axis, out := x.Row(i), r.Row(i)
		length := norm(axis)
		if length < negligible {
			continue
		}
		kernel.Scale(axis, float32(1/length))
		out[i] = float32(length)
		for j := i + 1; j < x.Rows; j++ {
			out[j] = kernel.Dot(axis, x.Row(j))
			kernel.Axpy(x.Row(j), -out[j], axis)
		}
	}
}

func norm(v []float32) float64 { return math.Sqrt(float64(kernel.Dot(v, v))) }
