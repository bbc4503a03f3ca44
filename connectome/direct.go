package connectome

import (
	"github.com/boldbox/boldbox/connectome/internal/spd"
	"github.com/boldbox/boldbox/kernel"
)

// DirectLinks returns, in feature order, the negated inverse of a cohort's mean
// correlations. It is large where two regions go together other than by way of
// the rest, so it tells regions of one network apart. It is nil if the values
// are far from any correlations.
func DirectLinks(regions, scans int, mean []float32) []float32 {
	matrix := kernel.NewMatrix(regions, regions, nil)
	// A mean with noise added needs more shrinkage, and some to spare, or the inverse is all noise.
	for _, shrinkage := range []float64{0.1, 0.25, 0.5, 0.7, 0.85} {
		shrinkage = max(shrinkage, min(12/float64(scans), 0.85)) // a small cohort's mean is noisy in itself
		if shrink(matrix, mean, shrinkage/(2-shrinkage)); !spd.Is(matrix) {
			continue
		}
		shrink(matrix, mean, shrinkage)
		root, err := spd.InverseSqrt(matrix)
		if err != nil {
			continue
		}
		inverse := kernel.NewMatrix(regions, regions, nil)
		kernel.MulSymmetric(inverse, root, root, -1, 0)
		links := make([]float32, 0, len(mean))
		for i := range regions {
			links = append(links, inverse.Row(i)[:i]...)
		}
		return links
	}
	return nil
}
