package learn_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// bySite makes a site of each that the members name.
func bySite(c *cohort.Cohort) (all inTheClear) {
	members := map[string][]cohort.Member{}
	for _, member := range c.Members {
		members[member.Site] = append(members[member.Site], member)
	}
	for _, own := range members {
		all = append(all, learn.NewSite(c.With(own), learn.Policy{}))
	}
	return all
}

// about allows for the noise on four sites' counts.
func about(got, want int) bool { return max(got-want, want-got) <= 15 }

func TestRandomLabelsGiveARecordOfChance(t *testing.T) {
	const draws = 30
	c, accuracy, claims := pooled(), 0.0, 0
	c = c.With(c.Members[:80])
	for seed := range uint64(draws) {
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range c.Members {
			c.Members[i].Case = random.IntN(2) == 0
		}
		record := must(federate(t, learn.Plan{Rounds: 4, Seed: seed}, sites(c, learn.Policy{}))).Record
		if accuracy += record.Accuracy / draws; record.BeatsChance() {
			claims++
		}
	}
	if t.Logf("mean accuracy %.3f, and %d claims", accuracy, claims); accuracy > 0.52 || claims > 3 {
		t.Error("that is better than chance")
	}
}

func TestASiteEffectIsNoResult(t *testing.T) {
	c, seen := pooled(), map[string]int{}
	mostlyCases := []string{c.Members[0].Site, c.Members[slices.IndexFunc(c.Members, func(m cohort.Member) bool { return m.Site != c.Members[0].Site })].Site}
	random := rand.New(rand.NewPCG(1, 0))
	random.Shuffle(len(c.Members), func(a, b int) { c.Members[a], c.Members[b] = c.Members[b], c.Members[a] })
	for i, member := range c.Members {
		seen[member.Site]++
		c.Members[i].Case = slices.Contains(mostlyCases, member.Site) != (seen[member.Site]%8 == 0)
	}
	record := must(federate(t, learn.Plan{}, bySite(c))).Record
	if tested := record.Calls.All().Total(); record.BeatsChance() || !about(tested, 4*2*(subjects/4/8)) {
		t.Errorf("the AUC is %.3f, on %d subjects", record.AUC, tested)
	}
}

func TestTheProbabilityIsForEqualGroups(t *testing.T) {
	c, cases := pooled(), 0
	c = c.With(slices.DeleteFunc(c.Members, func(m cohort.Member) bool {
		if m.Case {
			cases++
		}
		return m.Case && cases%7 != 0
	}))
	pack := must(federate(t, learn.Plan{}, bySite(c)))
	scorer, mean := pack.NewScorer(), 0.0
	for i := range 200 {
		mean += must(scorer.Score(study.Scan(subjects+i))).Probability / 200
	}
	if tested := pack.Record.Calls.All().Total(); math.Abs(mean-0.5) > 0.1 || !about(tested, len(c.Members)) || !strings.Contains(pack.Record.Method, "not tested at a new site") {
		t.Errorf("the mean probability is %.2f, and %d of %d were tested by %s", mean, tested, len(c.Members), pack.Record.Method)
	}
}

// The whole gradient less a fold model's is that fold's own, which must hold something of every site.
func TestEverySiteIsInEveryFoldOfPeople(t *testing.T) {
	c, task := pooled(), taskAt(t, learn.Plan{}, learn.AskGradients)
	site := learn.NewSite(c.With(c.Members[:16]), learn.Policy{})
	for task.Seed = range 20 {
		answer := must(site.Answer(t.Context(), task, 3))
		length := connectome.Edges(task.Regions) + 2
		models := slices.Collect(slices.Chunk(answer[len(answer)-6*length:], length))
		for k, model := range models[1:] {
			if model[0] >= models[0][0] || floats.Distance(model[1:], models[0][1:], 2) < 0.01 {
				t.Fatalf("with seed %d, fold %d has nothing of the site", task.Seed, k)
			}
		}
	}
}

func TestTheFirstReleaseDeclinesANewTask(t *testing.T) {
	encoded := must(taskAt(t, learn.Plan{}, learn.AskReference).Encode())
	var released struct{ Atlas string }
	must(0, cbor.Unmarshal(encoded, &released))
	if now := must(learn.DecodeTask(encoded)); !strings.Contains(released.Atlas, "update this site") || now.Atlas != study.Atlas().Name {
		t.Errorf("it reads the atlas %q, and this version %q", released.Atlas, now.Atlas)
	}
}

func TestEveryKindOfRunIsDeafToPreparation(t *testing.T) {
	c := must(simulate.New(simulate.Config{Subjects: 120, Regions: 30, Effect: 2, Seed: 2}).Cohort(connectome.Tangent))
	public, all := trainPublic(t, c.With(c.Members[:40])), sites(c, learn.Policy{})
	preparation := connectome.Preparation{Pipeline: "cpac"}
	for name, run := range map[string]*learn.Run{
		"plain":     must(learn.NewRun(learn.Plan{Atlas: c.Atlas, Preparation: preparation})),
		"reference": must(learn.NewRun(learn.Plan{Public: public, Preparation: preparation})),
		"private":   must(learn.NewRun(learn.Plan{Public: public, Preparation: preparation, Privacy: &privacy.Budget{Epsilon: 50, Delta: 1e-5}})),
		"resumed":   must(learn.Resume(public, learn.Plan{Preparation: preparation})),
	} {
		for !run.Done() {
			must(0, run.Step(t.Context(), all))
			run = must(learn.DecodeRun(must(run.Encode())))
		}
		// The first row is what removing the global signal does.
		change := must(nuisance.Sums(context.Background(), c.Atlas, run.Recipe, c.Members, 9)).Row(0)
		weights := run.Weights()[:len(change)]
		cosine := float64(kernel.Dot(weights, change)) / math.Sqrt(float64(kernel.Dot(weights, weights)*kernel.Dot(change, change)))
		if t.Logf("%s: cosine %.4f", name, cosine); !(math.Abs(cosine) < 0.02) || must(run.Pack()).Preparation != preparation {
			t.Errorf("%s: the cosine is %.3f, and the preparation %v", name, cosine, must(run.Pack()).Preparation)
		}
	}
}
