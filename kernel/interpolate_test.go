package kernel

import (
	"math"
	"testing"
)

// Trilinear interpolation is exact for this function, and so are its slopes.
func trilinear(x, y, z float64) [4]float64 {
	return [4]float64{1 + 2*x - y + x*y + 0.5*z - 0.25*y*z + 0.125*x*y*z, 2 + y + 0.125*y*z, -1 + x - 0.25*z + 0.125*x*z, 0.5 - 0.25*y + 0.125*x*y}
}

func TestInterpolate(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		random, toVoxels := seeded(), [3][4]float64{{3, 0.5, 0, 2}, {-0.25, 4, 1, 3}, {0, 0.75, -2, 1}}
		for _, n := range []int{0, 1, 8, 29, cellsAtOnce, 2*cellsAtOnce + 11} {
			size := [3]int{2 + n%5, 7, 2 + n%3}
			v := Voxels{size, guarded(t, make([]float32, size[0]*size[1]*size[2]))}
			for i := range v.Data {
				v.Data[i] = float32(trilinear(float64(i%size[0]), float64(i/size[0]%size[1]), float64(i/size[0]/size[1]))[0])
			}
			points := NewMatrix(3, n, randomFloats(random, 3*n))
			for i, wild := range []float64{math.NaN(), math.Inf(1), -1e30}[:min(n, 3)] {
				points.Row(i)[i] = float32(wild)
			}
			for _, rows := range []int{1, 4} {
				dst := NewMatrix(rows, n, guarded(t, make([]float32, rows*n)))
				Interpolate(dst, v, &toVoxels, points)
				for j := range n {
					var at [3]float64
					inside := true
					for i, m := range toVoxels {
						position := m[0]*float64(points.Row(0)[j]) + m[1]*float64(points.Row(1)[j]) + m[2]*float64(points.Row(2)[j]) + m[3]
						at[i] = min(max(position, 0), float64(size[i]-1))
						inside = inside && math.Abs(position-at[i]) <= 0.5
					}
					if math.IsNaN(float64(dst.Row(0)[j])) == inside {
						t.Fatalf("point %d of %d, inside %v, got %v", j, n, inside, dst.Row(0)[j])
					}
					want := trilinear(at[0], at[1], at[2])
					for r := range rows {
						if got := float64(dst.Row(r)[j]); inside && !(math.Abs(got-want[r]) < 1e-4) {
							t.Fatalf("point %d of %d, row %d: got %v, want %v", j, n, r, got, want[r])
						}
					}
				}
			}
		}
	})
}
