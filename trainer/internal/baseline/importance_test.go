package baseline

import (
	"math"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/kernel"
)

func TestImportanceFindsTheFeaturesThatDiffer(t *testing.T) {
	task := newTask(140, 1, 40, 1.5, 1) // only the first ten features differ
	forEachModel(t, func(t *testing.T, model string) {
		ranker, ok := mustTune(t, model, task).Classifier.(Ranker)
		if ok != (model != "knn") {
			t.Fatalf("ranks features: %v", ok)
		} else if !ok {
			return
		}
		importance := ranker.Importance(task.Features)
		if fifth := slices.Sorted(slices.Values(importance[:10]))[4]; fifth <= slices.Max(importance[10:]) {
			t.Errorf("importances are %v", importance)
		}
	})
}

func TestAMachinesImportanceIsTheSlopeOfItsMargin(t *testing.T) {
	task := clouds(40, 12, 1)
	m, _ := mustTune(t, "svm", task).Classifier.(machine)
	tested := clouds(1, 12, 2).Features
	for _, m.similarity = range similarities {
		for j, size := range m.Importance(tested) {
			const step = 0.002
			at := func(change float32) float64 {
				moved := kernel.NewMatrix(1, tested.Cols, slices.Clone(tested.Data))
				moved.Data[j] += change
				return m.Margins(moved)[0]
			}
			if want := math.Abs(at(step)-at(-step)) / (2 * step); math.Abs(m.gamma*float64(size)-want) > 0.01*(1+want) {
				t.Errorf("%s, feature %d: %g, not %g", m.similarity.name, j, m.gamma*float64(size), want)
			}
		}
	}
}
