// Package privacy accounts for Gaussian noise. Call [Budget.Noise] for the noise
// that a budget asks for, [Clip] and [AddNoise] to apply it, and keep a [Ledger]
// to stop when the budget is spent.
//
// Noise is given as a multiple of the sensitivity. Gaussian releases compose
// exactly into one (Dong, Roth and Su 2019), whose ε and δ are those of Balle
// and Wang 2018, so the account is tight and claims nothing for subsampling.
package privacy

import (
	crypto "crypto/rand"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Budget bounds what can be learnt of any one subject.
type Budget struct{ Epsilon, Delta float64 }

// DefaultDelta suits cohorts of up to some thousands.
const DefaultDelta = 1e-5

// maxEpsilon protects nobody, and keeps the arithmetic in range.
const maxEpsilon = 200

// Validate refuses a budget that means nothing.
func (b Budget) Validate() error {
	if b.Epsilon > 0 && b.Epsilon <= maxEpsilon && b.Delta > 0 && b.Delta < 1 {
		return nil
	}
	return fmt.Errorf("a privacy budget needs ε above 0 and up to %d, and δ between 0 and 1, not %g and %g", maxEpsilon, b.Epsilon, b.Delta)
}

func (b Budget) String() string { return fmt.Sprintf("ε = %.3g, δ = %.0e", b.Epsilon, b.Delta) }

// delta is that of one release whose sensitivity is mu standard deviations.
func delta(epsilon, mu float64) float64 {
	cdf := distuv.UnitNormal.CDF
	return cdf(mu/2-epsilon/mu) - math.Exp(epsilon)*cdf(-mu/2-epsilon/mu)
}

// bisect returns values either side of the point in 0 to high at which past turns true.
func bisect(high float64, past func(float64) bool) (below, above float64) {
	for above = high; above-below > 1e-12; {
		if middle := (below + above) / 2; past(middle) {
			above = middle
		} else {
			below = middle
		}
	}
	return below, above
}

// capacity is the most that 1/noise² may add up to over all releases.
func (b Budget) capacity() float64 {
	mu, _ := bisect(100, func(mu float64) bool { return delta(b.Epsilon, mu) > b.Delta })
	return mu * mu
}

// Noise returns the least noise at which that many releases stay within the budget.
func (b Budget) Noise(releases int) float64 { return math.Sqrt(float64(releases) / b.capacity()) }

// Epsilon returns what that many releases at that noise cost.
func Epsilon(noise float64, releases int, withDelta float64) float64 {
	mu := math.Sqrt(float64(releases)) / noise
	if delta(maxEpsilon, mu) > withDelta {
		return math.Inf(1)
	}
	_, epsilon := bisect(maxEpsilon, func(epsilon float64) bool { return delta(epsilon, mu) <= withDelta })
	return epsilon
}

// Clip shortens a vector to at most that Euclidean length. One that is not finite becomes zero.
func Clip(vector []float64, length float64) {
	if norm := floats.Norm(vector, 2); math.IsNaN(norm) || math.IsInf(norm, 0) {
		clear(vector)
	} else if norm > length {
		floats.Scale(length/norm, vector)
	}
}

// AddNoise adds unpredictable Gaussian noise of that standard deviation.
func AddNoise(vector []float64, deviation float64) {
	var seed [32]byte
	_, _ = crypto.Read(seed[:]) // it never fails
	random := rand.New(rand.NewChaCha8(seed))
	for i := range vector {
		vector[i] += deviation * random.NormFloat64()
	}
}
