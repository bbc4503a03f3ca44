package batch

import (
	"image"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
)

// A Detail is what a page about one scan shows besides its result.
type Detail struct {
	// Contribution says how far each region pushed towards the case group.
	Contribution []float32
	// Correlations are in feature order, in steps of 1/127. They are nil for a feature vector.
	Correlations []int8
	// Motion is each volume's framewise displacement in millimetres, run after run.
	// It is NaN where that is unknown, and nil if motion was not measured.
	Motion []float32
	// Registration shows the template's outline on the brain of a raw scan, from the first of its runs.
	Registration *image.Paletted
}

func newDetail(scorer *modelpack.Scorer) *Detail {
	detail := &Detail{Contribution: scorer.Explain().Contribution}
	if correlations := scorer.Correlations(); correlations != nil {
		detail.Correlations = make([]int8, len(correlations))
		kernel.Quantize(detail.Correlations, correlations, 127, 0, -127)
	}
	return detail
}
