package cohort

import (
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/profile"
)

const (
	// alikeCohort is a correlation with the cohort's mean connectome. Real scans
	// have a median near 0.55; noise and other atlases give about 0.
	alikeCohort = 0.3
	fewestEdges = 500 // over fewer, a correlation is too noisy to judge by
	// A scan is judged by the mean of the other parts of the cohort, since it always fits a mean that holds it.
	cohortParts = 8
)

// dropOutliers refuses the scans that a pack of the others would, if the
// cohort's scans are alike. No label is used.
func (l *loader) dropOutliers(entries []entry) []entry {
	edges := connectome.Edges(len(l.Cohort.Atlas.Regions))
	switch {
	case len(entries) > 0 && entries[0].Vector != nil:
		return l.dropOutOfScale(entries) // Vectors may be centred, and then none is like the rest.
	case len(entries) < 2 || edges < fewestEdges:
		return entries
	}
	profiles := profilesOfOthers(entries, edges)
	// each calls f with the correlations of every scan in a part.
	each := func(part int, f func(i int, correlations []float32)) {
		correlations := make([]float32, edges)
		for i := part; i < len(entries); i += len(profiles) {
			entries[i].Connectivity.Correlations(correlations)
			f(i, correlations)
		}
	}
	likeness := make([]float64, len(entries))
	parallel.For(len(profiles), func(_, part int) {
		each(part, func(i int, correlations []float32) { likeness[i] = profiles[part].Correlations.Likeness(correlations) })
	})
	usual := median(likeness)
	if usual <= alikeCohort {
		return entries
	}
	parallel.For(len(profiles), func(_, part int) {
		profiles[part].Correlations.Typical = usual
		checker := profiles[part].NewChecker(l.Cohort.Atlas)
		each(part, func(i int, correlations []float32) {
			if _, err := checker.Check(correlations, connectome.Quality{}); err != nil {
				entries[i].refusal = fmt.Errorf("it is unlike the other scans: %w", err)
			}
		})
	})
	return l.dropRefused(entries)
}

// profilesOfOthers returns, for each part of the cohort, the mean correlations of the rest.
func profilesOfOthers(entries []entry, edges int) []profile.Profile {
	profiles := make([]profile.Profile, min(cohortParts, len(entries)))
	sums, total, own := kernel.NewMatrix(len(profiles), edges, nil), make([]float32, edges), make([]float32, edges)
	counts := make([]int, len(profiles))
	for i := range entries {
		entries[i].Connectivity.Correlations(own)
		kernel.Axpy(sums.Row(i%len(profiles)), 1, own)
		kernel.Axpy(total, 1, own)
		counts[i%len(profiles)]++
	}
	for part := range profiles {
		mean := slices.Clone(total)
		kernel.Axpy(mean, -1, sums.Row(part))
		profiles[part].Scans = len(entries) - counts[part]
		kernel.Scale(mean, 1/float32(profiles[part].Scans))
		profiles[part].Correlations.Mean = mean
	}
	return profiles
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
