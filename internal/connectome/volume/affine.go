package volume

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A Point is a position, in millimetres or in voxels.
type Point = [3]float64

// An Affine maps points. Its last column is the translation.
type Affine [3][4]float64

// Identity changes nothing.
var Identity = Affine{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// Apply maps a point.
func (a *Affine) Apply(p Point) (q Point) {
	for i := range q {
		q[i] = a[i][0]*p[0] + a[i][1]*p[1] + a[i][2]*p[2] + a[i][3]
	}
	return q
}

// After returns the map that applies b and then a.
func (a Affine) After(b Affine) (c Affine) {
	for i := range c {
		for j := range c[i] {
			c[i][j] = a[i][0]*b[0][j] + a[i][1]*b[1][j] + a[i][2]*b[2][j]
		}
		c[i][3] += a[i][3]
	}
	return c
}

// Linear returns the map without its translation.
func (a Affine) Linear() *mat.Dense {
	return mat.NewDense(3, 3, []float64{a[0][0], a[0][1], a[0][2], a[1][0], a[1][1], a[1][2], a[2][0], a[2][1], a[2][2]})
}

// Inverse undoes an invertible map.
func (a Affine) Inverse() (inverse Affine) {
	var linear mat.Dense
	_ = linear.Inverse(a.Linear()) // headers are checked as they are read
	for i := range inverse {
		copy(inverse[i][:3], linear.RawRowView(i))
	}
	return inverse.After(Translation(Point{-a[0][3], -a[1][3], -a[2][3]}))
}

// Translation moves every point by the same step.
func Translation(by Point) Affine {
	return Affine{{1, 0, 0, by[0]}, {0, 1, 0, by[1]}, {0, 0, 1, by[2]}}
}

// Scaling scales about the origin.
func Scaling(by float64) Affine { return Affine{{by, 0, 0, 0}, {0, by, 0, 0}, {0, 0, by, 0}} }

// Rotation turns about the origin: about the axis of turn, by its length in radians.
func Rotation(turn Point) Affine {
	axis := r3.Vec{X: turn[0], Y: turn[1], Z: turn[2]}
	if r3.Norm(axis) == 0 {
		return Identity
	}
	m, a := r3.NewRotation(r3.Norm(axis), axis).Mat(), Affine{}
	for i := range 9 {
		a[i/3][i%3] = m.At(i/3, i%3)
	}
	return a
}

// About returns the same map with its origin moved to centre.
func (a Affine) About(centre Point) Affine {
	return Translation(centre).After(a).After(Translation(Point{-centre[0], -centre[1], -centre[2]}))
}

// Distance returns how far apart two points are.
func Distance(p, q Point) float64 {
	return math.Sqrt((p[0]-q[0])*(p[0]-q[0]) + (p[1]-q[1])*(p[1]-q[1]) + (p[2]-q[2])*(p[2]-q[2]))
}
