// Package kernel is boldbox's arithmetic. Call Dense.Forward for an int8 layer
// and Mul for a float32 matrix product.
package kernel

import "math"

// Backend names the instruction set in use.
func Backend() string { return "go" }

// MulInt8 sets acc[r*outputs+o] to the sum of x[r*stride+i]*w[o*inputs+i].
func MulInt8(acc []int32, x, w []int8, rows, outputs, inputs, stride int) {
	for r := range rows {
		for o := range outputs {
			var sum int32
			weights := w[o*inputs:][:inputs]
			for i, v := range x[r*stride:][:inputs] {
				sum += int32(v) * int32(weights[i])
			}
			acc[r*outputs+o] = sum
		}
	}
}

// Mul sets c = a·b.
func Mul(c, a, b Matrix) { MulAdd(c, a, b, 1, 0) }

// MulSymmetric is MulAdd for a result that is known to be symmetric.
func MulSymmetric(c, a, b Matrix, alpha, beta float32) {
	MulAdd(c, a, b, alpha, beta)
	for i := range c.Rows {
		for j := range i {
			c.Data[j*c.Stride+i] = c.Data[i*c.Stride+j]
		}
	}
}

// MulAdd sets c = alpha·a·b + beta·c.
func MulAdd(c, a, b Matrix, alpha, beta float32) {
	a.mustFit()
	b.mustFit()
	aRow, aCol := a.steps()
	bRow, bCol := b.steps()
	for i := range c.Rows {
		row := c.Row(i)
		if beta == 0 {
			clear(row)
		}
		for j := range row {
			var sum float32
			for k := range a.Cols {
				sum += a.Data[i*aRow+k*aCol] * b.Data[k*bRow+j*bCol]
			}
			row[j] = alpha*sum + beta*row[j]
		}
	}
}

// Quantize sets dst to src*inverseScale, rounded, plus zero, within lowest..127.
func Quantize(dst []int8, src []float32, inverseScale float32, zero, lowest int8) {
	for i, v := range src {
		q := math.RoundToEven(float64(v * inverseScale))
		if math.IsNaN(q) {
			q = 0
		}
		dst[i] = int8(min(max(q+float64(zero), float64(lowest)), 127))
	}
}

// Dequantize sets dst to (src-zero)*scale.
func Dequantize(dst []float32, src []int8, scale float32, zero int8) {
	for i, q := range src {
		dst[i] = float32(int32(q)-int32(zero)) * scale
	}
}

// Dot returns the sum of x[i]*y[i].
func Dot(x, y []float32) (sum float32) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Axpy adds alpha*x to y.
func Axpy(y []float32, alpha float32, x []float32) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Scale multiplies x by alpha.
func Scale(x []float32, alpha float32) {
	for i := range x {
		x[i] *= alpha
	}
}

// MaxAbs returns the largest magnitude in x.
func MaxAbs(x []float32) (largest float32) {
	for _, v := range x {
		largest = max(largest, v, -v)
	}
	return largest
}

// AdamStep holds the settings of one update. Rate is already bias-corrected.
type AdamStep struct{ Rate, Beta1, Beta2, Epsilon, Decay float32 }

// Adam updates the weights w and their moments m and v from the gradient g.
func Adam(w, m, v, g []float32, s AdamStep) {
	for i := range w {
		grad := g[i] + s.Decay*w[i]
		m[i] = s.Beta1*m[i] + (1-s.Beta1)*grad
		v[i] = s.Beta2*v[i] + (1-s.Beta2)*grad*grad
		w[i] -= s.Rate * m[i] / (float32(math.Sqrt(float64(v[i]))) + s.Epsilon)
	}
}
