package volume

import "math"

// Threshold parts a head from the air around it, by Otsu's method. It works on
// square roots, so that a coil's bright spots do not count as a class of their own.
func (v Volume) Threshold() float32 {
	// A float's first bits place it within 2%, which spares sorting the values.
	const dropped = 17
	counts := make([]int32, 1<<(31-dropped))
	for _, value := range v.Data {
		counts[max(int32(math.Float32bits(value)), 0)>>dropped]++
	}
	root := func(bin int) float64 { return math.Sqrt(float64(math.Float32frombits(uint32(bin << dropped)))) }
	// The brightest hundredth counts as no brighter than the rest.
	top := len(counts) - 1
	for ; int(counts[top]) <= len(v.Data)/100; top-- {
		counts[top-1] += counts[top]
	}
	var total float64
	for bin, count := range counts[:top+1] {
		total += float64(count) * root(bin)
	}
	var below, sum, best, cut float64
	for bin, count := range counts[:top] {
		if count == 0 {
			continue
		}
		below, sum = below+float64(count), sum+float64(count)*root(bin)
		above := float64(len(v.Data)) - below
		if dark, bright := sum/below, (total-sum)/above; below*above*(bright-dark)*(bright-dark) > best {
			best, cut = below*above*(bright-dark)*(bright-dark), (dark+bright)/2
		}
	}
	return float32(cut * cut)
}

// Clamp keeps x between two limits. It is quicker than min and max, which take care over NaN and −0.
func Clamp(x, low, high float32) float32 {
	if x < low {
		return low
	} else if x > high {
		return high
	}
	return x
}

// Ramp rises from 0 at low to 1 at high.
func Ramp(x, low, high float32) float32 { return Clamp((x-low)/(high-low), 0, 1) }
