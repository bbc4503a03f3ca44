package volume

import (
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// Columns returns the points as rows of x, y and z, the form that the vector loops take.
func Columns(points []Point) kernel.Matrix {
	m := kernel.NewMatrix(3, len(points), nil)
	for i, p := range points {
		m.Data[i], m.Data[m.Stride+i], m.Data[2*m.Stride+i] = float32(p[0]), float32(p[1]), float32(p[2])
	}
	return m
}

// Column returns one of the points.
func Column(points kernel.Matrix, i int) Point {
	return Point{float64(points.Data[i]), float64(points.Data[points.Stride+i]), float64(points.Data[2*points.Stride+i])}
}

// Slopes is [kernel.Interpolate] for a volume.
func (v Volume) Slopes(dst, points kernel.Matrix, toVoxels Affine) {
	kernel.Interpolate(dst, kernel.Voxels{Size: v.Size, Data: v.Data}, (*[3][4]float64)(&toVoxels), points)
}

// Values interpolates at the points, which toVoxels maps to indices. A point outside the volume gets NaN.
func (v Volume) Values(dst []float32, points kernel.Matrix, toVoxels Affine) {
	v.Slopes(kernel.NewMatrix(1, points.Cols, dst), points, toVoxels)
}

// At returns the values at points in millimetres, with zeros where the volume does not reach.
func (v Volume) At(points kernel.Matrix) []float32 {
	values := make([]float32, points.Cols)
	v.Values(values, points, v.Affine.Inverse())
	kernel.ZeroMissing(values)
	return values
}

// Resample returns the volume on another grid, with zeros where it does not reach.
func (v Volume) Resample(g Grid) Volume {
	out, toVoxels := g.New(), v.Affine.Inverse().After(g.Affine)
	plane := kernel.NewMatrix(3, g.Size[0]*g.Size[1], nil)
	for i := range plane.Cols {
		plane.Row(0)[i], plane.Row(1)[i] = float32(i%g.Size[0]), float32(i/g.Size[0])
	}
	parallel.For(g.Size[2], func(_, z int) {
		values := out.Data[z*plane.Cols:][:plane.Cols]
		v.Values(values, plane, toVoxels.After(Translation(Point{0, 0, float64(z)})))
		kernel.ZeroMissing(values)
	})
	return out
}

// Moved returns the volume after its contents have moved. The edge voxels are taken to continue outwards.
func (v Volume) Moved(motion Affine) Volume {
	out, back := v.New(), v.Affine.Inverse().After(motion.Inverse()).After(v.Affine)
	plane := kernel.NewMatrix(3, v.Size[0]*v.Size[1], nil)
	for z := range v.Size[2] {
		for axis, m := range back {
			last := float32(v.Size[axis] - 1)
			for y := range v.Size[1] {
				row, start, step := plane.Row(axis)[y*v.Size[0]:][:v.Size[0]], float32(m[1]*float64(y)+m[2]*float64(z)+m[3]), float32(m[0])
				for x := range row {
					row[x] = Clamp(start+step*float32(x), 0, last)
				}
			}
		}
		v.Values(out.Data[z*plane.Cols:], plane, Identity)
	}
	return out
}

// Spread is the reverse of interpolation: it shares 1 among the voxels around a
// position, or around the nearest one inside. It appends to touched those that were zero until now.
func (v *Volume) Spread(at Point, touched []int32) []int32 {
	var (
		first  int
		steps  = [3]int{1, v.Size[0], v.Size[0] * v.Size[1]}
		shares [3][2]float32
	)
	for axis, size := range v.Size {
		position := Clamp(float32(at[axis]), 0, float32(size-1))
		cell := min(int(position), size-2)
		first, shares[axis] = first+cell*steps[axis], [2]float32{float32(cell+1) - position, position - float32(cell)}
	}
	for edge := range 4 {
		start, part := first+edge&1*steps[1]+edge>>1*steps[2], shares[1][edge&1]*shares[2][edge>>1]
		for x, share := range shares[0] {
			if share *= part; share > 0 && v.Data[start+x] == 0 {
				touched = append(touched, int32(start+x))
			}
			v.Data[start+x] += share
		}
	}
	return touched
}
