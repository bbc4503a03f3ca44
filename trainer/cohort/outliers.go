package cohort

import (
	"fmt"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// Correlations with the cohort's mean connectome. Real scans have a median
// near 0.55; noise and other atlases give about 0.
const (
	alikeCohort  = 0.3
	unlikeCohort = 0.07
	fewestEdges  = 500 // over fewer, a correlation is too noisy to judge by
)

// dropOutliers refuses scans that are unlike the cohort, if its scans are
// alike. No label is used.
func (l *loader) dropOutliers(entries []entry) []entry {
	edges := connectome.Edges(len(l.Cohort.Atlas.Regions))
	switch {
	case len(entries) > 0 && entries[0].Vector != nil:
		return l.dropOutOfScale(entries) // Vectors may be centred, and then none is like the rest.
	case len(entries) == 0 || edges < fewestEdges:
		return entries
	}
	likeness := likenesses(entries, edges)
	usual := median(likeness)
	var kept []entry
	for i, e := range entries {
		if usual > alikeCohort && likeness[i] < unlikeCohort {
			l.refuse(e.File, fmt.Errorf("it is unlike the other scans (correlation %.2f, against %.2f for most), as noise or another atlas is", likeness[i], usual))
			continue
		}
		kept = append(kept, e)
	}
	return kept
}

// likenesses returns each scan's correlation with the sum of the others.
func likenesses(entries []entry, edges int) []float64 {
	ones, sum := slices.Repeat([]float32{1}, edges), make([]float32, edges)
	buffers := kernel.NewMatrix(2*parallel.Workers(), edges, nil)
	for i := range entries {
		kernel.Axpy(sum, 1, entries[i].centred(buffers.Row(0), ones))
	}
	likeness := make([]float64, len(entries))
	parallel.For(len(entries), func(worker, i int) {
		own, others := entries[i].centred(buffers.Row(2*worker), ones), buffers.Row(2*worker+1)
		copy(others, sum)
		kernel.Axpy(others, -1, own)
		likeness[i] = float64(kernel.Dot(own, others)) / math.Sqrt(float64(kernel.Dot(own, own))*float64(kernel.Dot(others, others)))
	})
	return likeness
}

// outOfScale times the usual vector's largest feature is no measurement. One such
// value sets the int8 step of the whole cohort, and rounds every real feature to zero.
const outOfScale = 200

// dropOutOfScale refuses vectors with such a value, as a code like -9999 is.
func (l *loader) dropOutOfScale(entries []entry) []entry {
	largest := make([]float64, len(entries))
	for i, e := range entries {
		largest[i] = float64(kernel.MaxAbs(e.Vector))
	}
	usual := median(largest)
	var kept []entry
	for i, e := range entries {
		if usual > 0 && largest[i] > outOfScale*usual {
			l.refuse(e.File, fmt.Errorf("it has a feature of size %g, against %.2g at most for the usual vector, as a code for a missing value would be", largest[i], usual))
			continue
		}
		kept = append(kept, e)
	}
	return kept
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
