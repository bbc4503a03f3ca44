package learn_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const subjects = 360

var study = simulate.New(simulate.Config{Subjects: subjects, Sites: 4, Regions: 24, Effect: 2, Seed: 4})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pooled() *cohort.Cohort { return must(study.Cohort(connectome.Tangent)) }

// inTheClear sums answers directly. Tasks still go through their encoding.
type inTheClear []*learn.Site

func sites(c *cohort.Cohort, policy learn.Policy) (all inTheClear) {
	for members := range slices.Chunk(c.Members, len(c.Members)/4) {
		all = append(all, learn.NewSite(c.With(members), policy))
	}
	return all
}

func (all inTheClear) Sum(ctx context.Context, t *learn.Task) (sum []float64, names []string, err error) {
	sum, t = make([]float64, t.Length()), must(learn.DecodeTask(must(t.Encode())))
	for i, site := range all {
		answer, err := site.Answer(ctx, t, len(all))
		if err != nil {
			return nil, nil, err
		}
		floats.Add(sum, answer)
		names = append(names, fmt.Sprint("site ", i))
	}
	return sum, names, nil
}

// federate stores and reads the run between steps, as a coordinator that keeps restarting would.
func federate(t *testing.T, plan learn.Plan, all learn.Summer) (*modelpack.Pack, error) {
	t.Helper()
	plan.Atlas = study.Atlas()
	run, err := learn.NewRun(plan)
	for err == nil && !run.Done() {
		err = run.Step(t.Context(), all)
		run = must(learn.DecodeRun(must(run.Encode())))
	}
	if err != nil {
		return nil, err
	}
	return run.Pack()
}

func aucOnNewSubjects(t *testing.T, pack *modelpack.Pack) float64 {
	t.Helper()
	scorer := pack.NewScorer()
	var outcomes []metrics.Outcome
	for i := subjects; i < subjects+400; i++ {
		outcomes = append(outcomes, metrics.Outcome{Probability: must(scorer.Score(study.Scan(i))).Probability, Case: study.Subject(i).Case})
	}
	return metrics.AUC(outcomes)
}

func trainPooled(t *testing.T, c *cohort.Cohort) *modelpack.Pack {
	t.Helper()
	pack, _, err := trainer.Train(t.Context(), c, trainer.Options{Model: trainer.Models()[0]})
	return must(pack, err)
}

func TestThePackNamesTheSitesTarget(t *testing.T) {
	c := pooled()
	c.Target = "ADHD"
	all := sites(c, learn.Policy{})
	pack := must(federate(t, learn.Plan{Target: "ADHD", Rounds: 2}, all))
	if resumed := must(learn.Resume(pack, learn.Plan{})); pack.Target != "ADHD" || resumed.Plan.Target != "ADHD" {
		t.Errorf("the pack is for %s, and a run from it for %s", pack.Target, resumed.Plan.Target)
	}
	if _, err := federate(t, learn.Plan{}, all); err == nil || !strings.Contains(err.Error(), "its cases are ADHD") {
		t.Errorf("a run for another target gives %v", err)
	}
}

func TestFederatedComesCloseToPooled(t *testing.T) {
	c := pooled()
	blurred := must(federate(t, learn.Plan{}, sites(c, learn.Policy{})))
	if together, apart := aucOnNewSubjects(t, trainPooled(t, c)), aucOnNewSubjects(t, blurred); together < 0.8 || apart < together-0.015 {
		t.Errorf("AUC is %.3f pooled and %.3f federated", together, apart)
	}
	// Without noise, the two must agree on the cohort.
	want, _, err := trainer.Train(t.Context(), c, trainer.Options{Model: trainer.Models()[0], Public: true})
	all := sites(c, learn.Policy{})
	for _, site := range all {
		site.Unblur()
	}
	got := must(federate(t, learn.Plan{Rounds: must(1, err)}, all))
	for i, value := range want.Recipe.Whitener {
		if math.Abs(float64(value-got.Recipe.Whitener[i])) > 1e-5 {
			t.Fatalf("the references differ at %d", i)
		}
	}
	if math.Abs(want.Profile.Correlations.Typical-got.Profile.Correlations.Typical) > 1e-4 || math.Abs(want.Profile.Size-got.Profile.Size) > 1e-4 {
		t.Error("the profiles differ")
	}
	if who := got.Cohort; who.Subjects != subjects || who.Cases != subjects/2 || !who.Simulated || len(who.Sites) != 4 ||
		who.Usual.TimePoints < want.Cohort.TimePoints.Min || who.Usual.TimePoints > want.Cohort.TimePoints.Max {
		t.Errorf("the pack's cohort is %+v", who)
	}
}

