package trainer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/internal/baseline"
	"github.com/boldbox/boldbox/trainer/split"
)

// A Prediction is the result for a scan, by a model that had not seen its subject.
type Prediction struct {
	cohort.Subject
	Fold        string
	Probability float64
	Call        modelpack.Call
}

// A FoldReport tells how one fold's model was made.
type FoldReport struct {
	Name string
	History
	Training time.Duration
}

// An Evaluation holds the out-of-fold results of one model on one cohort.
type Evaluation struct {
	// Method says how the subjects were split.
	Method      string
	Predictions []Prediction
	Folds       []FoldReport
	// Variants has the precision that made the predictions first.
	Variants []Variant
	// Saliency is how much the model relies on each region. It is nil if the model cannot tell.
	Saliency  []float32
	Procedure Procedure
	// Permutation is nil until [Evaluation.Permute] has run.
	Permutation *PermutationTest
}

// Evaluate fits a model for each fold and tests it on the subjects left out.
func Evaluate(ctx context.Context, c *cohort.Cohort, plan split.Plan, o Options) (*Evaluation, error) {
	room, release := roomForFeatures(c)
	defer release()
	return evaluate(ctx, c, plan, o, room)
}

// evaluate is given room for everyone's features, which each fold takes in turn.
func evaluate(ctx context.Context, c *cohort.Cohort, plan split.Plan, o Options, room kernel.Matrix) (*Evaluation, error) {
	gram, err := commonGram(ctx, c, o.Model, room)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Method: plan.Method, Procedure: o.procedure(string(c.Method))}
	o.inFold = true
	for i, fold := range plan.Folds {
		share := 1 / float64(len(plan.Folds))
		if err := e.addFold(ctx, c, fold, o.within(float64(i)*share, float64(i+1)*share), room, gram); err != nil {
			return nil, fmt.Errorf("fold %s: %w", fold.Name, err)
		}
	}
	kernel.Scale(e.Saliency, 1/float32(len(e.Predictions)))
	return e, nil
}

// commonGram returns the dot products of everyone's features, if the model uses
// them and nothing is fitted to make them. Each then depends on its own two scans
// alone, so a fold can take its part without learning of any other scan.
func commonGram(ctx context.Context, c *cohort.Cohort, m Model, room kernel.Matrix) (kernel.Matrix, error) {
	if !m.pairwise || c.Method != connectome.Pearson && c.Method != connectome.Given {
		return kernel.Matrix{}, nil
	}
	recipe, _, err := fitRecipe(ctx, c, nil, true)
	if err == nil {
		err = embed(ctx, room, recipe, c.Members)
	}
	if err != nil {
		return kernel.Matrix{}, err
	}
	return baseline.Gram(ctx, room)
}

// among returns the part of a Gram matrix that concerns those rows, if there is one.
func among(gram kernel.Matrix, rows []int) kernel.Matrix {
	if gram.Rows == 0 {
		return gram
	}
	part := kernel.NewMatrix(len(rows), len(rows), nil)
	parallel.For(len(rows), func(_, i int) { copy(part.Row(i), split.Pick(gram.Row(rows[i]), rows)) })
	return part
}

func (e *Evaluation) addFold(ctx context.Context, c *cohort.Cohort, fold split.Fold, o Options, room, gram kernel.Matrix) error {
	start, tested := time.Now(), split.Pick(c.Members, fold.Test)
	training := kernel.NewMatrix(len(fold.Train), room.Cols, room.Data)
	fitted, err := fit(ctx, c.With(split.Pick(c.Members, fold.Train)), o, training, among(gram, fold.Train))
	if err != nil {
		return err
	}
	e.Folds = append(e.Folds, FoldReport{fold.Name, fitted.History, time.Since(start)})
	features := kernel.NewMatrix(len(tested), room.Cols, room.Data[len(training.Data):])
	if err := embed(ctx, features, fitted.Recipe, tested); err != nil {
		return err
	}
	variants := fitted.variants(features)
	for i, probability := range variants[0].Probabilities {
		e.Predictions = append(e.Predictions, Prediction{tested[i].Subject, fold.Name, probability, fitted.Calibration.Call(probability)})
	}
	for i, earlier := range e.Variants {
		variants[i].Probabilities = append(earlier.Probabilities, variants[i].Probabilities...)
		variants[i].Inference += earlier.Inference
	}
	e.Variants = variants
	if sum := fitted.saliency(features); sum != nil {
		if e.Saliency != nil {
			kernel.Axpy(sum, 1, e.Saliency)
		}
		e.Saliency = sum
	}
	return nil
}

// At returns the predictions with a variant's probabilities.
func (e *Evaluation) At(v Variant) []Prediction {
	predictions := slices.Clone(e.Predictions)
	for i, probability := range v.Probabilities {
		predictions[i].Probability = probability
	}
	return predictions
}
