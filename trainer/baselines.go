package trainer

import (
	"context"

	"github.com/boldbox/boldbox/trainer/internal/baseline"
	"github.com/boldbox/boldbox/trainer/split"
)

// gridSearch lets a baseline learn from a training set.
func gridSearch(tune func(context.Context, baseline.Task) (*baseline.Tuned, error)) func(context.Context, *trainingSet) (*fitResult, error) {
	return func(ctx context.Context, t *trainingSet) (*fitResult, error) {
		plan, err := split.Stratified(t.members, innerFolds, t.Seed)
		if err != nil {
			return nil, err
		}
		task := baseline.Task{Features: t.features, Gram: t.gram, Folds: plan.Folds, Seed: t.Seed, Progress: t.report}
		for _, member := range t.members {
			task.Case, task.People = append(task.Case, member.Case), append(task.People, member.Group)
		}
		tuned, err := tune(ctx, task)
		if err != nil {
			return nil, err
		}
		candidates := make([]Candidate, len(tuned.Grid))
		for i, setting := range tuned.Grid {
			candidates[i] = Candidate{Name: setting.Name, AUC: setting.AUC}
		}
		candidates[tuned.Best].Weight = 1
		return &fitResult{
			classifier: tuned.Classifier,
			heldOut:    tuned.Grid[tuned.Best].HeldOut, heldOutTargets: targets(t.examples),
			History: History{Candidates: candidates},
		}, nil
	}
}