func TestTheDeepNetworksLearn(t *testing.T) {
	for name, plan := range map[string]learn.Plan{
		"FedAvg":               {Model: "qcnn", Rounds: 20},
		"FedProx and momentum": {Model: "qcnn", Rounds: 12, Proximal: 0.01, Momentum: new(0.5)},
		"rowcnn":               {Model: "rowcnn", Rounds: 4},
	} {
		if auc := aucOnNewSubjects(t, must(federate(t, plan, sites(pooled(), learn.Policy{})))); auc < 0.7 {
			t.Errorf("%s: AUC is %.3f", name, auc)
		}
	}
}

func TestAPrunedNetworkStaysPruned(t *testing.T) {
	plan := learn.Plan{Model: "qcnn-pruned", Rounds: 3, Proximal: 0.01, Momentum: new(0.5)}
	start := taskAt(t, plan, learn.AskUpdate).State.Parameters
	weights := must(federate(t, plan, sites(pooled(), learn.Policy{}))).Network.Layers[0].Weights
	zeros := 0
	for i, weight := range weights {
		if start[i] == 0 {
			if zeros++; weight != 0 {
				t.Fatalf("pruned weight %d became %d", i, weight)
			}
		}
	}
	if zeros < len(weights)/2 {
		t.Errorf("only %d of %d weights are pruned", zeros, len(weights))
	}
}

// taskAt returns the first task of a run that asks the question.
func taskAt(t *testing.T, plan learn.Plan, question learn.Question) (task *learn.Task) {
	t.Helper()
	all := sites(pooled(), learn.Policy{})
	_, _ = federate(t, plan, summer(func(asked *learn.Task) ([]float64, []string, error) {
		if task = asked; asked.Question.Describe() == question.Describe() {
			return nil, nil, errors.ErrUnsupported
		}
		return all.Sum(t.Context(), asked)
	}))
	return task
}

type summer func(*learn.Task) ([]float64, []string, error)

func (s summer) Sum(_ context.Context, t *learn.Task) ([]float64, []string, error) { return s(t) }

