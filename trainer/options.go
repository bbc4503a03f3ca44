package trainer

import "cmp"

// A Precision is the arithmetic that a network is trained for and run in.
type Precision string

// The precisions of the Q-CNN paper's tables.
const (
	// Float32 is trained and run without quantisation.
	Float32 Precision = "float32"
	// Float16 is Float32 with its weights rounded to half precision.
	Float16 Precision = "float16"
	// QAT is trained and run with simulated quantisation.
	QAT Precision = "qat"
	// Int8 is QAT run on the integer kernel, as a pack is.
	Int8 Precision = "int8"
)

func (p Precision) quantised() bool { return p == QAT || p == Int8 }

// Options say what to fit.
type Options struct {
	Model Model
	// Precision defaults to Int8.
	Precision Precision
	Seed      uint64
	// Epochs and Rate replace the model's own, if they are not zero.
	Epochs int
	Rate   float64
	// Public declares the cohort public, so that nothing of it need be blurred.
	Public bool
	// Force lets [Train] go on with a cohort that [CheckSites] refuses.
	Force bool
	// Progress, if set, is told the share of the work that is done.
	Progress func(share float64)

	// inFold is set for a model that is only measured, and never packed.
	inFold bool
}

func (o Options) precision() Precision { return cmp.Or(o.Precision, Int8) }

func (o Options) report(share float64) {
	if o.Progress != nil {
		o.Progress(share)
	}
}

// within returns options that report their work as a span of the whole.
func (o Options) within(from, to float64) Options {
	whole := o
	o.Progress = func(share float64) { whole.report(from + share*(to-from)) }
	return o
}
