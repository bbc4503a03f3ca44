package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

// A Logarithm takes logarithms of well-conditioned matrices.
type Logarithm struct{}

// Of sets dst to log a.
func (l *Logarithm) Of(dst, a kernel.Matrix) error {
	return applyTo(dst, Widen(a), math.Log)
}
