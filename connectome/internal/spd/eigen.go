package spd

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

var errIndefinite = errors.New("the matrix is not positive definite")

// Is reports whether a is finite, symmetric and positive definite.
func Is(a kernel.Matrix) bool {
	for i := range a.Rows {
		for j, v := range a.Row(i)[:i+1] {
			if v != a.Row(j)[i] || notFinite(float64(v)) {
				return false
			}
		}
	}
	return new(mat.Cholesky).Factorize(widenSymmetric(a))
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

func widenSymmetric(a kernel.Matrix) *mat.SymDense {
	return mat.NewSymDense(a.Rows, widen(a).RawMatrix().Data)
}

func widen(a kernel.Matrix) *mat.Dense {
	wide := mat.NewDense(a.Rows, a.Cols, nil)
	wide.Apply(func(i, j int, _ float64) float64 { return float64(a.Row(i)[j]) }, wide)
	return wide
}

func narrow(dst kernel.Matrix, a *mat.SymDense) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			dst.Row(i)[j] = float32(a.At(i, j))
		}
	}
}

func applyTo(dst kernel.Matrix, a *mat.SymDense, f func(float64) float64) error {
	result, err := apply(a, f)
	if err == nil {
		narrow(dst, result)
	}
	return err
}

// apply maps a's eigenvalues through f.
func apply(a *mat.SymDense, f func(float64) float64) (*mat.SymDense, error) {
	var eigen mat.EigenSym
	if slices.ContainsFunc(a.RawSymmetric().Data, notFinite) || !eigen.Factorize(a, true) {
		return nil, errIndefinite
	}
	values := eigen.Values(nil)
	for i, v := range values {
		values[i] = f(v)
	}
	if slices.ContainsFunc(values, notFinite) {
		return nil, errIndefinite
	}
	var vectors, scaled, product mat.Dense
	eigen.VectorsTo(&vectors)
	scaled.Apply(func(_, j int, v float64) float64 { return v * values[j] }, &vectors)
	product.Mul(&scaled, vectors.T())
	return mat.NewSymDense(len(values), product.RawMatrix().Data), nil
}
