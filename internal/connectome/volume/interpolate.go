package volume

// cell returns where the first of the eight voxels around a position is stored,
// and how far past it the position lies. A position up to half a voxel outside
// counts as being on the edge.
func (v *Volume) cell(at Point) (first int, x, y, z float32, inside bool) {
	nx, ny, nz := v.Size[0], v.Size[1], v.Size[2]
	x, y, z = float32(at[0]), float32(at[1]), float32(at[2])
	if x >= 0 && y >= 0 && z >= 0 && x < float32(nx-1) && y < float32(ny-1) && z < float32(nz-1) {
		i, j, k := int(x), int(y), int(z)
		return i + nx*(j+ny*k), x - float32(i), y - float32(j), z - float32(k), true
	}
	var index [3]int
	var past [3]float32
	for axis, position := range at {
		last := float64(v.Size[axis] - 1)
		if !(position >= -0.5 && position <= last+0.5) {
			return 0, 0, 0, 0, false
		}
		position = min(max(position, 0), last)
		index[axis] = min(int(position), v.Size[axis]-2)
		past[axis] = float32(position - float64(index[axis]))
	}
	return index[0] + nx*(index[1]+ny*index[2]), past[0], past[1], past[2], true
}

func lerp(a, b, share float32) float32 { return a + share*(b-a) }

// At interpolates linearly at a position in voxels. Outside the volume it returns 0 and false.
func (v *Volume) At(at Point) (float32, bool) {
	first, x, y, z, inside := v.cell(at)
	if !inside {
		return 0, false
	}
	row, plane := v.Size[0], v.Size[0]*v.Size[1]
	a, b := v.Data[first:first+row+2], v.Data[first+plane:first+plane+row+2]
	return lerp(lerp(lerp(a[0], a[1], x), lerp(a[row], a[row+1], x), y), lerp(lerp(b[0], b[1], x), lerp(b[row], b[row+1], x), y), z), true
}

// Slope is [Volume.At] with the gradient, for each voxel along each axis.
func (v *Volume) Slope(at Point) (value float32, gradient [3]float32, inside bool) {
	first, x, y, z, inside := v.cell(at)
	if !inside {
		return 0, gradient, false
	}
	row, plane := v.Size[0], v.Size[0]*v.Size[1]
	a, b := v.Data[first:first+row+2], v.Data[first+plane:first+plane+row+2]
	a0, a1, b0, b1 := lerp(a[0], a[1], x), lerp(a[row], a[row+1], x), lerp(b[0], b[1], x), lerp(b[row], b[row+1], x)
	below, above := lerp(a0, a1, y), lerp(b0, b1, y)
	return lerp(below, above, z), [3]float32{
		lerp(lerp(a[1]-a[0], a[row+1]-a[row], y), lerp(b[1]-b[0], b[row+1]-b[row], y), z),
		lerp(a1-a0, b1-b0, z),
		above - below,
	}, true
}

// PerMillimetre turns a gradient along voxel axes into one along the axes that a maps to voxels.
func (a *Affine) PerMillimetre(gradient [3]float32) (g [3]float32) {
	for axis := range g {
		g[axis] = gradient[0]*float32(a[0][axis]) + gradient[1]*float32(a[1][axis]) + gradient[2]*float32(a[2][axis])
	}
	return g
}

// Spread is the reverse of [Volume.At]: it shares 1 among the voxels around a
// position. It appends to touched those that were zero until now.
func (v *Volume) Spread(at Point, touched []int32) []int32 {
	first, x, y, z, inside := v.cell(at)
	if !inside {
		return touched
	}
	for corner := range 8 {
		dx, dy, dz := corner&1, corner>>1&1, corner>>2
		i, share := first+dx+v.Size[0]*(dy+v.Size[1]*dz), lerp(1-x, x, float32(dx))*lerp(1-y, y, float32(dy))*lerp(1-z, z, float32(dz))
		if share <= 0 {
			continue
		}
		if v.Data[i] == 0 {
			touched = append(touched, int32(i))
		}
		v.Data[i] += share
	}
	return touched
}
