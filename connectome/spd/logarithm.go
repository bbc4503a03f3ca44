package spd

import (
	"math"

	"github.com/boldbox/boldbox/kernel"
)

const (
	// Tolerance bounds what [Logarithm] loses in any entry by ending its series.
	Tolerance = 1e-4
	// maxDegree serves condition numbers up to about 4,000. Past that,
	// float32's rounding nears the tolerance.
	maxDegree = 14 * 14
)

// A Logarithm takes logarithms of well-conditioned matrices by a Chebyshev
// series, in about 2√degree symmetric products. The zero value is ready, and
// allocates only to grow its buffers.
type Logarithm struct {
	spectrum spectrum
	series   series
	basis    []kernel.Matrix // basis[i] is the Chebyshev polynomial T(i+1) of the matrix
	spare    kernel.Matrix
}

// Of sets dst to log a. A matrix that the series cannot serve goes to gonum.
func (l *Logarithm) Of(dst, a kernel.Matrix) error {
	if l.bySeries(dst, a) {
		return nil
	}
	return applyTo(dst, Widen(a), math.Log)
}

func (l *Logarithm) bySeries(dst, a kernel.Matrix) bool {
	if l.spare.Rows != a.Rows {
		l.spare, l.basis = kernel.NewMatrix(a.Rows, a.Rows, nil), nil
	}
	low, high := l.spectrum.estimate(a)
	for range 3 {
		if !l.series.expand(low, high) {
			return false
		}
		l.buildBasis(a, low, high)
		// An eigenvalue far enough outside to spoil the series shows at twice its degree.
		if l.spectrum.withinUnit(l.basis[l.series.width-1], 2*l.series.blocks) {
			l.sum(dst)
			return true
		}
		low, high = low/2, high*1.25
	}
	return false
}

// buildBasis maps low and high to 1 and −1, and takes the first polynomials of that.
func (l *Logarithm) buildBasis(a kernel.Matrix, low, high float64) {
	for len(l.basis) < l.series.width {
		l.basis = append(l.basis, kernel.NewMatrix(a.Rows, a.Rows, nil))
	}
	x := l.basis[0]
	copy(x.Data, a.Data)
	kernel.Scale(x.Data, float32(-2/(high-low)))
	addIdentity(x, (high+low)/(high-low))
	for k := 2; k <= l.series.width; k++ {
		// T(i+j) = 2·T(i)·T(j) − T(i−j)
		t, left, right := l.basis[k-1], l.basis[k/2-1], l.basis[(k+1)/2-1]
		if k%2 == 0 {
			kernel.MulSymmetric(t, left, right, 2, 0)
			addIdentity(t, -1)
		} else {
			copy(t.Data, x.Data)
			kernel.MulSymmetric(t, left, right, 2, -1)
		}
	}
}

// sum is Clenshaw's recurrence u(j) = block(j) + 2·Y·u(j+1) − u(j+2), where Y is
// the last of the basis. Each u takes the place of the one before last.
func (l *Logarithm) sum(dst kernel.Matrix) {
	u := [2]kernel.Matrix{dst, l.spare}
	clear(dst.Data)
	clear(l.spare.Data)
	y, top := l.basis[l.series.width-1], l.series.blocks-1
	l.addBlock(u[top%2], top, 1)
	for j := top - 1; j >= 0; j-- {
		l.addBlock(u[j%2], j, -1)
		kernel.MulSymmetric(u[j%2], y, u[(j+1)%2], float32(min(j+1, 2)), -1)
	}
}

func (l *Logarithm) addBlock(dst kernel.Matrix, j int, sign float64) {
	const cached = 2048 // values of dst that stay in the first-level cache
	weights := l.series.block(j)
	addIdentity(dst, sign*weights[0])
	for start := 0; start < len(dst.Data); start += cached {
		end := min(start+cached, len(dst.Data))
		for i, w := range weights[1:] {
			kernel.Axpy(dst.Data[start:end], float32(sign*w), l.basis[i].Data[start:end])
		}
	}
}

func addIdentity(a kernel.Matrix, times float64) {
	for i := range a.Rows {
		a.Data[i*a.Stride+i] += float32(times)
	}
}

// A series is the logarithm's Chebyshev series in the form of Paterson and
// Stockmeyer: the sum over j of block(j)·T(j·width), where a block is a
// combination of T(0) to T(width−1). The last block has T(width) too.
type series struct {
	width, blocks int
	weights       [maxDegree + 1]float64
}

func (s *series) block(j int) []float64 {
	if j == s.blocks-1 {
		return s.weights[j*s.width:][:s.width+1]
	}
	return s.weights[j*s.width:][:s.width]
}

// expand finds the cheapest series for eigenvalues from low to high, if any is
// within the tolerance. It rests on log(1 − 2zx + z²) = −2·Σ zᵏ·T(k)(x)/k.
func (s *series) expand(low, high float64) bool {
	if usable := low > 1e-30 && high < 1e30; !usable {
		return false
	}
	sum := math.Sqrt(high) + math.Sqrt(low)
	z := (math.Sqrt(high) - math.Sqrt(low)) / sum
	tail := func(k float64) float64 { return 2 * math.Pow(z, k) / (k * (1 - z)) }
	for s.width, s.blocks = 1, 1; tail(float64(s.width*s.blocks+1)) > Tolerance; {
		// Either costs one more product.
		if s.width > s.blocks {
			s.blocks++
		} else {
			s.width++
		}
		if s.width*s.blocks > maxDegree {
			return false
		}
	}
	degree, power := s.width*s.blocks, 1.0
	s.weights[0] = 2 * math.Log(sum/2)
	for k := 1; k <= degree; k++ {
		power *= z
		s.weights[k] = -2 * power / float64(k)
	}
	// T(base+i) = 2·T(i)·T(base) − T(base−i)
	for k := degree; k > 0; k-- {
		base := min(k/s.width, s.blocks-1) * s.width
		if i := k - base; i > 0 && base > 0 {
			s.weights[base-i] -= s.weights[k]
			s.weights[k] *= 2
		}
	}
	return true
}
