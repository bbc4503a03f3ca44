package trainer

import (
	"context"

	"github.com/boldbox/boldbox/trainer/internal/baseline"
	"github.com/boldbox/boldbox/trainer/split"
)

// gridSearch lets a baseline learn from a lesson.
func gridSearch(tune func(context.Context, baseline.Task) (*baseline.Tuned, error)) func(context.Context, *lesson) (*learnt, error) {
	return func(ctx context.Context, l *lesson) (*learnt, error) {
		plan, err := split.Stratified(l.members, innerFolds, l.Seed)
		if err != nil {
			return nil, err
		}
		task := baseline.Task{Features: l.features, Gram: l.gram, Folds: plan.Folds, Seed: l.Seed, Progress: l.report}
		for _, member := range l.members {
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
		return &learnt{
			classifier: tuned.Classifier,
			heldOut:    tuned.Grid[tuned.Best].HeldOut, heldOutTargets: targets(l.examples),
			History: History{Candidates: candidates},
		}, nil
	}
}
