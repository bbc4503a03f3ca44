package profile

import (
	"math"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
)

// A Sample is some of a cohort's scans.
type Sample struct {
	Features kernel.Matrix
	// Correlations fills dst with a scan's own. It is nil if they came as feature vectors.
	Correlations func(scan int, dst []float32)
	// Quality returns a scan's own. It may be nil.
	Quality func(scan int) connectome.Quality
}

// Passes is the number of times that a profile goes through the cohort. Each
// pass yields only sums, so the cohort may be spread over many sites.
const Passes = 3

// Learn profiles a cohort of at least two scans.
func Learn(cohort Sample) *Profile {
	p := new(Profile)
	for pass := range Passes {
		p.Absorb(pass, p.Measure(pass, cohort))
	}
	return p
}

// Length returns the number of sums in a pass.
func Length(pass, edges int) int { return [Passes]int{1 + 2*edges, 3 + edges, 9}[pass] }

// Measure returns a sample's sums for a pass. The first is the number of scans.
func (p *Profile) Measure(pass int, s Sample) []float64 {
	edges := s.Features.Cols
	sums := make([]float64, Length(pass, edges))
	correlations, deviations, others := make([]float32, edges), make([]float32, edges), make([]float32, edges)
	for scan := range s.Features.Rows {
		sums[0]++
		features := s.Features.Row(scan)
		if s.Correlations != nil && pass != 1 {
			s.Correlations(scan, correlations)
		}
		switch pass {
		case 0:
			add(sums[1:], correlations)
			add(sums[1+edges:], features)
		case 1:
			addMoments(sums[1:], deviate(deviations, features, p.Features.Mean))
			add(sums[3:], deviations)
		case 2:
			deviate(deviations, features, p.Features.Mean)
			for i, own := range [][]float32{correlations, features, deviations} {
				// A scan always resembles an average that it is part of, so it is taken out.
				copy(others, p.patterns()[i].Mean)
				kernel.Axpy(others, -1/float32(p.Scans), own)
				addMoments(sums[1+2*i:], correlation(own, others))
			}
			if s.Quality != nil && filtered(s.Quality(scan)) {
				sums[7]++
			} else if s.Quality != nil && unfiltered(s.Quality(scan)) {
				sums[8]++
			}
		}
	}
	return sums
}

// Absorb takes in a pass's sums over the whole cohort.
func (p *Profile) Absorb(pass int, sums []float64) {
	count := sums[0]
	switch pass {
	case 0:
		edges := len(sums) / 2
		p.Scans, p.Correlations.Mean, p.Features.Mean = int(math.Round(count)), means(sums[1:1+edges], count), means(sums[1+edges:], count)
	case 1:
		p.Size, p.SizeSpread = moments(sums[1:], count)
		p.Deviations.Mean = means(sums[3:], count)
	case 2:
		p.FilteredShare, p.UnfilteredShare = sums[7]/count, sums[8]/count
		for i, pattern := range p.patterns() {
			typical, spread := moments(sums[1+2*i:], count)
			// Some recipes have a mean of zero, and some no pattern in their
			// deviations. Those are checked only if real vectors clear the floor well.
			if pattern == &p.Correlations || (1-floorShare)*typical > 2.75*spread {
				pattern.Typical = max(typical, 0)
			}
		}
	}
}

func (p *Profile) patterns() [3]*Pattern {
	return [3]*Pattern{&p.Correlations, &p.Features, &p.Deviations}
}

// deviate writes each feature's distance from its mean, and returns the vector's Size.
func deviate(dst, features, mean []float32) float64 {
	var sum float64
	for i, value := range features {
		distance := math.Abs(float64(value - mean[i]))
		dst[i], sum = float32(distance), sum+distance
	}
	return logMean(sum, len(features))
}

func add(sums []float64, values []float32) {
	for i, value := range values {
		sums[i] += float64(value)
	}
}

func means(sums []float64, count float64) []float32 {
	values := make([]float32, len(sums))
	for i, sum := range sums {
		values[i] = float32(sum / count)
	}
	return values
}

func addMoments(sums []float64, value float64) {
	sums[0] += value
	sums[1] += value * value
}

func moments(sums []float64, count float64) (mean, spread float64) {
	mean = sums[0] / count
	return mean, math.Sqrt(max(sums[1]/count-mean*mean, 0))
}
