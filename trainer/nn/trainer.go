package nn

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// Examples are feature vectors with their groups.
type Examples struct {
	Features [][]float32
	Autism   []bool
}

// Subset returns the examples at those indexes, sharing their vectors.
func (e Examples) Subset(indexes []int) Examples {
	var subset Examples
	for _, i := range indexes {
		subset.Features, subset.Autism = append(subset.Features, e.Features[i]), append(subset.Autism, e.Autism[i])
	}
	return subset
}

// A Score is a mean cross-entropy and an accuracy.
type Score struct{ Loss, Accuracy float64 }

func (s *Score) add(margin float64, autism bool, weight float64) {
	loss, _ := CrossEntropy(margin, autism)
	s.Loss += weight * loss
	if margin > 0 == autism {
		s.Accuracy += weight
	}
}

// ScoreMargins returns the Score of a set of margins.
func ScoreMargins(margins []float64, autism []bool) (score Score) {
	for i, margin := range margins {
		score.add(margin, autism[i], 1/float64(len(margins)))
	}
	return score
}

// A Trainer minimises a Net's cross-entropy with Adam.
type Trainer struct {
	Net *Net
	// Rate is the learning rate.
	Rate      float32
	BatchSize int
	// Pull penalises the squared distance from Anchor, by Pull/2.
	Pull   float32
	Anchor []float32

	random        *rand.Rand
	first, second []float32 // Adam's moments
	steps         int
	slopes        kernel.Matrix
}

// NewTrainer returns a Trainer whose shuffling and dropout follow from seed.
func NewTrainer(net *Net, rate float32, batchSize int, seed uint64) *Trainer {
	return &Trainer{
		Net: net, Rate: rate, BatchSize: batchSize,
		random: rand.New(rand.NewPCG(seed, 2)),
		first:  make([]float32, len(net.Parameters)),
		second: make([]float32, len(net.Parameters)),
	}
}

// ErrDiverged reports weights that are no longer finite.
var ErrDiverged = errors.New("training diverged: lower the learning rate")

// Epoch goes through the examples once in a random order. It returns their
// score as they were met, with dropout on.
func (t *Trainer) Epoch(ctx context.Context, examples Examples, arithmetic Arithmetic) (Score, error) {
	var score Score
	for indexes := range slices.Chunk(t.random.Perm(len(examples.Features)), t.BatchSize) {
		if err := ctx.Err(); err != nil {
			return Score{}, err
		}
		batch, p := examples.Subset(indexes), pass{arithmetic, t.random}
		logits := t.Net.forward(batch.Features, p)
		for i, autism := range batch.Autism {
			score.add(margin(logits.Row(i)), autism, 1/float64(len(examples.Features)))
		}
		t.Net.backward(t.lossGradient(logits, batch.Autism), p, t.adam())
		t.Net.Changed()
	}
	if size := float64(kernel.Dot(t.Net.Parameters, t.Net.Parameters)) + score.Loss; math.IsNaN(size) || math.IsInf(size, 0) {
		return Score{}, ErrDiverged
	}
	return score, nil
}

// lossGradient is that of the batch's mean cross-entropy, after a softmax.
func (t *Trainer) lossGradient(logits kernel.Matrix, autism []bool) kernel.Matrix {
	t.slopes = reshaped(t.slopes, logits.Rows, logits.Cols)
	for i := range logits.Rows {
		_, slope := CrossEntropy(margin(logits.Row(i)), autism[i])
		share := float32(slope / float64(logits.Rows))
		t.slopes.Row(i)[0], t.slopes.Row(i)[1] = -share, share
	}
	return t.slopes
}

// adam returns the next update, with Keras's constants.
func (t *Trainer) adam() gradientSink {
	const beta1, beta2 = 0.9, 0.999
	t.steps++
	correction := math.Sqrt(1-math.Pow(beta2, float64(t.steps))) / (1 - math.Pow(beta1, float64(t.steps)))
	step := kernel.AdamStep{Rate: t.Rate * float32(correction), Beta1: beta1, Beta2: beta2, Epsilon: 1e-7, Decay: t.Pull}
	return func(offset int, gradient []float32) {
		end := offset + len(gradient)
		if t.Anchor != nil {
			kernel.Axpy(gradient, -t.Pull, t.Anchor[offset:end])
		}
		kernel.Adam(t.Net.Parameters[offset:end], t.first[offset:end], t.second[offset:end], gradient, step)
	}
}
