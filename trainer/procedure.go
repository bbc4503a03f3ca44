package trainer

import (
	"cmp"
	"fmt"
)

// A Procedure tells how an evaluation's models were made, in sentences for a paper's methods.
// Sources are cited by author and year, and the report lists them.
type Procedure struct {
	Model, Arithmetic, Calibration string
	// Saliency says what [Evaluation.Saliency] measures, or why the model has none.
	Saliency string
}

// GradientSaliency says what a network's saliency measures.
const GradientSaliency = "Saliency is the size of the network’s gradient over a region’s connections, averaged over the tested scans."

// A description completes "The model was", and tells of the model's saliency.
type description func(o Options) (model, saliency string)

func (o Options) procedure(features string) Procedure {
	model, saliency := o.Model.describe(o)
	p := Procedure{
		Model: fmt.Sprintf("The %s model, on %s features, was %s.", o.Model.Name, features, model), Saliency: saliency,
		Calibration: "Outputs were turned into probabilities by Platt scaling (Platt, 1999), fitted to held-out subjects of the training fold with both groups weighted equally.",
	}
	if o.Model.Network == nil {
		return p
	}
	switch {
	case !o.precision().quantised():
		p.Arithmetic = "Networks at float32 or float16 precision were trained without quantisation."
	case o.Model.Linear():
		settings := fmt.Sprint("epochs: ", cmp.Or(o.Epochs, adaptationEpochs))
		if o.Rate > 0 {
			settings += fmt.Sprint(", learning rate: ", o.Rate)
		}
		p.Arithmetic = fmt.Sprintf("At int8 or qat precision, the linear network was then adapted to simulated 8-bit quantisation (%s).", settings)
	default:
		p.Arithmetic = "Deep networks at int8 or qat precision were trained with simulated 8-bit quantisation."
	}
	if !o.Public {
		p.Arithmetic += " Noise was added to what each network learnt, as in a released model, to protect the training scans."
	}
	return p
}

func describeCompact(o Options) (model, saliency string) {
	return fmt.Sprintf("a linear network whose weights were a blend of ridge regressions (Hoerl and Kennard, 1970), weighted by their results in up to %d inner folds", innerFolds), networkSaliency(o)
}

func (s schedule) describe(o Options) (model, saliency string) {
	arch := o.Model.Network
	if model = fmt.Sprintf("a network of %d dense hidden layers", len(arch.Hidden)); arch.Filters > 0 {
		model = fmt.Sprintf("a convolutional network with %d row filters of each height from 1 to %d (Sherkatghanad et al., 2020)", arch.Filters, arch.MaxHeight)
	}
	if arch.Pruned {
		model += ", with its first layer pruned"
	}
	rate := fmt.Sprint(cmp.Or(o.Rate, s.rate))
	if s.decay {
		rate += " and falling"
	}
	return fmt.Sprintf("%s, trained with Adam (epochs: %d, batch size: %d, learning rate: %s, dropout: %g) while one in %d of the training subjects was held out",
		model, cmp.Or(o.Epochs, s.epochs), s.batchSize, rate, arch.Dropout, validationFolds), networkSaliency(o)
}

func networkSaliency(o Options) string {
	if o.precision().quantised() || o.Model.Linear() {
		return GradientSaliency
	}
	return "A deep network’s saliency is measured on its int8 form, and this one was trained without quantisation. Use --precision int8 to rank the regions."
}

func described(model, saliency string) description {
	return func(Options) (string, string) { return model, saliency }
}

var (
	byInnerFolds = fmt.Sprintf(" chosen by AUC in %d inner folds", innerFolds)

	describeRidge = described("a ridge regression (Hoerl and Kennard, 1970), with its penalty"+byInnerFolds,
		"Saliency is the size of the regression’s weights on a region’s connections, averaged over the folds.")
	describeSVM = described("a support vector machine (Cortes and Vapnik, 1995), with its kernel and cost"+byInnerFolds,
		"Saliency is the size of the machine’s gradient over a region’s connections, averaged over the tested scans. With a linear kernel, that gradient is the weights.")
	describeKNN = described("a vote of the nearest neighbours by Euclidean distance, with their number"+byInnerFolds,
		"Nearest neighbours count every connection equally and learn no weights, so this model has no strongest regions.")
	describeForest = described("a random forest (Breiman, 2001), with its numbers of trees and of features at each split chosen by out-of-bag AUC",
		"Saliency is the fall in Gini impurity at the forest’s splits on a region’s connections, averaged over the folds.")
)
