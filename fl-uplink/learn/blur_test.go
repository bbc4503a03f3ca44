package learn_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/hwtest/differencing"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// A transcript is a run's pack, and each vector of edges that its coordinator received.
type transcript struct {
	pack    *modelpack.Pack
	vectors map[string][]float64
}

// eavesdrop runs a plan over sites of 24, the first of which may have one more patient.
func eavesdrop(t *testing.T, c *cohort.Cohort, plan learn.Plan, patient []cohort.Member, blurred bool) transcript {
	t.Helper()
	var all inTheClear
	for members := range slices.Chunk(c.Members, 24) {
		site := learn.NewSite(c.With(slices.Concat(members, patient)), learn.Policy{})
		if all, patient = append(all, site), nil; !blurred {
			site.Unblur()
		}
	}
	plan.Atlas = c.Atlas
	run, vectors, edges := must(learn.NewRun(plan)), map[string][]float64{}, connectome.Edges(len(c.Atlas.Regions))
	add := func(name string, weight float64, values []float64) {
		if vectors[name] == nil {
			vectors[name] = make([]float64, edges)
		}
		floats.AddScaled(vectors[name], weight, values[:edges])
	}
	const header = 6
	for !run.Done() {
		must(0, run.Step(t.Context(), summer(func(task *learn.Task) ([]float64, []string, error) {
			sum, names, err := all.Sum(t.Context(), task)
			round := func(name string, values []float64) {
				add(fmt.Sprint("one round/", name, task.Local.Round), 1, values)
				add("all rounds/"+name, 1, values)
				add("all rounds and models", 1, values)
				add("early less late rounds/"+name, []float64{2, -1, -1}[min(3*task.Local.Round/plan.Rounds, 2)], values)
			}
			switch task.Question {
			case learn.AskReference, learn.AskProfile:
				if len(sum) > edges {
					add(fmt.Sprint("means/", task.Question, task.Pass), 1/sum[0], sum[len(sum)-edges:])
				}
			case learn.AskDisturbances:
				for i, row := range slices.Collect(slices.Chunk(sum, edges)) {
					add(fmt.Sprint("disturbances/", i), 1, row)
				}
			case learn.AskGradients:
				for i, model := range slices.Collect(slices.Chunk(sum[header:], edges+2)) {
					round(fmt.Sprint(i, " "), model[1:])
					add(fmt.Sprint("a fold's own/", i), 1, floats.SubTo(make([]float64, edges+2), sum[header:][:edges+2], model)[1:])
				}
			case learn.AskUpdate:
				for unit := range min(len(task.State.Parameters)/edges, 16) {
					round(fmt.Sprint(unit, " "), sum[header+unit*edges:])
				}
			default:
			}
			return sum, names, err
		})))
	}
	return transcript{must(run.Pack()), vectors}
}

func TestOneMorePatientShowsInNoPackAndNoSum(t *testing.T) {
	everyone := must(simulate.New(simulate.Config{Subjects: 137, Sites: 4, Regions: 100, Effect: 2, Seed: 7}).Cohort(connectome.Tangent))
	c, patient, public := everyone.With(everyone.Members[:96]), everyone.Members[96:97], trainPooled(t, everyone.With(everyone.Members[97:]))
	for name, plan := range map[string]learn.Plan{
		"compact":   {Rounds: 15},
		"reference": {Rounds: 15, Public: public},
		"qcnn":      {Rounds: 3, Seed: 1, Model: "qcnn", Public: public},
	} {
		var views [][]float64
		for _, blurred := range []bool{false, true} {
			without, with := eavesdrop(t, c, plan, nil, blurred), eavesdrop(t, c, plan, patient, blurred)
			if !blurred {
				views = must(differencing.Views(without.pack, patient[0].Connectivity))
			}
			packs, sums := differencing.Packs(with.pack, without.pack, views), map[string]float64{}
			for part, vector := range with.vectors {
				floats.Sub(vector, without.vectors[part])
				kind, _, _ := strings.Cut(part, "/")
				sums[kind] = max(sums[kind], differencing.Correlation(vector, views))
			}
			for _, found := range []map[string]float64{packs, sums} {
				if t.Logf("%s, blurred %t: %s", name, blurred, rounded(found)); slices.Max(slices.Collect(maps.Values(found))) > differencing.Limit == blurred {
					t.Errorf("%s: the patient must show if, and only if, the noise is off", name)
				}
			}
		}
	}
}

