package cohort

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
)

// people joins the ids that may be of one person. It maps an id to a lesser one.
type people map[string]string

// of returns the least id that is joined to this one.
func (p people) of(id string) string {
	parent, ok := p[id]
	if !ok {
		return id
	}
	p[id] = p.of(parent)
	return p[id]
}

// join reports whether the ids were apart.
func (p people) join(a, b string) bool {
	if a, b = p.of(a), p.of(b); a != b {
		p[max(a, b)] = min(a, b)
	}
	return a != b
}

// dropCopies keeps one of each set of equal scans, or none if their labels differ.
func (l *loader) dropCopies(entries []entry, people people) []entry {
	first := map[[sha256.Size]byte]entry{}
	disputed := map[[sha256.Size]byte]bool{}
	for _, e := range entries {
		original, ok := first[e.digest]
		if !ok {
			first[e.digest] = e
			continue
		}
		people.join(original.ID, e.ID)
		disputed[e.digest] = disputed[e.digest] || original.Autism != e.Autism
	}
	seen := map[[sha256.Size]byte]bool{}
	return slices.DeleteFunc(entries, func(e entry) bool {
		copied := seen[e.digest]
		seen[e.digest] = true
		switch original := first[e.digest].File; {
		case copied && disputed[e.digest]:
			l.note("left out both %s and %s: they are exact copies, and the copies' diagnoses differ", original, e.File)
		case copied:
			l.note("left out %s: it is an exact copy of %s", e.File, original)
		}
		return copied || disputed[e.digest]
	})
}

// Correlations with the cohort's mean connectome. Real scans have a median
// near 0.55; noise and other atlases give about 0.
const (
	alikeCohort = 0.3
	stranger    = 0.07
	fewestEdges = 500 // over fewer, a correlation is too noisy to judge by
)

// dropStrangers refuses scans that are unlike the cohort, if its scans are
// alike. Vectors may be centred, so they are not judged. No label is used.
func (l *loader) dropStrangers(entries []entry) []entry {
	edges := connectome.Edges(len(l.Cohort.Atlas.Regions))
	if len(entries) == 0 || entries[0].Vector != nil || edges < fewestEdges {
		return entries
	}
	buffer, own := make([]float32, edges), make([]float64, edges)
	sum, others := make([]float64, edges), make([]float64, edges)
	for i := range entries {
		floats.Add(sum, widen(own, entries[i].values(buffer)))
	}
	likeness := make([]float64, len(entries))
	for i := range entries {
		floats.SubTo(others, sum, widen(own, entries[i].values(buffer)))
		likeness[i] = stat.Correlation(own, others, nil)
	}
	median := slices.Sorted(slices.Values(likeness))[len(likeness)/2]
	var kept []entry
	for i, e := range entries {
		if median > alikeCohort && likeness[i] < stranger {
			l.refuse(e.File, fmt.Errorf("it is unlike the other scans (correlation %.2f, against %.2f for most), as noise or another atlas is", likeness[i], median))
			continue
		}
		kept = append(kept, e)
	}
	return kept
}

func widen(dst []float64, src []float32) []float64 {
	for i, value := range src {
		dst[i] = float64(value)
	}
	return dst
}
