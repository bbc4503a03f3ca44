package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/internal/parallel"
)

var nan = float32(math.NaN())

// randomMatrix leaves gap unused values after each stored row. If gap is
// negative, the rows overlap.
func randomMatrix(t *testing.T, random *rand.Rand, rows, cols, gap int, transposed bool) Matrix {
	if transposed {
		return randomMatrix(t, random, cols, rows, gap, false).T()
	}
	stride := max(cols+gap, 0)
	data := randomFloats(random, max(rows-1, 0)*stride+cols)
	return Matrix{Rows: rows, Cols: cols, Stride: stride, Data: guarded(t, data)}
}

func (m Matrix) at(i, j int) float64 {
	if m.Transposed {
		i, j = j, i
	}
	return float64(m.Data[i*m.Stride+j])
}

// checkProduct compares multiply with float64 sums, and checks the gaps in c.
func checkProduct(t *testing.T, multiply func(c, a, b Matrix, alpha, beta float32), c, a, b Matrix, alpha, beta float32) {
	t.Helper()
	want := slices.Clone(c.Data)
	for i := range c.Rows {
		for j := range c.Cols {
			var sum float64
			for p := range a.Cols {
				sum += a.at(i, p) * b.at(p, j)
			}
			want[i*c.Stride+j] = float32(float64(alpha)*sum + float64(beta)*c.at(i, j))
			if beta == 0 {
				c.Row(i)[j] = nan
			}
		}
	}
	multiply(c, a, b, alpha, beta)
	for n, got := range c.Data {
		if !(math.Abs(float64(got-want[n])) <= 3e-7*float64(a.Cols+4)) {
			t.Fatalf("%d×%d×%d, transposed %v %v, beta %v: value %d is %v, want %v",
				c.Rows, a.Cols, c.Cols, a.Transposed, b.Transposed, beta, n, got, want[n])
		}
	}
}

func TestMulAdd(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		random := seeded()
		check := func(rows, depth, cols int) {
			for layout := range 4 {
				a := randomMatrix(t, random, rows, depth, random.IntN(9)-4, layout&1 != 0)
				b := randomMatrix(t, random, depth, cols, random.IntN(9)-4, layout&2 != 0)
				c := randomMatrix(t, random, rows, cols, random.IntN(4), false)
				checkProduct(t, MulAdd, c, a, b, -0.75, []float32{0, 1, 0.5}[random.IntN(3)])
			}
		}
		for n := range 70 {
			check(n%14, 9, 35)
			check(7, n, 17)
			check(7, 9, n)
		}
		check(7, 530, 300) // several blocks each way
		check(3, 3500, 13) // the batch is packed instead of the weights
		check(17, 1030, 35)
		check(2, 3, 7000)
	})
}

func TestMulSymmetric(t *testing.T) {
	onEachBackend(t, func(t *testing.T) {
		random := seeded()
		check := func(size, depth int, transposed bool, beta float32) {
			a := randomMatrix(t, random, size, depth, 1, transposed)
			c := randomMatrix(t, random, size, size, 2, false)
			eachBelowDiagonal(size, func(i, j int) { c.Row(j)[i] = c.Row(i)[j] })
			checkProduct(t, MulSymmetric, c, a, a.T(), 0.5, beta)
			eachBelowDiagonal(size, func(i, j int) {
				if c.at(i, j) != c.at(j, i) {
					t.Fatalf("size %d: (%d, %d) differs from its mirror", size, i, j)
				}
			})
		}
		for size := range 70 {
			check(size, size%11, size%2 == 0, float32(size%3))
		}
		check(203, 256, true, 0) // two blocks of columns
		check(19, 3100, false, 2)
	})
}

func eachBelowDiagonal(size int, visit func(i, j int)) {
	for i := range size {
		for j := range i {
			visit(i, j)
		}
	}
}

func TestProductsRunConcurrently(t *testing.T) {
	a := randomMatrix(t, seeded(), 40, 40, 0, false)
	parallel.For(50, func(_, index int) {
		scaled, c := NewMatrix(40, 40, nil), NewMatrix(40, 40, nil)
		for i := range 40 {
			scaled.Row(i)[i] = float32(index)
		}
		Mul(c, a, scaled)
		for n, got := range c.Data {
			if got != a.Data[n]*float32(index) {
				t.Errorf("product %d is wrong", index)
				return
			}
		}
	})
}
