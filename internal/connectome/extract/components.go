package extract

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/kernel"
)

// noiseComponents is C-PAC's number.
const noiseComponents = 5

// components returns the first principal components of the rows, once each is
// detrended and scaled to the same variance: aCompCor (Behzadi et al. 2007).
func components(rows kernel.Matrix) [][]float64 {
	// A few more vectors than are wanted make the iteration converge sooner.
	const width, iterations = 16, 12
	if min(rows.Rows, rows.Cols-2) < width {
		return nil
	}
	trends := kernel.NewMatrix(2, rows.Cols, nil)
	for t := range rows.Cols {
		trends.Row(0)[t], trends.Row(1)[t] = 1, float32(t)
	}
	orthonormalise(trends)
	for i := range rows.Rows {
		normalise(rows.Row(i), trends)
	}
	basis, loadings, random := kernel.NewMatrix(width, rows.Cols, nil), kernel.NewMatrix(width, rows.Rows, nil), rand.New(rand.NewPCG(1, 1))
	for i := range loadings.Data {
		loadings.Data[i] = float32(random.NormFloat64())
	}
	for range iterations {
		kernel.Mul(basis, loadings, rows)
		orthonormalise(basis)
		kernel.Mul(loadings, basis, rows.T())
	}
	covariance := mat.NewSymDense(width, nil)
	for i := range width {
		for j := range i + 1 {
			covariance.SetSym(i, j, float64(kernel.Dot(loadings.Row(i), loadings.Row(j))))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	found := make([][]float64, noiseComponents)
	for k := range found {
		found[k] = make([]float64, rows.Cols)
		for i := range width {
			for t, value := range basis.Row(i) {
				found[k][t] += vectors.At(i, width-1-k) * float64(value)
			}
		}
	}
	return found
}

func orthonormalise(m kernel.Matrix) {
	for i := range m.Rows {
		normalise(m.Row(i), kernel.NewMatrix(i, m.Cols, m.Data))
	}
}

// normalise takes the orthonormal rows of others out of v, and gives it a length of 1 unless nothing is left.
func normalise(v []float32, others kernel.Matrix) {
	for i := range others.Rows {
		kernel.Axpy(v, -kernel.Dot(v, others.Row(i)), others.Row(i))
	}
	kernel.Scale(v, float32(1/math.Sqrt(max(float64(kernel.Dot(v, v)), 1e-12))))
}
