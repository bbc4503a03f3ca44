// Package nuisance makes a linear model deaf to how scans were prepared.
//
// Each disturbance changes a scan as another pipeline might, and leaves its
// diagnosis alone. The mean change of the features is a direction that the
// weights must be at right angles to. Call [Sums], add up several sites' if
// there are several, and then [NewBasis].
package nuisance

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// The rows of [Sums] are one for each disturbance, and then these.
const (
	// Most disturbances shrink every scan's features, and so their sum. With that sum
	// as a direction too, it matters little which scans were sampled.
	undisturbed = len(disturbances) + iota
	// Independent noise moves features along the reference's inverse, which is known exactly.
	inverseReference
	// Directions is the number of rows.
	Directions
)

// SampleSize is how many scans fix the directions well enough.
const SampleSize = 96

// FoldSampleSize is enough for a model that is only cross-validated. It meets no other
// pipeline, so its directions need only cost it as much accuracy as a pack's do.
const FoldSampleSize = 16

// Sample returns up to size members, evenly spread, with the same share of cases
// as all have. With another share, the sample's mean would differ from theirs by
// the very difference between the groups, and that would be projected out.
func Sample(members []cohort.Member, size int) []cohort.Member {
	var controls, cases []cohort.Member
	for _, member := range members {
		if member.Case {
			cases = append(cases, member)
		} else {
			controls = append(controls, member)
		}
	}
	sorted, sample := slices.Concat(controls, cases), make([]cohort.Member, min(size, len(members)))
	for i := range sample {
		sample[i] = sorted[(2*i+1)*len(sorted)/(2*len(sample))]
	}
	return sample
}

// Sums returns a row for each direction: what a disturbance adds to the members'
// features, summed over them. Members that are feature vectors add nothing.
func Sums(ctx context.Context, atlas *connectome.Atlas, recipe *connectome.Recipe, members []cohort.Member, seed uint64) (kernel.Matrix, error) {
	edges := connectome.Edges(recipe.Regions)
	sums := kernel.NewMatrix(Directions, edges, nil)
	if recipe.Method == connectome.Given || len(members) == 0 {
		return sums, nil
	}
	neighbours := findNeighbours(atlas, members)
	geometry := geometryOf(atlas, neighbours)
	var disturbers [undisturbed + 1]disturber
	for k := range disturbers {
		disturbers[k] = disturber{neighbours, geometry, rand.New(rand.NewPCG(seed, ^uint64(k)))}
	}
	workers, failures := make([]*worker, parallel.Workers()), make([]error, len(disturbers))
	const together = 16 // scans, to bound the memory
	for first := 0; first < len(members); first += together {
		originals := make([]series, min(together, len(members)-first))
		parallel.For(len(originals), func(_, i int) {
			originals[i] = seriesOf(members[first+i].Connectivity, rand.New(rand.NewPCG(seed, uint64(first+i))))
		})
		parallel.For(len(disturbers), func(w, k int) {
			if workers[w] == nil {
				workers[w] = &worker{extractor: recipe.NewExtractor(), features: make([]float32, edges)}
			}
			failures[k] = workers[w].addTo(ctx, sums.Row(k), originals, k, disturbers[k])
		})
		if err := cmp.Or(failures...); err != nil {
			return kernel.Matrix{}, err
		}
	}
	for k := range disturbances {
		kernel.Axpy(sums.Row(k), -1, sums.Row(undisturbed))
	}
	if n := recipe.Regions; len(recipe.Whitener) > 0 {
		whitener, inverse := kernel.NewMatrix(n, n, recipe.Whitener), kernel.NewMatrix(n, n, nil)
		kernel.Mul(inverse, whitener, whitener)
		for i := range n {
			copy(sums.Row(inverseReference)[connectome.Edges(i):], inverse.Row(i)[:i])
		}
	}
	return sums, nil
}

// A worker holds one core's buffers.
type worker struct {
	extractor *connectome.Extractor
	features  []float32
	scan      connectome.Scan
}

// addTo adds to sum the features of the originals after disturbance k, if there is one.
func (w *worker) addTo(ctx context.Context, sum []float32, originals []series, k int, d disturber) error {
	for _, s := range originals {
		values := s.values
		if k < undisturbed {
			values = disturbances[k](d, clone(values))
		}
		if err := cmp.Or(ctx.Err(), w.extractor.Extract(w.features, s.fill(&w.scan, values))); err != nil {
			return err
		}
		kernel.Axpy(sum, 1, w.features)
	}
	return nil
}

// A Basis has orthonormal rows that span the directions.
type Basis [][]float32

// Applies is false for an atlas with so few edges that the directions would take much of what a model can use.
func Applies(edges int) bool { return edges >= 20*Directions }

// NewBasis takes what [Sums] returns, at any scale. It is empty unless [Applies].
func NewBasis(sums kernel.Matrix) (b Basis) {
	if !Applies(sums.Cols) {
		return nil
	}
	for k := range sums.Rows {
		direction := append([]float32(nil), sums.Row(k)...)
		before := kernel.Dot(direction, direction)
		b.Remove(direction)
		b.Remove(direction) // once leaves rounding errors, if the direction is nearly in the span
		if after := kernel.Dot(direction, direction); after > 1e-6*before {
			kernel.Scale(direction, float32(1/math.Sqrt(float64(after))))
			b = append(b, direction)
		}
	}
	return b
}

// Remove takes from v its part along the basis, and returns that part's coordinates.
func (b Basis) Remove(v []float32) []float32 {
	along := make([]float32, len(b))
	for k, direction := range b {
		along[k] = kernel.Dot(v, direction)
		kernel.Axpy(v, -along[k], direction)
	}
	return along
}

// Without calls use while the features lack their parts along the basis. It
// puts those back afterwards, since a copy would double the memory of training.
func (b Basis) Without(features kernel.Matrix, use func()) {
	along := make([][]float32, features.Rows)
	parallel.For(features.Rows, func(_, i int) { along[i] = b.Remove(features.Row(i)) })
	use()
	parallel.For(features.Rows, func(_, i int) {
		for k, direction := range b {
			kernel.Axpy(features.Row(i), along[i][k], direction)
		}
	})
}
