package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/kernel"
)

// prunedRegions gives 49 blocks and a short one.
const prunedRegions = 80

// liveBlocks lists, for each group of outputs, the blocks with any weight.
func liveBlocks[T int8 | float32](weights []T, inputs int) (groups [][]int) {
	for group := range slices.Chunk(weights, kernel.BlockOutputs*inputs) {
		var live []int
		for i, weight := range group {
			if weight != 0 {
				live = append(live, i%inputs/kernel.BlockInputs)
			}
		}
		groups = append(groups, slices.Compact(slices.Sorted(slices.Values(live))))
	}
	return groups
}

func TestPruningTakesTheBlocksInTurn(t *testing.T) {
	arch := Architecture{Hidden: []Hidden{{20, 0}}, Pruned: true}
	net := New(arch, FitInput(30, separable(4, 30, 1)), 1) // six blocks and a short one
	first := net.layers[0]
	before := first.values[0]
	net.Prune()
	if got, want := liveBlocks(first.values, first.inputs), [][]int{{0, 4}, {3}}; first.values[0] != 4*before || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("kept blocks %v, want %v", got, want)
	}
}

func TestPrunedBlocksStayZero(t *testing.T) {
	net, examples := trained(t, PrunedQCNN(), prunedRegions, 2), separable(64, prunedRegions, 2)
	want := liveBlocks(net.layers[0].values, net.layers[0].inputs)
	if slices.ContainsFunc(want, func(live []int) bool { return len(live) < 12 || len(live) > 13 }) {
		t.Fatalf("kept blocks %v, want 12 or 13 in each group", want)
	}
	resumed, err := FromState(PrunedQCNN(), net.input, net.State)
	if err != nil || !slices.Equal(resumed.Parameters, net.Parameters) {
		t.Fatalf("pruning again changed the weights, or failed: %v", err)
	}
	trainer := NewTrainer(resumed, 1e-3, 16, 1)
	trainer.Pull, trainer.Anchor = 0.1, slices.Repeat([]float32{1}, len(net.Parameters))
	for _, arithmetic := range []Arithmetic{Float, Quantised} {
		if _, err := trainer.Epoch(t.Context(), examples, arithmetic); err != nil {
			t.Fatal(err)
		}
	}
	exported, err := resumed.Export()
	if err != nil {
		t.Fatal(err)
	}
	if got := liveBlocks(exported.Layers[0].Weights, exported.Layers[0].Inputs); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("kept blocks %v, want %v", got, want)
	}
}

func TestSkippingPrunedBlocksChangesNoMargin(t *testing.T) {
	net, examples := trained(t, PrunedQCNN(), prunedRegions, 2), separable(40, prunedRegions, 2)
	whole, err := FromState(QCNN(), net.input, net.State)
	if err != nil {
		t.Fatal(err)
	}
	got, want := net.Margins(examples, Quantised), whole.Margins(examples, Quantised)
	if !slices.Equal(got, want) || math.Abs(slices.Max(got)-slices.Min(got)) < 0.01 {
		t.Errorf("margins %v, want %v", got, want)
	}
}
