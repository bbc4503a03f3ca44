package learn

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
)

// A site blurs each answer before it is masked, so that subtracting two sums
// does not give the scan of a patient who is in only one. The noise follows from
// the site's scans and the task, so an answer that is computed again is the same.

// ownNoise depends on this site's cohort alone. A run of version 0 ends as it began, without noise.
func (s *Site) ownNoise(t *Task) *blur.Noise {
	if t.Version == 0 {
		return nil
	}
	return s.secret()
}

// noise is fresh whenever any of the run's cohorts changes.
func (s *Site) noise(t *Task) *blur.Noise { return s.ownNoise(t).With(t.Roll) }

// seed stands in for the task's wherever it picks subjects. Two runs with one
// seed then differ by many people, and nobody can tell which.
func (s *Site) seed(t *Task) uint64 { return s.noise(t).Seed(t.Seed) }

// Slowness is a secret factor from 1 to 2, which stays the same for the same scans.
// Time and energy grow with the scans, so a site stretches both by it.
func (s *Site) Slowness() float64 {
	return math.Exp2(float64(s.secret().With([]byte("slowness")).Seed(0)) / math.MaxUint64)
}

// restateSums turns a count of scans, and the sums over them that follow it, into those of the stated count.
func (s *Site) restateSums(t *Task, sums []float64) []float64 {
	if exact := sums[0]; exact > 0 {
		stated := s.stated(t, exact)
		floats.Scale(stated/exact, sums)
		sums[0] = stated
	}
	return sums
}

// blurProfile blurs the sums of a pass. Means can afford the full strength at every site.
func (s *Site) blurProfile(t *Task, sums []float64) []float64 {
	if t.Version == 0 {
		return sums
	}
	scans := sums[0]
	if t.Pass == 2 {
		for i := len(sums) - 2; i < len(sums); i++ { // the counts of filtered and unfiltered scans
			sums[i] = scans * math.Round(10*sums[i]/scans) / 10
		}
		return s.restateSums(t, sums)
	}
	perEdge, mean, centre := sums[len(sums)-t.edges():], make([]float32, t.edges()), t.Profile.Features.Mean
	floats.Scale(1/scans, perEdge)
	if kernel.ToSingles(mean, perEdge); t.Pass == 0 {
		centre = mean
	}
	s.noise(t).Mean(fmt.Sprint("profile ", t.Pass), mean, blur.SpreadOf(s.features, centre), s.Scans())
	for i, value := range mean {
		perEdge[i] = scans * float64(value)
	}
	return s.restateSums(t, sums)
}

// blurDisturbances adds what more people would add, who differ as those in two
// pieces of the sample do. The rows are views of the same people, and so is their noise.
func (s *Site) blurDisturbances(t *Task, answer []float64, pieces []kernel.Matrix, people int) {
	difference := pieces[0]
	if len(pieces) > 1 {
		kernel.Axpy(difference.Data, -1, pieces[1].Data)
	}
	mixed := kernel.NewMatrix(difference.Rows, difference.Cols, slices.Clone(difference.Data))
	s.noise(t).Mix("disturbances", mixed, unevenness*blur.Strength/math.Sqrt(float64(people)))
	for i, value := range mixed.Data {
		answer[i] += float64(value - difference.Data[i])
	}
}

// unevenness allows for terms that are longer than most, where they cannot be clipped.
const unevenness = 1.5

// blurScores blurs the header of an update.
func (s *Site) blurScores(t *Task, header []float64) {
	noise := s.noise(t).Fresh(header)
	for _, from := range []int{trainedCount, heldCount} {
		noise.Add(fmt.Sprint("scores ", from), s.restateSums(t, header[from:][:3])[1:], s.noiseShare(t))
	}
}