func TestASiteDeclinesWithTheCause(t *testing.T) {
	c, sound := pooled(), must(taskAt(t, learn.Plan{}, learn.AskUpdate).Encode())
	controls := slices.DeleteFunc(slices.Clone(c.Members), func(m cohort.Member) bool { return m.Case })
	usual := learn.NewSite(c, learn.Policy{})
	for cause, test := range map[string]struct {
		site  *learn.Site
		spoil func(*learn.Task)
	}{
		"no scans":             {site: learn.NewSite(c.With(nil), learn.Policy{})},
		"all of one group":     {site: learn.NewSite(c.With(controls), learn.Policy{})},
		"allows only qcnn":     {site: learn.NewSite(c, learn.Policy{Models: []string{"qcnn"}})},
		"differential privacy": {site: learn.NewSite(c, learn.Policy{Ledger: &privacy.Ledger{}})},
		"NaN":                  {usual, func(t *learn.Task) { t.State.Parameters[3] = float32(math.NaN()) }},
		"wrong shape":          {usual, func(t *learn.Task) { t.State.Parameters = t.State.Parameters[1:] }},
		"the run is on":        {usual, func(t *learn.Task) { t.Atlas = "aal" }},
		"knows no network":     {usual, func(t *learn.Task) { t.Model = "ridge" }},
		"update this site":     {usual, func(t *learn.Task) { t.Version++ }},
		"too few subjects":     {site: learn.NewSite(c.With(append(controls[:3:3], c.Members[slices.IndexFunc(c.Members, func(m cohort.Member) bool { return m.Case })])), learn.Policy{})},
		"malformed":            {usual, func(t *learn.Task) { t.Question = "scans" }},
	} {
		task := must(learn.DecodeTask(sound))
		if test.spoil != nil {
			test.spoil(task)
		}
		if _, err := test.site.Answer(t.Context(), task, 3); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestAFailedStepKeepsTheLastGoodModel(t *testing.T) {
	all, run := sites(pooled(), learn.Policy{}), must(learn.NewRun(learn.Plan{Atlas: study.Atlas()}))
	for range 8 {
		must(0, run.Step(t.Context(), all))
	}
	before := must(run.Encode())
	for _, value := range []float64{math.NaN(), math.Inf(1), 0} {
		err := run.Step(t.Context(), summer(func(t *learn.Task) ([]float64, []string, error) {
			return slices.Repeat([]float64{value}, t.Length()), []string{"another"}, nil
		}))
		if err == nil || !slices.Equal(before, must(run.Encode())) {
			t.Errorf("a sum of %v changed the run (error %v)", value, err)
		}
	}
}

func TestPrivacyBoundsWhatOneSubjectChanges(t *testing.T) {
	c := pooled()
	plan := learn.Plan{Public: trainPublic(t, c.With(c.Members[:40])), Privacy: &privacy.Budget{Epsilon: 8, Delta: 1e-5}}
	task := taskAt(t, plan, learn.AskUpdate)
	answer := func(members []cohort.Member, noise float64) []float64 {
		task.Noise, task.HoldOut = noise, false
		return must(learn.NewSite(c.With(members), learn.Policy{}).Answer(t.Context(), task, 1))
	}
	const none = 1e-30
	base := answer(c.Members[:50], none)
	sensitivity := floats.Distance(base, answer(c.Members[:50], 1), 2) / math.Sqrt(float64(len(base)))
	// The extra subject is unlike any other, and has been scanned twice.
	odd := c.Members[60]
	scan := study.Scan(60)
	for i := range scan.Values {
		scan.Values[i] += 1e3 * float64(i/scan.Regions%7) * float64(i%2*2-1)
	}
	odd.Connectivity = must(connectome.Tangent.Connectivity(scan))
	change := floats.Distance(base, answer(append(slices.Clone(c.Members[:50]), odd, odd), none), 2)
	if change > 1.15*sensitivity || change < 0.85*sensitivity {
		t.Errorf("one subject changes the answer by %.3f, and the noise is made for %.3f", change, sensitivity)
	}
}

func TestAPrivateRunSpendsItsBudgetAndNoMore(t *testing.T) {
	c, budget := pooled(), privacy.Budget{Epsilon: 8, Delta: 1e-5}
	plan, ledger := learn.Plan{Public: trainPublic(t, c.With(c.Members[:40])), Privacy: &budget}, &privacy.Ledger{Budget: budget, Path: filepath.Join(t.TempDir(), "spent")}
	all := sites(c, learn.Policy{})
	all[0] = sites(c, learn.Policy{Ledger: ledger})[0]
	if auc := aucOnNewSubjects(t, must(federate(t, plan, all))); auc < 0.6 {
		t.Errorf("AUC is %.3f", auc)
	}
	if spent := must(ledger.Spent()); math.Abs(spent-8) > 1e-6 {
		t.Errorf("ε is %v", spent)
	}
	if _, err := federate(t, plan, all); !errors.Is(err, privacy.ErrSpent) {
		t.Errorf("a second run: %v", err)
	}
}

func TestNoVectorIsSummedTwice(t *testing.T) {
	for _, features := range []connectome.Method{connectome.Tangent, connectome.Pearson} {
		all, askedAt, step := sites(pooled(), learn.Policy{}), map[float64]int{}, 0
		must(federate(t, learn.Plan{Features: features, Rounds: 1}, summer(func(task *learn.Task) ([]float64, []string, error) {
			sum, names, err := all.Sum(t.Context(), task)
			repeats := 0
			for _, value := range sum {
				if earlier, seen := askedAt[value]; seen && earlier != step && value != math.Round(value) {
					repeats++
				}
				askedAt[value] = step
			}
			if step++; repeats > 10 {
				t.Errorf("%s: step %d repeats %d values of an earlier sum", features, step, repeats)
			}
			return sum, names, err
		})))
	}
}

func TestAReferencePackSparesTheSitesTheirAverages(t *testing.T) {
	c := pooled()
	all, run := sites(c, learn.Policy{}), must(learn.NewRun(learn.Plan{Public: trainPooled(t, c.With(c.Members[:40])), Rounds: 2}))
	var asked []string
	for !run.Done() {
		_, name := run.Progress()
		must(0, run.Step(t.Context(), summer(func(task *learn.Task) ([]float64, []string, error) {
			asked = append(asked, fmt.Sprint(name, ": ", task.Question))
			return all.Sum(t.Context(), task)
		})))
	}
	want := []string{"counts: counts", "round 1 of 2: gradients", "round 2 of 2: gradients", "validation: margins"}
	if !slices.Equal(asked, want) || !about(run.Cohort.Subjects, subjects) {
		t.Errorf("the run asked %q of %d subjects", asked, run.Cohort.Subjects)
	}
}

func FuzzTask(f *testing.F) {
	c := pooled()
	site, run := learn.NewSite(c.With(c.Members[:12]), learn.Policy{}), must(learn.NewRun(learn.Plan{Atlas: study.Atlas(), Rounds: 1}))
	for all := sites(c, learn.Policy{}); !run.Done(); {
		must(0, run.Step(f.Context(), summer(func(t *learn.Task) ([]float64, []string, error) {
			f.Add(must(t.Encode()))
			return all.Sum(f.Context(), t)
		})))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if task, err := learn.DecodeTask(data); err == nil {
			if answer, err := site.Answer(t.Context(), task, 3); err == nil && len(answer) != task.Length() {
				t.Fatalf("%d values, not %d", len(answer), task.Length())
			}
		}
	})
}
