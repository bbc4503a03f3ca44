package volume

import (
	"math"
	"slices"
)

// Threshold parts a head from the air around it, by Otsu's method. It works on
// square roots, so that a coil's bright spots do not count as a class of their own.
func (v Volume) Threshold() float32 {
	const bins, samples = 128, 20_000
	var values []float32
	for i := 0; i < len(v.Data); i += len(v.Data)/samples | 1 {
		values = append(values, float32(math.Sqrt(float64(max(v.Data[i], 0)))))
	}
	slices.Sort(values)
	top := max(values[len(values)*99/100], 1e-20)
	var counts [bins]float64
	var total float64
	for _, value := range values {
		bin := int(min(value/top*bins, bins-1))
		counts[bin]++
		total += float64(bin)
	}
	var below, sum, best, cut float64
	for bin, count := range counts {
		below, sum = below+count, sum+count*float64(bin)
		above := float64(len(values)) - below
		if gap := sum/below - (total-sum)/above; below*above*gap*gap > best {
			best, cut = below*above*gap*gap, float64(bin+1)/bins*float64(top)
		}
	}
	return float32(cut * cut)
}
