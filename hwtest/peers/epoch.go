package main

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
)

const (
	epochRate = 1e-3
	// rehearsedSteps is how many float steps the sides must agree on.
	rehearsedSteps = 3
)

// An epoch is one pass of training: ours with simulated quantisation, the peers' in float.
type epoch struct {
	arch                     nn.Architecture
	regions, subjects, batch int
	peers                    []string
}

var (
	qcnnEpoch   = epoch{nn.QCNN(), 200, 800, 16, []string{"epoch_keras:plain", "epoch_keras:compiled", "epoch_torch:train"}}
	rowCNNEpoch = epoch{nn.RowCNN(), 392, 800, 32, []string{"epoch_keras:plain", "epoch_torch:train"}}
)

func (e epoch) prepare(ctx context.Context, w workshop) (contest, error) {
	examples, features := e.examples()
	input := nn.NewInput(e.regions, make([]float32, connectome.Edges(e.regions)), featureSpread)
	net := nn.New(e.arch, input, 1)
	values, err := binary.Append(nil, binary.LittleEndian, append(features, net.Parameters...))
	if err != nil {
		return contest{}, err
	}
	path := filepath.Join(w.scratch, "values")
	if err := os.WriteFile(path, values, 0o600); err != nil {
		return contest{}, err
	}
	losses, err := e.rehearse(ctx, input, examples[:e.batch])
	trainer := nn.NewTrainer(net, epochRate, e.batch, 1)
	return contest{
		peers: e.peers,
		inputs: map[string]any{
			"architecture": e.arch, "regions": e.regions, "subjects": e.subjects, "batch": e.batch,
			"rate": epochRate, "rehearsed_steps": rehearsedSteps, "values": path,
		},
		allCores: true,
		run: func() error {
			_, err := trainer.Epoch(ctx, examples, nn.Quantised)
			return err
		},
		answer: func() []float64 { return losses },
		// Each side adds Adam's epsilon in its own place.
		tolerance: 0.003,
	}, err
}

// featureSpread is about that of correlations.
const featureSpread = 0.2

// examples returns random subjects, who alternate between the groups, and all their features.
func (e epoch) examples() (examples []nn.Example, features []float32) {
	random, edges := rand.New(rand.NewPCG(1, 2)), connectome.Edges(e.regions)
	features = make([]float32, e.subjects*edges)
	for i := range features {
		features[i] = float32(featureSpread * random.NormFloat64())
	}
	for row := range slices.Chunk(features, edges) {
		examples = append(examples, nn.Example{Features: row, Target: float64(len(examples) % 2)})
	}
	return examples, features
}

// rehearse returns the losses of a few float steps on one batch. Without dropout
// they depend only on the architecture, its gradients and the optimiser.
func (e epoch) rehearse(ctx context.Context, input nn.Input, batch []nn.Example) (losses []float64, err error) {
	e.arch.Dropout = 0
	trainer := nn.NewTrainer(nn.New(e.arch, input, 1), epochRate, e.batch, 1)
	for range rehearsedSteps {
		score, err := trainer.Epoch(ctx, batch, nn.Float)
		if err != nil {
			return nil, err
		}
		losses = append(losses, score.Loss)
	}
	return losses, nil
}
