package cohort

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// Twins are scans whose connectomes depart from the cohort's mean in nearly the
// same direction, as a scan and its rounded, trimmed or reprocessed copy do.
// In ABIDE, one such pair has a cosine of 0.9 and no other pair reaches 0.7.
const (
	twinCosine = 0.85
	sketchSize = 512
	bands      = 48
)

// linkTwins joins the ids of twins, so that no split parts them.
func (l *loader) linkTwins(entries []entry, people people) {
	sketches := sketchAll(entries, connectome.Edges(len(l.Cohort.Atlas.Regions)))
	similarPairs(sketches, func(i, j int) {
		if a, b := entries[i], entries[j]; people.join(a.ID, b.ID) {
			differ := ""
			if a.Case != b.Case {
				differ = ", though their diagnoses differ"
			}
			l.Cohort.Notes = append(l.Cohort.Notes, Note{
				Text:  fmt.Sprintf("%s and %s are nearly the same scan%s: they stay on one side of every split", a.File, b.File, differ),
				Cause: "kept on one side of every split, pairs of nearly the same scan", Count: 1,
			})
		}
	})
}

// sketchAll reduces each scan to a short unit vector, such that the cosine of
// two estimates that of the scans' departures from the mean (a count sketch).
func sketchAll(entries []entry, edges int) [][]float64 {
	random := rand.New(rand.NewPCG(1, 1))
	order, signs := random.Perm(edges), make([]float64, edges)
	for k := range signs {
		signs[k] = float64(1 - 2*random.IntN(2))
	}
	sketches := make([][]float64, len(entries))
	ones, buffers := slices.Repeat([]float32{1}, edges), kernel.NewMatrix(parallel.Workers(), edges, nil)
	parallel.For(len(entries), func(worker, i int) {
		// Unrelated scans can share a strong global signal, which raises every edge.
		values := entries[i].centred(buffers.Row(worker), ones)
		sketch := make([]float64, min(sketchSize, edges))
		for k, edge := range order {
			sketch[k%sketchSize] += signs[k] * float64(values[edge])
		}
		sketches[i] = normalise(sketch)
	})
	mean := make([]float64, min(sketchSize, edges))
	for _, sketch := range sketches {
		// One more than the count, or two copies that are the whole cohort would cancel.
		floats.AddScaled(mean, 1/float64(len(sketches)+1), sketch)
	}
	for _, sketch := range sketches {
		floats.Sub(sketch, mean)
		normalise(sketch)
	}
	return sketches
}

func normalise(x []float64) []float64 {
	if norm := math.Sqrt(floats.Dot(x, x)); norm > 0 {
		floats.Scale(1/norm, x)
	}
	return x
}

// similarPairs calls found for each pair of twins, perhaps more than once. It
// compares only sketches whose signs agree in all of a random band of places.
// A band is wide enough that, by chance, a sketch shares it with under one other.
func similarPairs(sketches [][]float64, found func(i, j int)) (compared int) {
	if len(sketches) == 0 {
		return 0
	}
	random := rand.New(rand.NewPCG(2, 2))
	width := min(bits.Len(uint(len(sketches))), len(sketches[0]))
	for range bands {
		places := random.Perm(len(sketches[0]))[:width]
		buckets := make(map[uint64][]int, len(sketches))
		for j, sketch := range sketches {
			var signs uint64
			for _, place := range places {
				signs = signs<<1 | math.Float64bits(sketch[place])>>63
			}
			twin := slices.IndexFunc(buckets[signs], func(i int) bool {
				compared++
				return floats.Dot(sketches[i], sketch) >= twinCosine
			})
			if twin >= 0 {
				// Its twin stands for it, so many copies of one scan fill no bucket.
				found(buckets[signs][twin], j)
			} else {
				buckets[signs] = append(buckets[signs], j)
			}
		}
	}
	return compared
}
