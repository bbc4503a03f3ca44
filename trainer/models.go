package trainer

import (
	"context"
	"fmt"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer/internal/baseline"
)

// A Model is one of the ways to learn.
type Model struct {
	Name string
	// Features is the method that suits it, or that its paper used.
	Features connectome.Method
	// Network is nil for the baselines, which cannot be packed.
	Network *nn.Architecture

	learn    func(context.Context, *trainingSet) (*fitResult, error)
	describe description
	// pairwise is set if it learns from the dot products of subjects' features.
	pairwise bool
}

// Packable is nil for a model that [Train] takes.
func (m Model) Packable() error {
	if m.Network == nil {
		return fmt.Errorf("%s is a baseline for evaluate and compare: only a network can be packed", m.Name)
	}
	return nil
}

// Linear reports whether the model is a network of one dense layer.
func (m Model) Linear() bool {
	return m.Network != nil && m.Network.Filters == 0 && len(m.Network.Hidden) == 0
}

// Models lists every model, the default first.
func Models() []Model {
	return []Model{
		{Name: "compact", Features: connectome.Tangent, Network: &nn.Architecture{}, learn: learnCompact, describe: describeCompact},
		{Name: "qcnn", Features: connectome.LedoitWolf, Network: new(nn.QCNN()), learn: qcnnSchedule.learn, describe: qcnnSchedule.describe},
		{Name: "qcnn-pruned", Features: connectome.LedoitWolf, Network: new(nn.PrunedQCNN()), learn: qcnnSchedule.learn, describe: qcnnSchedule.describe},
		{Name: "rowcnn", Features: connectome.Pearson, Network: new(nn.RowCNN()), learn: rowCNNSchedule.learn, describe: rowCNNSchedule.describe},
		{Name: "ridge", Features: connectome.Tangent, learn: gridSearch(baseline.Ridge), describe: describeRidge, pairwise: true},
		{Name: "svm", Features: connectome.Pearson, learn: gridSearch(baseline.SVM), describe: describeSVM, pairwise: true},
		{Name: "knn", Features: connectome.Pearson, learn: gridSearch(baseline.KNN), describe: describeKNN, pairwise: true},
		{Name: "forest", Features: connectome.Pearson, learn: gridSearch(baseline.Forest), describe: describeForest},
	}
}

// FindModel returns the model of that name.
func FindModel(name string) (Model, error) {
	var names []string
	for _, model := range Models() {
		if strings.EqualFold(model.Name, name) {
			return model, nil
		}
		names = append(names, model.Name)
	}
	return Model{}, fmt.Errorf("there is no model %q: choose from %s", name, strings.Join(names, ", "))
}
