package coordinator_test

import (
	"path/filepath"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/trainer"
)

// One site declines, so the first sum is tried again, on a budget that has no room for another release.
func TestAPrivateRunsQuorumIsEverySiteThatAnswers(t *testing.T) {
	f, budget := newFederation(t, coordinator.Options{}), privacy.Budget{Epsilon: 8, Delta: privacy.DefaultDelta}
	f.connectSites(3)
	for i, policy := range map[int]learn.Policy{
		3: {Ledger: &privacy.Ledger{Budget: budget, Path: filepath.Join(t.TempDir(), "spent")}},
		4: {Models: []string{"qcnn"}},
	} {
		f.connect(trainingClient(f.client(i).Enrolment, clinic(i), policy))
	}
	public, _, err := trainer.Train(t.Context(), clinic(0), trainer.Options{Model: trainer.Models()[0], Public: true})
	check(t, err)
	run := must(f.Wait(t.Context(), must(f.Start(learn.Plan{Public: public, Privacy: &budget}, coordinator.RunOptions{}))))
	if run.State != coordinator.Finished {
		t.Fatal(run.Problem)
	}
	for _, step := range run.Steps {
		if step.Quorum != 4 || len(step.Sites) != 4 {
			t.Errorf("the step went %+v", step)
		}
	}
}
