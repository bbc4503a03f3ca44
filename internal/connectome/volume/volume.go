// Package volume holds three-dimensional images, and smooths and interpolates them. Call [Grid.New].
package volume

import (
	"iter"
	"math"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// A Grid places voxels in the world, whose axes point right, forward and up.
type Grid struct {
	Size [3]int
	// Affine maps voxel indices to millimetres.
	Affine Affine
}

// Voxels counts the voxels.
func (g Grid) Voxels() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Spacing returns the millimetres between voxels along an axis.
func (g Grid) Spacing(axis int) float64 {
	return Distance(Point{g.Affine[0][axis], g.Affine[1][axis], g.Affine[2][axis]}, Point{})
}

// Index returns the indices of the voxel that is stored at i.
func (g Grid) Index(i int) Point {
	return Point{float64(i % g.Size[0]), float64(i / g.Size[0] % g.Size[1]), float64(i / g.Size[0] / g.Size[1])}
}

// Positions yields where each voxel is stored, and where it lies in millimetres.
func (g Grid) Positions() iter.Seq2[int, Point] {
	return func(yield func(int, Point) bool) {
		i := 0
		for z := range g.Size[2] {
			for y := range g.Size[1] {
				for x := range g.Size[0] {
					if !yield(i, g.Affine.Apply(Point{float64(x), float64(y), float64(z)})) {
						return
					}
					i++
				}
			}
		}
	}
}

// Box returns a grid along the world's axes that reaches from low to at least high.
func Box(low, high Point, spacing float64) Grid {
	g := Grid{Affine: Translation(low).After(Scaling(spacing))}
	for axis := range g.Size {
		g.Size[axis] = int(math.Ceil((high[axis]-low[axis])/spacing)) + 1
	}
	return g
}

// A Volume has a value for each voxel, x fastest. Each axis has two voxels or more.
type Volume struct {
	Grid
	Data []float32
}

// New returns a volume of zeros.
func (g Grid) New() Volume { return Volume{g, make([]float32, g.Voxels())} }

// Clone returns a copy.
func (v Volume) Clone() Volume { return Volume{v.Grid, slices.Clone(v.Data)} }

// Map returns a volume of f of each value.
func (v Volume) Map(f func(i int, value float32) float32) Volume {
	mapped := v.New()
	for i, value := range v.Data {
		mapped.Data[i] = f(i, value)
	}
	return mapped
}

// Centre returns the centre of mass in millimetres, and the mass in cubic millimetres.
func (v Volume) Centre() (centre Point, mass float64) {
	ones, indices := slices.Repeat([]float32{1}, v.Size[0]), make([]float32, v.Size[0])
	for x := range indices {
		indices[x] = float32(x)
	}
	for row := range v.Size[1] * v.Size[2] {
		values := v.Data[row*v.Size[0]:]
		sum := float64(kernel.Dot(ones, values))
		centre, mass = Point{centre[0] + float64(kernel.Dot(indices, values)), centre[1] + sum*float64(row%v.Size[1]), centre[2] + sum*float64(row/v.Size[1])}, mass+sum
	}
	return v.Affine.Apply(Point{centre[0] / mass, centre[1] / mass, centre[2] / mass}), mass * v.Spacing(0) * v.Spacing(1) * v.Spacing(2)
}
