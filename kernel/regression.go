package kernel

import "math"

// These build the normal equations of a weighted least-squares fit, whose rows
// are unknowns and whose columns are observations.

// Multiply sets dst to the products of x and y, value by value, over the length of dst.
func Multiply(dst, x, y []float32) { active.multiply(dst, x, y) }

func (k *backend) multiply(dst, x, y []float32) {
	x, y = x[:len(dst):len(x)], y[:len(dst):len(y)]
	n := k.vectorPart(len(dst))
	if n > 0 {
		multiplySIMD(&dst[0], &x[0], &y[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = x[i] * y[i]
	}
}

// ZeroMissing replaces each NaN of x by 0.
func ZeroMissing(x []float32) { active.zeroMissing(x) }

func (k *backend) zeroMissing(x []float32) {
	n := k.vectorPart(len(x))
	if n > 0 {
		zeroMissingSIMD(&x[0], n)
	}
	for i := n; i < len(x); i++ {
		if math.IsNaN(float64(x[i])) {
			x[i] = 0
		}
	}
}

// InverseHypot sets dst to 1/√(floor + x²), over the length of dst. That is the
// root of the weight that Student's t gives a residual.
func InverseHypot(dst, x []float32, floor float32) { active.inverseHypot(dst, x, floor) }

func (k *backend) inverseHypot(dst, x []float32, floor float32) {
	x = x[:len(dst):len(x)]
	n := k.vectorPart(len(dst))
	if n > 0 {
		inverseHypotSIMD(&dst[0], &x[0], n, floor)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = 1 / float32(math.Sqrt(float64(floor+float32(x[i]*x[i]))))
	}
}

// GramTile is how many rows AddGram takes at a time.
const GramTile = 3

// AddGram adds the dot product of each pair of rows to the lower triangle of
// sums, a square. It suits a few long rows, whose number is a multiple of GramTile.
func AddGram(sums []float64, rows Matrix) {
	if rows.Rows%GramTile != 0 || rows.Transposed || len(sums) < rows.Rows*rows.Rows {
		panic("kernel: cannot take the Gram matrix of that shape")
	}
	rows.mustFit()
	active.addGram(sums, rows)
}

func (k *backend) addGram(sums []float64, rows Matrix) {
	n := k.vectorPart(rows.Cols)
	var tile [GramTile][4]float32
	for top := 0; top < rows.Rows; top += GramTile {
		for left := 0; left <= top; left += GramTile {
			if n > 0 {
				gramTileSIMD(&tile, &rows.Row(top)[0], &rows.Row(left)[0], rows.Stride, n)
			}
			for i := top; i < top+GramTile; i++ {
				for j := left; j <= min(i, left+GramTile-1); j++ {
					sum := tile[i-top][j-left]
					if n < rows.Cols {
						sum += k.dot(rows.Row(i)[n:], rows.Row(j)[n:])
					}
					sums[i*rows.Rows+j] += float64(sum)
				}
			}
		}
	}
}
