package learn_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func trainPublic(t *testing.T, c *cohort.Cohort) *modelpack.Pack {
	t.Helper()
	pack, _, err := trainer.Train(t.Context(), c, trainer.Options{Model: trainer.Models()[0], Public: true})
	return must(pack, err)
}

// redraw finishes a copy of a private run that has not begun.
func redraw(t *testing.T, start *learn.Run, epsilon float64, seed uint64, all learn.Summer) *modelpack.Pack {
	t.Helper()
	run := *start
	run.Plan.Seed, run.Plan.Privacy = seed, &privacy.Budget{Epsilon: epsilon, Delta: privacy.DefaultDelta}
	for !run.Done() {
		must(0, run.Step(t.Context(), all))
	}
	return must(run.Pack())
}

func holds(r modelpack.Record, auc float64) bool {
	return r.AUCInterval[0] <= auc && auc <= r.AUCInterval[1]
}

func count(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func privatePlan(t *testing.T, c *cohort.Cohort) learn.Plan {
	t.Helper()
	return learn.Plan{Public: trainPublic(t, c.With(c.Members[:40])), Privacy: &privacy.Budget{Epsilon: 8, Delta: privacy.DefaultDelta}}
}

func TestAPrivateRunNeedsAPublicReference(t *testing.T) {
	c := pooled()
	plan := privatePlan(t, c)
	federated := must(federate(t, plan, sites(c, learn.Policy{})))
	for _, plan.Public = range []*modelpack.Pack{trainPooled(t, c.With(c.Members[:40])), federated} {
		if _, err := learn.NewRun(plan); err == nil || !strings.Contains(err.Error(), "--public") {
			t.Errorf("got %v", err)
		}
	}
	if !federated.Cohort.Approximate || !federated.Record.Estimated {
		t.Errorf("the card gives noise as fact: %+v", federated.Record)
	}
}

func TestAPrivateCardHoldsTheTrueAUC(t *testing.T) {
	const draws = 20
	c := pooled()
	start, all := must(learn.NewRun(privatePlan(t, c))), sites(c.With(c.Members[40:]), learn.Policy{})
	unseen := must(simulate.New(simulate.Config{Subjects: 3 * subjects, Sites: 4, Regions: 24, Effect: 2, Seed: 4}).Cohort(connectome.Tangent)).Members[subjects:]
	examples := trainer.Examples(must(trainer.Embed(t.Context(), start.Recipe, unseen)), unseen)
	var held float64
	for i := range uint64(draws) {
		pack := redraw(t, start, []float64{1, 8}[i%2], i, all)
		held += count(holds(pack.Record, metrics.AUC(outcomes(pack, examples))))
	}
	if held < 0.7*draws {
		t.Errorf("%g of %d intervals hold it", held, draws)
	}
}

func TestNoPrivateRefusalTurnsOnASubject(t *testing.T) {
	c := pooled()
	sound := must(taskAt(t, privatePlan(t, c), learn.AskUpdate).Encode())
	controls := slices.DeleteFunc(slices.Clone(c.Members), func(m cohort.Member) bool { return m.Case })[:20]
	broken := c.Members[0]
	broken.Group, broken.Connectivity = "broken", must(simulate.New(simulate.Config{Subjects: 8, Regions: 12}).Cohort(connectome.Tangent)).Members[0].Connectivity
	for name, spoil := range map[string]func(*learn.Task){
		"sound":        func(*learn.Task) {},
		"whitener":     func(t *learn.Task) { t.Recipe.Whitener[0] *= 1e5 },
		"large centre": func(t *learn.Task) { t.Input.Centre[0], t.State.Parameters[0] = 1e19, 1e19 },
		"NaN subspace": func(t *learn.Task) { t.Subspace.Vectors[0] = float32(math.NaN()) },
		"large noise":  func(t *learn.Task) { t.Noise = 1e9 },
	} {
		for _, question := range []learn.Question{learn.AskPrivateUpdate, learn.AskPrivateMargins, learn.AskUpdate, learn.AskMargins} {
			for _, members := range [][]cohort.Member{controls, c.Members[:20], append(controls[:20:20], broken)} {
				task := must(learn.DecodeTask(sound))
				task.Question, task.Histogram = question, learn.Histogram{Bins: 6, Scale: 1}
				spoil(task)
				answer, err := learn.NewSite(c.With(members), learn.Policy{}).Answer(t.Context(), task, 3)
				if err != nil || slices.ContainsFunc(answer, func(v float64) bool { return !(math.Abs(v) < 1<<24) }) {
					t.Errorf("%s, %s: a value cannot be summed, or %v", name, question, err)
				}
			}
		}
	}
}

func TestAPrivateSiteSpendsBeforeItReadsAScan(t *testing.T) {
	c := pooled()
	plan := privatePlan(t, c)
	ledger, spent := &privacy.Ledger{Budget: *plan.Privacy, Path: filepath.Join(t.TempDir(), "spent")}, true
	site := learn.NewSite(c, learn.Policy{Ledger: ledger, Yield: func(context.Context) { spent = spent && must(ledger.Spent()) > 0 }})
	if must(site.Answer(t.Context(), taskAt(t, plan, learn.AskUpdate), 3)); !spent {
		t.Error("it worked before it paid")
	}
}

func TestAPrivateRunOfVersion0StillEnds(t *testing.T) {
	c := pooled()
	run := must(learn.NewRun(privatePlan(t, c)))
	run.Version, run.Private, run.Plan.Public.Public = 0, nil, false
	run = must(learn.DecodeRun(must(run.Encode())))
	if auc := aucOnNewSubjects(t, redraw(t, run, 50, 1, sites(c, learn.Policy{}))); auc < 0.6 {
		t.Errorf("AUC is %.3f", auc)
	}
}
