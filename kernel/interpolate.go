package kernel

import "math"

// Voxels is a three-dimensional array, x fastest. Each axis has two voxels or more.
type Voxels struct {
	Size [3]int
	Data []float32
}

// Interpolate reads v at points, by trilinear interpolation. points has rows of
// x, y and z, which toVoxels maps to voxel indices. The first row of dst gets the
// values. If dst has four rows, the others get the slopes along each axis.
//
// A point up to half a voxel outside counts as being on the edge. One further
// out has a value of NaN, and slopes that mean nothing.
func Interpolate(dst Matrix, v Voxels, toVoxels *[3][4]float64, points Matrix) {
	if points.Rows != 3 || dst.Rows != 1 && dst.Rows != 4 || dst.Cols != points.Cols {
		panic("kernel: cannot interpolate between matrices of those shapes")
	}
	if count := v.Size[0] * v.Size[1] * v.Size[2]; min(v.Size[0], v.Size[1], v.Size[2]) < 2 || count > min(len(v.Data), math.MaxInt32) {
		panic("kernel: cannot interpolate in a volume of that size")
	}
	dst.mustFit()
	active.interpolate(dst, v, toVoxels, points)
}

// cellsAtOnce keeps a block of points in the first-level cache.
const cellsAtOnce = 128

// cells has, for each point, where the first of the eight voxels around it is
// stored, and how far past that voxel it lies along each axis.
type cells struct {
	first [cellsAtOnce]int32
	past  [3][cellsAtOnce]float32
}

// An axis maps points to one of a volume's axes. The assembly knows its layout.
type axis struct {
	row            [4]float32
	last, reach    float32
	lastCell, step int32
}

func (k *backend) interpolate(dst Matrix, v Voxels, toVoxels *[3][4]float64, points Matrix) {
	var axes [3]axis
	step := 1
	for i, size := range v.Size {
		m := &toVoxels[i]
		axes[i] = axis{[4]float32{float32(m[0]), float32(m[1]), float32(m[2]), float32(m[3])}, float32(size - 1), 0.5, int32(size - 2), int32(step)}
		step *= size
	}
	var c cells
	row, plane := v.Size[0], v.Size[0]*v.Size[1]
	x, y, z, values := points.Row(0), points.Row(1), points.Row(2), dst.Row(0)
	for from := 0; from < len(x); from += cellsAtOnce {
		count := min(cellsAtOnce, len(x)-from)
		n := k.vectorPart(count)
		clear(c.first[:])
		for i := range axes {
			if n > 0 {
				locateSIMD(&c.first[0], &c.past[i][0], &x[from], &y[from], &z[from], &axes[i], n)
			}
			for j := n; j < count; j++ {
				cell, past := axes[i].locate(x[from+j], y[from+j], z[from+j])
				c.first[j], c.past[i][j] = c.first[j]+cell, past
			}
		}
		switch {
		case n > 0 && dst.Rows == 1:
			blendCellSIMD(&values[from], dst.Stride, &c, &v.Data[0], row, plane, n)
		case n > 0:
			blendSlopesSIMD(&values[from], dst.Stride, &c, &v.Data[0], row, plane, n)
		}
		for j := n; j < count; j++ {
			blended := blendCell(v.Data[c.first[j]:], row, plane, c.past[0][j], c.past[1][j], c.past[2][j])
			for r, value := range blended[:dst.Rows] {
				dst.Data[r*dst.Stride+from+j] = value
			}
		}
	}
}

// locate gives a point outside the volume a past of NaN.
func (a *axis) locate(x, y, z float32) (first int32, past float32) {
	position := a.row[3] + a.row[0]*x + a.row[1]*y + a.row[2]*z
	if !(position >= -a.reach && position <= a.last+a.reach) {
		return 0, float32(math.NaN())
	}
	position = min(max(position, 0), a.last)
	cell := min(int32(position), a.lastCell)
	return cell * a.step, position - float32(cell)
}

// blendCell returns the value and the three slopes within the cell that begins at data.
func blendCell(data []float32, row, plane int, x, y, z float32) [4]float32 {
	lerp := func(a, b, share float32) float32 { return a + share*(b-a) }
	var edge, rise [4]float32
	for i, start := range [4]int{0, row, plane, plane + row} {
		rise[i] = data[start+1] - data[start]
		edge[i] = data[start] + x*rise[i]
	}
	below, above := lerp(edge[0], edge[1], y), lerp(edge[2], edge[3], y)
	return [4]float32{
		lerp(below, above, z),
		lerp(lerp(rise[0], rise[1], y), lerp(rise[2], rise[3], y), z),
		lerp(edge[1]-edge[0], edge[3]-edge[2], z),
		above - below,
	}
}
