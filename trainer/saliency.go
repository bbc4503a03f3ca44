package trainer

import (
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer/internal/baseline"
)

// saliency sums each region's saliency over the tested scans. It is nil if the model has none.
func (f *fittedModel) saliency(tested kernel.Matrix) []float32 {
	if quantised := f.network(); quantised != nil {
		return saliency(quantised, unlabelled(tested))
	}
	// One layer has no activations whose ranges must be learnt, so it can be rounded after any training.
	if trained, ok := f.classifier.(*trainedNet); ok && trained.linear {
		if rounded, err := trained.net.Export(); err == nil {
			return saliency(rounded, unlabelled(tested))
		}
	}
	ranker, ok := f.classifier.(baseline.Ranker)
	if !ok {
		return nil
	}
	regions, edges := make([]float32, f.Recipe.Regions), ranker.Importance(tested)
	var total float32
	for row := range regions {
		for col, importance := range edges[:row] {
			regions[row], regions[col], total = regions[row]+importance, regions[col]+importance, total+2*importance
		}
		edges = edges[row:]
	}
	if total > 0 { // each fold chose its own setting, and so has its own scale
		kernel.Scale(regions, float32(tested.Rows)/total)
	}
	return regions
}

// saliency sums each region's gradient saliency over the examples.
func saliency(n *network.Network, examples []nn.Example) []float32 {
	each := kernel.NewMatrix(len(examples), n.Regions, nil)
	runEach(n, examples, func(i int, runner *network.Runner, _ [network.Classes]int32) {
		copy(each.Row(i), runner.Explain(n.Centre).Saliency)
	})
	sum := make([]float32, n.Regions)
	for i := range each.Rows {
		kernel.Axpy(sum, 1, each.Row(i))
	}
	return sum
}

// SaliencyAtCentre is each region's gradient saliency for the average training scan.
// A network of one layer has that saliency for every scan.
func SaliencyAtCentre(n *network.Network) []float32 {
	return saliency(n, []nn.Example{{Features: n.Centre}})
}
