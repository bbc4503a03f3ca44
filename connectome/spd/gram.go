package spd

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// A GramLogarithm takes the logarithm of B·Bᵀ from B.
type GramLogarithm struct{}

// Of sets dst to log(b·bᵀ).
func (g *GramLogarithm) Of(dst, b kernel.Matrix) error {
	var gram mat.SymDense
	gram.SymOuterK(1, mat.NewDense(b.Rows, b.Cols, widen(b.Data)))
	return applyTo(dst, &gram, math.Log)
}
