package learn

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Directions are orthonormal. The linear network's steps are kept at right
// angles to them, which makes it deaf to how scans were prepared.
type Directions []packed.Slice[float32]

func directionsOf(sums kernel.Matrix) (d Directions) {
	for _, row := range nuisance.NewBasis(sums) {
		d = append(d, row)
	}
	return d
}

// removeFrom takes them out of a change to each output's weights.
func (d Directions) removeFrom(change []float64) {
	for _, direction := range d {
		for output := range 2 {
			row, along := change[output*len(direction):][:len(direction)], 0.0
			for i, value := range direction {
				along += row[i] * float64(value)
			}
			for i, value := range direction {
				row[i] -= along * float64(value)
			}
		}
	}
}

func (r *Run) fillSample(t *Task) {
	const fewest = 8
	t.Sample = max(nuisance.SampleSize/max(len(r.Cohort.Sites), 1), fewest)
}

// disturbances sums what each disturbance does to a sample of the site's scans.
// The sample is secret, and no seed changes it, so several runs give nothing to average. It is
// never the whole site, or the sum of everyone's features less this one could be another site's own.
func (s *Site) disturbances(ctx context.Context, t *Task) ([]float64, error) {
	const piece = 4
	members := slices.Clone(s.cohort.Members)
	random := rand.New(rand.NewPCG(s.noise(t).Seed(0), 4))
	random.Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
	members = members[:len(members)*(holdOutShare-1)/holdOutShare]
	answer := make([]float64, nuisance.Directions*t.edges())
	sample := nuisance.Sample(members, t.Sample)
	random.Shuffle(len(sample), func(a, b int) { sample[a], sample[b] = sample[b], sample[a] })
	var pieces []kernel.Matrix
	for some := range slices.Chunk(sample, piece) {
		sums, err := nuisance.Sums(ctx, s.cohort.Atlas, t.Recipe, some, random.Uint64())
		if err := s.yield(ctx); err != nil {
			return nil, err
		}
		if err != nil {
			return nil, errors.New("features cannot be made of one of its scans, once disturbed")
		}
		for i, value := range sums.Data {
			answer[i] += float64(value)
		}
		if len(pieces) < 2 {
			pieces = append(pieces, sums)
		}
	}
	s.blurDisturbances(t, answer, pieces, min(len(sample), 2*piece))
	return answer, nil
}

func (r *Run) applyDisturbances(t *Task, sum []float64) error {
	sums := kernel.NewMatrix(nuisance.Directions, t.edges(), nil)
	for i, value := range sum {
		sums.Data[i] = float32(value)
	}
	r.Directions = directionsOf(sums)
	return nil
}

// usePublicDirections disturbs series that are drawn from the public pack's mean
// correlations. It is for runs that may not ask the sites for one more sum.
func (r *Run) usePublicDirections() error {
	const draws = 32
	n, mean := r.Recipe.Regions, r.Profile.Correlations.Mean
	if len(mean) != connectome.Edges(n) || !nuisance.Applies(len(mean)) {
		return nil
	}
	matrix := &connectome.Scan{Kind: connectome.Matrix, Regions: n, Values: slices.Repeat([]float64{1}, n*n)}
	for i := range n {
		for j, value := range mean[connectome.Edges(i):][:i] {
			matrix.Values[i*n+j], matrix.Values[j*n+i] = float64(value), float64(value)
		}
	}
	typical, err := r.Recipe.Method.Connectivity(matrix)
	if err != nil {
		return err
	}
	sums, err := nuisance.Sums(context.Background(), r.Plan.Atlas, r.Recipe, slices.Repeat([]cohort.Member{{Connectivity: typical}}, draws), 1)
	r.Directions = directionsOf(sums)
	return err
}