// blurChange blurs a change that took many steps over so many examples, and leaves net holding it.
func (s *Site) blurChange(t *Task, change []float64, net *nn.Net, examples int) {
	if t.Version == 0 {
		return
	}
	kernel.ToSingles(net.Parameters, change[:len(net.Parameters)])
	net.ChangeInputWeights(func(i int, weights kernel.Matrix) {
		s.noise(t).Mix(fmt.Sprint("weights ", i), weights, unevenness*blur.Strength*s.noiseShare(t)/math.Sqrt(float64(examples)))
	})
	for i, value := range net.Parameters {
		change[i] = float64(value)
	}
	floats.Scale(float64(s.headcount(t).scans)/float64(s.Scans()), change)
}

// largestResidual bounds a subject's term in the linear network's descent, as a
// share of a typical feature vector. Most residuals are below it after a few rounds.
const largestResidual = 0.3

func largestTerm(t *Task) float64 { return largestResidual * math.Sqrt(squaredLength(t.Input)) }

// boundedDescent returns the descent of the linear network's case output: its
// weights and then its bias. The two groups get equal weight, so a site that has
// few of one counts for little.
func (s *Site) boundedDescent(ctx context.Context, net *nn.Net, t *Task, examples []nn.Example) ([]float64, error) {
	edges, both := t.edges(), byGroup(examples)
	if len(net.Parameters) != 2*edges+2 {
		return nil, errMalformed
	}
	sum, centred, descent := make([]float32, edges), make([]float32, edges), make([]float64, edges+1)
	for group, members := range both {
		weight := min(float64(max(len(both[1-group]), 1))/float64(len(members)), 1)
		for batch := range slices.Chunk(members, 64) {
			if err := s.yield(ctx); err != nil {
				return nil, err
			}
			for i, margin := range net.Margins(batch, t.arithmetic()) {
				copy(centred, batch[i].Features)
				kernel.Axpy(centred, -1, t.Input.Centre)
				limit := largestTerm(t) / math.Sqrt(float64(kernel.Dot(centred, centred)))
				residual := weight * max(-limit, min(float64(group)-1/(1+math.Exp(-margin)), limit))
				kernel.Axpy(sum, float32(residual), centred)
				descent[edges] += residual
			}
		}
	}
	for i, value := range sum {
		descent[i] = float64(value)
	}
	return descent, nil
}

// bothOutputs spreads a [Site.boundedDescent] over the parameters. The control output's is its negative.
func bothOutputs(descent []float64) []float64 {
	edges := len(descent) - 1
	change := make([]float64, 2*edges+2)
	for i, value := range descent[:edges] {
		change[i], change[edges+i] = -value, value
	}
	change[2*edges], change[2*edges+1] = -descent[edges], descent[edges]
	return change
}

// descentNoise has two parts. What lasts through the rounds cannot be averaged
// away, and the sites share it. What is fresh does not cancel between rounds.
// Training averages most of that away, so each site can add enough to hide its own answer.
func (s *Site) descentNoise(t *Task, model int, descent []float64, strength float64) []float64 {
	noise, purpose := make([]float64, len(descent)), fmt.Sprint("descent ", model)
	deviation, share := strength*largestTerm(t)/math.Sqrt(float64(t.edges())), s.noiseShare(t)
	s.noise(t).Add(purpose, noise, share*deviation)
	s.noise(t).Fresh(descent).Add(purpose, noise, max(2*share, 1)*deviation)
	noise[t.edges()] *= largestResidual * strength / deviation // the bias has terms of its own size
	return noise
}

// blurDescents blurs the descent of the task's own model, and then of each fold's.
//
// A subject is in all the folds' but one, so those need more noise. Their sum is
// nearly a multiple of the first, which thus takes their noise and little of its own.
func (s *Site) blurDescents(t *Task, descents [][]float64) {
	whole, views, own := descents[0], float64(len(descents)-2), 1.0
	if len(descents) > 1 {
		own = 0.3
	}
	floats.Add(whole, s.descentNoise(t, 0, whole, own*blur.Strength))
	for k, descent := range descents[1:] {
		noise := s.descentNoise(t, 1+k, descent, blur.Strength*math.Sqrt(views))
		floats.Add(descent, noise)
		floats.AddScaled(whole, 1/views, noise)
	}
}
