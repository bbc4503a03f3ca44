package profile

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// inUpperOrder tells a vector's triangle order from the vector alone. Regions
// that go with a third go with each other, so the three edges of a triangle have
// a positive product on average, but only in the order that they were saved in.
func inUpperOrder(features []float32) bool {
	n := int(math.Sqrt(float64(2*len(features)))) + 1
	matrix, square := kernel.NewMatrix(n, n, nil), kernel.NewMatrix(n, n, nil)
	triangles := func() float64 {
		kernel.MulSymmetric(square, matrix, matrix, 1, 0)
		return float64(kernel.Dot(square.Data, matrix.Data))
	}
	network.Unfold(matrix.Data, features, 0, n)
	lower, next := triangles(), 0
	for row := range n {
		for col := row + 1; col < n; col++ {
			matrix.Row(row)[col], matrix.Row(col)[row] = features[next], features[next]
			next++
		}
	}
	power := float64(kernel.Dot(features, features)) / float64(len(features))
	chance := math.Sqrt(6) * math.Pow(float64(n)*power, 1.5) // the standard deviation among noise
	return triangles()-lower > 5*chance
}
