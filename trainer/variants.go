package trainer

import (
	"time"

	"github.com/boldbox/boldbox/kernel"
)

// A Variant is the same trained weights, run at one precision.
type Variant struct {
	// Precision is empty for a baseline.
	Precision Precision
	// Probabilities run parallel to the evaluation's predictions.
	Probabilities []float64
	// Bytes is the size of the weights and biases, and zero for a baseline.
	Bytes int
	// Inference is the time that all test vectors took, on all cores.
	Inference time.Duration
}

// variants runs a model at every precision that it has, its own first.
func (f *fittedModel) variants(features kernel.Matrix) []Variant {
	timed := func(v Variant, margins func() []float64) Variant {
		start := time.Now()
		v.Probabilities = f.calibrated(margins())
		v.Inference = time.Since(start)
		return v
	}
	trained, ok := f.classifier.(*trainedNet)
	if !ok {
		return []Variant{timed(Variant{}, func() []float64 { return f.classifier.Margins(features) })}
	}
	others := map[Precision][]Precision{Float32: {Float16}, Float16: {Float32}, QAT: {Int8, Float32}, Int8: {QAT, Float32}}
	var variants []Variant
	for _, precision := range append([]Precision{trained.precision}, others[trained.precision]...) {
		variants = append(variants, timed(Variant{Precision: precision, Bytes: trained.bytes(precision)}, func() []float64 {
			return trained.marginsAt(precision, unlabelled(features))
		}))
	}
	return variants
}
