package learn

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
)

// subspaceModes was chosen on AAL and CC400, where 25 to 70 do about equally well.
const subspaceModes = 40

// A Subspace holds the few combinations of features that a private run trains,
// since each one gets noise. A feature matrix X has the coordinates VᵀXV.
type Subspace struct {
	Modes int
	// Vectors is Vᵀ: the leading eigenvectors of the public mean correlations.
	Vectors packed.Slice[float32]
	// Deaf holds the directions of preparation, in these coordinates.
	Deaf Directions
}

func newSubspace(regions int, meanCorrelations []float32, directions Directions) (*Subspace, error) {
	if len(meanCorrelations) != connectome.Edges(regions) {
		return nil, errors.New("the reference pack has no mean correlations: train it on scans, not on feature vectors")
	}
	mean := mat.NewSymDense(regions, nil) // the diagonal would not move the eigenvectors
	for i := range regions {
		for j, value := range meanCorrelations[connectome.Edges(i):][:i] {
			mean.SetSym(i, j, float64(value))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mean, true) {
		return nil, errors.New("the reference pack's mean correlations have no eigenvectors")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	s := &Subspace{Modes: min(subspaceModes, regions)}
	for mode := range s.Modes {
		for i := range regions {
			s.Vectors = append(s.Vectors, float32(vectors.At(i, regions-1-mode)))
		}
	}
	if len(directions) > 0 {
		projected := kernel.NewMatrix(len(directions), s.size(), nil)
		for i, direction := range directions {
			copy(projected.Row(i), s.project(direction))
		}
		s.Deaf = directionsOf(projected)
	}
	return s, nil
}

func (s *Subspace) size() int { return connectome.Edges(s.Modes + 1) }

func (s *Subspace) valid(regions int) bool {
	if s == nil || s.Modes < 1 || s.Modes > regions || len(s.Vectors) != s.Modes*regions || len(s.Deaf) > nuisance.Directions {
		return false
	}
	for _, direction := range s.Deaf {
		if len(direction) != s.size() {
			return false
		}
	}
	return true
}

func (s *Subspace) matrix() kernel.Matrix {
	return kernel.NewMatrix(s.Modes, len(s.Vectors)/s.Modes, s.Vectors)
}

// project returns the coordinates of a feature vector.
func (s *Subspace) project(features []float32) []float32 {
	coordinates := sandwich(s.matrix(), features, false)
	s.scaleDiagonal(coordinates, 1/math.Sqrt2)
	s.deafen(coordinates)
	return coordinates
}

// lift is the transpose of project: it returns the weights on the features that act as these do on the coordinates.
func (s *Subspace) lift(coordinates []float32) []float32 {
	s.deafen(coordinates)
	s.scaleDiagonal(coordinates, math.Sqrt2)
	return sandwich(s.matrix().T(), coordinates, true)
}

// scaleDiagonal allows for a symmetric matrix having each other entry twice.
func (s *Subspace) scaleDiagonal(coordinates []float32, by float32) {
	for i := range s.Modes {
		coordinates[connectome.Edges(i+1)+i] *= by
	}
}

func (s *Subspace) deafen(coordinates []float32) {
	for _, direction := range s.Deaf {
		kernel.Axpy(coordinates, -kernel.Dot(coordinates, direction), direction)
	}
}

// sandwich returns the lower triangle of AXAᵀ, given that of a symmetric X.
// If X comes with its diagonal, the result does not, and the other way round.
func sandwich(a kernel.Matrix, lower []float32, withDiagonal bool) (result []float32) {
	in, out := 0, 1
	if withDiagonal {
		in, out = 1, 0
	}
	x := kernel.NewMatrix(a.Cols, a.Cols, nil)
	for i := range x.Rows {
		for j, value := range lower[connectome.Edges(i+in):][:i+in] {
			x.Data[i*x.Cols+j], x.Data[j*x.Cols+i] = value, value
		}
	}
	half, both := kernel.NewMatrix(a.Rows, a.Cols, nil), kernel.NewMatrix(a.Rows, a.Rows, nil)
	kernel.Mul(half, a, x)
	kernel.Mul(both, half, a.T())
	for i := range both.Rows {
		result = append(result, both.Row(i)[:i+out]...)
	}
	return result
}
