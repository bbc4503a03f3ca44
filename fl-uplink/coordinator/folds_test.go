package coordinator_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// sixSites connects sites of 30 subjects, and returns a run with two folds of three, at its first round.
func sixSites(f *federation) (run *learn.Run, sums *coordinator.Sums, stops []func()) {
	for i := range 6 {
		own := pooled().With(pooled().Members[30*i:][:30])
		stops = append(stops, f.connect(trainingClient(must(f.Add(name(i), f.address)), own, learn.Policy{})))
	}
	run, sums = must(learn.NewRun(plan)), f.Sums(3)
	for run.Folds == nil {
		check(f.t, run.Step(f.t.Context(), sums))
	}
	return run, sums, stops
}

func TestEachSiteIsToldItsFold(t *testing.T) {
	run, sums, _ := sixSites(newFederation(t, coordinator.Options{}))
	again := must(learn.DecodeRun(must(run.Encode())))
	for !run.Done() {
		check(t, run.Step(t.Context(), sums))
		check(t, again.Step(t.Context(), dealtInTurn{}))
	}
	if r := run.Record; r.Method != "2 folds that leave whole sites out" || r.Calls.All().Total() != run.Cohort.Subjects || !r.BeatsChance() {
		t.Errorf("the record is %+v", r)
	}
	for i, want := range again.Folds[0].State.Parameters {
		if got := run.Folds[0].State.Parameters[i]; max(got-want, want-got) > 1e-4 {
			t.Fatalf("weight %d of the first fold's model is %v, and in the clear it is %v", i, got, want)
		}
	}
}

// dealtInTurn sums the six sites in the clear, with every other one in the first fold.
type dealtInTurn struct{}

func (dealtInTurn) Sum(ctx context.Context, t *learn.Task) ([]float64, []string, error) {
	sum := make([]float64, t.Length())
	var names []string
	for i := range 6 {
		t.Fold, names = i%2, append(names, name(i))
		for j, value := range must(learn.NewSite(pooled().With(pooled().Members[30*i:][:30]), learn.Policy{}).Answer(ctx, t, 3)) {
			sum[j] += math.RoundToEven(value/secagg.Resolution) * secagg.Resolution
		}
	}
	return sum, names, nil
}

func TestAFoldUnderTheQuorumIsNeverUnmasked(t *testing.T) {
	var unmasked atomic.Int32
	f := newFederation(t, coordinator.Options{Received: func(_, path string, _ []byte) {
		if strings.HasSuffix(path, "unmask") {
			unmasked.Add(1)
		}
	}})
	run, sums, stops := sixSites(f)
	check(t, run.Step(t.Context(), sums))
	stops[5]()
	eventually(t, "the site left", func() bool { return !f.site(name(5)).Online })
	before := unmasked.Load()
	if err := run.Step(t.Context(), sums); !errors.Is(err, learn.ErrThinFold) || before == 0 || unmasked.Load() != before {
		t.Fatalf("the step gave %v, after %d sites unmasked", err, unmasked.Load()-before)
	}
	var names []string
	for run = must(learn.DecodeRun(must(run.Encode()))); !run.Done(); {
		_, next := run.Progress()
		names = append(names, next)
		check(t, run.Step(t.Context(), sums))
	}
	want := []string{"round 1 of 4", "round 2 of 4", "round 3 of 4", "round 4 of 4", "validation"}
	if !slices.Equal(names, want) || !strings.HasPrefix(run.Record.Method, "5 folds of people") {
		t.Errorf("the run went on with %q, and tested by %s", names, run.Record.Method)
	}
}
