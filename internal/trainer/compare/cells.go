package compare

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/report"
)

// SlowModel takes far longer than the others, and waits until they are done on every set.
const SlowModel = "rowcnn"

// cheapestFirst keeps the models that share features together, so that they load the scans once.
var cheapestFirst = []string{"ridge", "compact", "qcnn-pruned", "qcnn", "knn", "forest", "svm", SlowModel}

// precisionsOf lists the precisions that each kind of training gives results for. A baseline has no precision.
var precisionsOf = map[trainer.Precision][]trainer.Precision{
	"":              {""},
	trainer.Float32: {trainer.Float32, trainer.Float16},
	trainer.Int8:    {trainer.QAT, trainer.Int8},
}

// A Cell is one cross-validation of one model on one set.
type Cell struct {
	Set   Set
	Model trainer.Model
	// Training is the precision that a network is trained for.
	Training trainer.Precision
	// Result is nil while the cell is pending, or if it failed with Err.
	Result *Result
	Err    error

	shown []trainer.Precision
}

func (c *Cell) String() string {
	if c.Training == "" {
		return fmt.Sprintf("%s, %s", c.Set, c.Model.Name)
	}
	return fmt.Sprintf("%s, %s for %s", c.Set, c.Model.Name, c.Training)
}

// A Result is all that is kept of an evaluation. It holds nothing of any one subject.
type Result struct {
	// Method says how the subjects were split.
	Method    string
	Simulated bool
	// Training is the mean time of a fold.
	Training time.Duration
	Figures  map[trainer.Precision]Figures
	// Regions names the strongest, or says why there are none.
	Regions string
	Methods report.Methods
}

// Figures are a model's at one precision.
type Figures struct {
	metrics.Summary
	// Bytes is zero for a baseline.
	Bytes int
	// Inference is the mean time of a feature vector, on all cores.
	Inference time.Duration
	// Weakest is nil unless the sites differ.
	Weakest *report.Site
}

func newResult(of report.Report, training trainer.Precision) *Result {
	e := of.Evaluation
	r := &Result{Method: e.Method, Simulated: of.Cohort.Simulated, Figures: map[trainer.Precision]Figures{}, Regions: of.StrongestRegions(5), Methods: of.Methods()}
	for _, fold := range e.Folds {
		r.Training += fold.Training / time.Duration(len(e.Folds))
	}
	for _, v := range e.Variants {
		if slices.Contains(precisionsOf[training], v.Precision) {
			r.Figures[v.Precision] = Figures{trainer.Summarise(e.At(v)), v.Bytes, v.Inference / time.Duration(len(e.Predictions)), report.WeakestSite(e.At(v))}
		}
	}
	return r
}

// layOut returns the cells in the order of the tables.
func layOut(o Options) (cells []*Cell) {
	unwanted := func(p trainer.Precision) bool {
		return p != "" && len(o.Precisions) > 0 && !slices.Contains(o.Precisions, p)
	}
	for _, set := range o.Sets {
		for _, model := range o.Models {
			trainings := []trainer.Precision{trainer.Float32, trainer.Int8}
			if model.Network == nil {
				trainings = []trainer.Precision{""}
			}
			for _, training := range trainings {
				if shown := slices.DeleteFunc(slices.Clone(precisionsOf[training]), unwanted); len(shown) > 0 {
					cells = append(cells, &Cell{Set: set, Model: model, Training: training, shown: shown})
				}
			}
		}
	}
	return cells
}

// schedule returns the pending cells in the order to run them.
func schedule(cells []*Cell) []*Cell {
	cost := func(c *Cell) int { return slices.Index(cheapestFirst, c.Model.Name) }
	// A round takes the models that share features over every set.
	round := func(c *Cell) int {
		return slices.IndexFunc(cheapestFirst, func(name string) bool {
			model, _ := trainer.FindModel(name)
			return model.Features == c.Model.Features && (name == SlowModel) == (c.Model.Name == SlowModel)
		})
	}
	pending := slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return c.Result != nil || c.Err != nil })
	slices.SortStableFunc(pending, func(a, b *Cell) int {
		return cmp.Or(round(a)-round(b), cmp.Compare(a.Set.Dir, b.Set.Dir), cost(a)-cost(b))
	})
	return pending
}
