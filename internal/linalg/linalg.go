// Package linalg lends gonum's factorisations to float32 matrices. Call [Cholesky] or [InvertLower].
package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// Cholesky returns the lower triangular L with L·Lᵀ = a, for a finite symmetric
// a. If a is singular, its diagonal is taken to be as much higher as that needs.
func Cholesky(a kernel.Matrix) kernel.Matrix {
	wide := mat.NewSymDense(a.Rows, widen(a))
	var cholesky mat.Cholesky
	for extra := 1e-5*float64(kernel.MaxAbs(a.Data)) + 1e-30; !cholesky.Factorize(wide); extra *= 8 {
		for i := range a.Rows {
			wide.SetSym(i, i, wide.At(i, i)+extra)
		}
	}
	return narrow(cholesky.RawU().T())
}

// InvertLower returns the inverse of what [Cholesky] returned.
func InvertLower(l kernel.Matrix) kernel.Matrix {
	var inverse mat.TriDense
	_ = inverse.InverseTri(mat.NewTriDense(l.Rows, mat.Lower, widen(l))) // only a warning, since the diagonal is positive
	return narrow(&inverse)
}

func widen(a kernel.Matrix) []float64 {
	wide := make([]float64, len(a.Data))
	for i, value := range a.Data {
		wide[i] = float64(value)
	}
	return wide
}

func narrow(a mat.Matrix) kernel.Matrix {
	rows, cols := a.Dims()
	m := kernel.NewMatrix(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = float32(a.At(i, j))
		}
	}
	return m
}