func rounded(found map[string]float64) (text string) {
	for _, part := range slices.Sorted(maps.Keys(found)) {
		text += fmt.Sprintf("%s %.2f; ", part, found[part])
	}
	return text
}

func TestAnAnswerIsTheSameAfterARestartAndWithAnotherQuorum(t *testing.T) {
	c := pooled()
	for _, model := range []string{"compact", "qcnn"} {
		all := sites(c, learn.Policy{})
		must(federate(t, learn.Plan{Model: model, Rounds: 2}, summer(func(task *learn.Task) ([]float64, []string, error) {
			if !slices.Equal(must(all[0].Answer(t.Context(), task, 3)), must(sites(c, learn.Policy{})[0].Answer(t.Context(), task, 4))) {
				t.Errorf("%s: there are two answers to %s", model, task.Question)
			}
			return all.Sum(t.Context(), task)
		})))
	}
}

// A sum that is asked for again without one site gives that site's answer.
func TestOneSitesAnswerShowsNoPatient(t *testing.T) {
	// The groups are alike, since what sets them apart is meant to show, and is in every patient.
	c := must(simulate.New(simulate.Config{Subjects: 120, Regions: 100, Effect: 0.01, Seed: 8}).Cohort(connectome.Tangent))
	var all inTheClear
	for members := range slices.Chunk(c.Members, 20) {
		all = append(all, learn.NewSite(c.With(members), learn.Policy{}))
	}
	run, edges := must(learn.NewRun(learn.Plan{Atlas: c.Atlas, Rounds: 1})), connectome.Edges(100)
	var own []float64
	for !run.Done() {
		must(0, run.Step(t.Context(), summer(func(task *learn.Task) ([]float64, []string, error) {
			if task.Question == learn.AskGradients {
				own = must(all[0].Answer(t.Context(), task, 3))[7:][:edges]
			}
			return all.Sum(t.Context(), task)
		})))
	}
	for _, member := range c.Members[:20] {
		if found := differencing.Correlation(own, must(differencing.Views(must(run.Pack()), member.Connectivity))); found > differencing.Limit {
			t.Errorf("it correlates with a patient by %.2f", found)
		}
	}
}

func TestAFoldsModelGetsOnlyNoiseFromItsOwnSites(t *testing.T) {
	task, site := taskAt(t, learn.Plan{}, learn.AskGradients), sites(pooled(), learn.Policy{})[0]
	task.BySite, task.Fold = true, 2
	site.Unblur()
	for i, model := range slices.Collect(slices.Chunk(must(site.Answer(t.Context(), task, 3))[6:], connectome.Edges(task.Regions)+2)) {
		if size := floats.Norm(model, 2); (size == 0) != (i == 1+task.Fold) {
			t.Errorf("model %d gets a descent of length %v", i, size)
		}
	}
}

func TestTheCardCountsOnlySitesThatTrained(t *testing.T) {
	all := sites(pooled(), learn.Policy{})
	who := must(federate(t, learn.Plan{Rounds: 2}, summer(func(task *learn.Task) ([]float64, []string, error) {
		if task.Question == learn.AskReference {
			return all.Sum(t.Context(), task)
		}
		return all[:3].Sum(t.Context(), task)
	}))).Cohort
	if len(who.Sites) != 3 || !who.Approximate || !about(who.Subjects, subjects*3/4) {
		t.Errorf("the cohort is %+v", who)
	}
}
