package profile

import (
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/kernel"
)

// Rows gives the vector of each training subject. It may fill and return scratch.
type Rows func(subject int, scratch []float32) []float32

// Learn profiles a cohort of at least two subjects. correlations is nil if they
// came as feature vectors.
func Learn(features kernel.Matrix, correlations Rows) *Profile {
	subjects, edges := features.Rows, features.Cols
	p := new(Profile)
	if correlations != nil {
		p.Correlations, _ = learnPattern(subjects, edges, correlations)
	}
	p.Features = ifTelling(learnPattern(subjects, edges, func(i int, _ []float32) []float32 { return features.Row(i) }))
	sizes := make([]float64, subjects)
	p.Deviations = ifTelling(learnPattern(subjects, edges, func(i int, scratch []float32) []float32 {
		sizes[i] = deviate(scratch, features.Row(i), p.Features.Mean)
		return scratch
	}))
	p.Size, p.SizeSpread = stat.MeanStdDev(sizes, nil)
	return p
}

// learnPattern compares each half of the cohort with the other half's average,
// since a subject always resembles an average that it is part of.
func learnPattern(subjects, edges int, row Rows) (pattern Pattern, spread float64) {
	scratch, mean := make([]float32, edges), make([]float32, edges)
	halves := [2][]float32{make([]float32, edges), make([]float32, edges)}
	for i := range subjects {
		kernel.Axpy(halves[i%2], 1/float32(subjects), row(i, scratch))
	}
	kernel.Axpy(mean, 1, halves[0])
	kernel.Axpy(mean, 1, halves[1])
	others, likeness := [2]template{newTemplate(halves[1]), newTemplate(halves[0])}, make([]float64, subjects)
	for i := range likeness {
		likeness[i] = others[i%2].likeness(row(i, scratch))
	}
	typical, spread := stat.MeanStdDev(likeness, nil)
	return Pattern{mean, max(typical, 0)}, spread
}

// ifTelling turns a pattern's check off unless real inputs clear its floor by a
// wide margin. Some recipes have a mean of zero, and some no pattern in their deviations.
func ifTelling(pattern Pattern, spread float64) Pattern {
	if (1-floorShare)*pattern.Typical < 2.75*spread {
		pattern.Typical = 0
	}
	return pattern
}
