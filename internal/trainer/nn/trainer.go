package nn

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/kernel"
)

// An Example is a feature vector with its group.
type Example struct {
	Features []float32
	// Target is 1 for a case and 0 for a control, or a teacher's probability.
	Target float64
}

// A Score is a mean cross-entropy and an accuracy.
type Score struct{ Loss, Accuracy float64 }

func (s *Score) add(margin, target, weight float64) {
	loss, _ := CrossEntropy(margin, target)
	s.Loss += weight * loss
	if (margin > 0) == (target > 0.5) {
		s.Accuracy += weight
	}
}

// ScoreMargins returns the Score of the examples' margins.
func ScoreMargins(margins []float64, examples []Example) (score Score) {
	for i, margin := range margins {
		score.add(margin, examples[i].Target, 1/float64(len(margins)))
	}
	return score
}

// A Trainer minimises a Net's cross-entropy with Adam.
type Trainer struct {
	Net *Net
	// Rate is the learning rate.
	Rate      float32
	BatchSize int
	// Pull penalises the squared distance from Anchor, by Pull/2. It needs Anchor.
	Pull   float32
	Anchor []float32

	adam
	random *rand.Rand
	slopes kernel.Matrix
}

// NewTrainer returns a Trainer whose shuffling and dropout follow from seed.
func NewTrainer(net *Net, rate float32, batchSize int, seed uint64) *Trainer {
	return &Trainer{
		Net: net, Rate: rate, BatchSize: batchSize,
		random: rand.New(rand.NewPCG(seed, 2)),
		adam:   adam{moments: make([]kernel.AdamMoments, len(net.Parameters))},
	}
}

// ErrDiverged reports weights that are no longer finite.
var ErrDiverged = errors.New("training diverged: lower the learning rate")

// Epoch goes through the examples once in a random order. It returns their
// score as they were met, with dropout on.
func (t *Trainer) Epoch(ctx context.Context, examples []Example, arithmetic Arithmetic) (Score, error) {
	var score Score
	t.Net.quantiseWeights()
	// A step rounds to the range of the step before, which is not quite the final one.
	defer func() { t.Net.stale = true }()
	examples = slices.Clone(examples)
	t.random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	for batch := range slices.Chunk(examples, t.BatchSize) {
		if err := ctx.Err(); err != nil {
			return Score{}, err
		}
		p := pass{arithmetic, t.random}
		logits := t.Net.forward(batch, p)
		for i, example := range batch {
			score.add(margin(logits.Row(i)), example.Target, 1/float64(len(examples)))
		}
		t.step(t.lossGradient(logits, batch), p)
	}
	if size := float64(kernel.Dot(t.Net.Parameters, t.Net.Parameters)) + score.Loss; math.IsNaN(size) || math.IsInf(size, 0) {
		return Score{}, ErrDiverged
	}
	return score, nil
}

// lossGradient is that of the batch's mean cross-entropy, after a softmax.
func (t *Trainer) lossGradient(logits kernel.Matrix, batch []Example) kernel.Matrix {
	t.slopes = reshaped(t.slopes, logits.Rows, logits.Cols)
	for i := range logits.Rows {
		_, slope := CrossEntropy(margin(logits.Row(i)), batch[i].Target)
		share := float32(slope / float64(logits.Rows))
		t.slopes.Row(i)[0], t.slopes.Row(i)[1] = -share, share
	}
	return t.slopes
}
