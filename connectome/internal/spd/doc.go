// Package spd computes functions of symmetric positive definite matrices. Make a
// whitener with [InverseSqrt], give it to [Logarithm.Whiten], and call
// [Logarithm.Of] or [Logarithm.OfGram] for each scan.
//
// The work is in float32. gonum's float64 eigendecomposition serves the matrices
// that are too ill-conditioned for that, and the end of a geometric mean. Every
// kernel.Matrix that the package is given must be contiguous.
package spd
