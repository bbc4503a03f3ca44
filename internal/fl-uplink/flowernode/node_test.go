package flowernode

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var everyone = must(simulate.New(simulate.Config{Subjects: 200, Sites: 4, Regions: 12, Effect: 2, Seed: 4}).Cohort(connectome.Tangent))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startingPack(t *testing.T, model string) *modelpack.Pack {
	t.Helper()
	run := must(learn.NewRun(learn.Plan{Model: model, Atlas: everyone.Atlas, Rounds: 3}))
	for first := (inTheClear{learn.NewSite(everyone.With(everyone.Members[:50]), learn.Policy{})}); !run.Done(); {
		if err := run.Step(t.Context(), first); err != nil {
			t.Fatal(err)
		}
	}
	return must(run.Pack())
}

func resume(pack *modelpack.Pack) *learn.Run { return must(learn.Resume(pack, learn.Plan{Seed: 1})) }

// sites are of different sizes, so that a wrong weighting shows.
func sites(policy learn.Policy) (all inTheClear) {
	for _, span := range [][2]int{{50, 75}, {75, 120}, {120, 200}} {
		all = append(all, learn.NewSite(everyone.With(everyone.Members[span[0]:span[1]]), policy))
	}
	return all
}

type inTheClear []*learn.Site

func (all inTheClear) Sum(ctx context.Context, t *learn.Task) ([]float64, []string, error) {
	sum := make([]float64, t.Length())
	for _, site := range all {
		floats.Add(sum, must(site.Answer(ctx, t, len(all))))
	}
	return sum, nil, nil
}

// ourRun is the coordinator's own reference step, rounds and validation.
func ourRun(t *testing.T, pack *modelpack.Pack, rounds int) *learn.Run {
	t.Helper()
	run := must(learn.Resume(pack, learn.Plan{Seed: 1, Rounds: rounds}))
	for range rounds + 2 {
		run.Roll = nil // a plain reply has all of the noise, not a share
		if err := run.Step(t.Context(), sites(learn.Policy{})); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

func distance(a, b []float32) (squares float64) {
	for i := range a {
		squares += math.Pow(float64(a[i]-b[i]), 2)
	}
	return math.Sqrt(squares)
}

func checkClose(t *testing.T, got, want, start []float32) {
	t.Helper()
	if miss := distance(got, want) / distance(start, want); !(miss < 1e-4) {
		t.Errorf("the weights differ from our own FedAvg's by %.2g of the way that those moved", miss)
	} else {
		t.Logf("the weights differ by %.2g of the way moved", miss)
	}
}

func node(site *learn.Site) *Node {
	return &Node{Site: site, NoNoise: site.Ledger() == nil, Rounds: 2, Changed: func(uplink.State) {}, Audit: func(string) {}}
}

func request(kind string, run *learn.Run) *flower.Request {
	return &flower.Request{
		Type: kind, Weights: run.Weights(),
		Bytes: map[string][]byte{"boldbox-task": must(run.Template())}, Numbers: map[string]float64{"server-round": 1, "boldbox-nodes": 3},
	}
}

func noisy(t *testing.T) *Node {
	t.Helper()
	ledger := &privacy.Ledger{Budget: privacy.Budget{Epsilon: 1, Delta: privacy.DefaultDelta}, Path: filepath.Join(t.TempDir(), "ledger")}
	return node(sites(learn.Policy{Ledger: ledger})[2])
}

func TestResumedWeightsAreThePacks(t *testing.T) {
	for _, model := range []string{"compact", "qcnn", "qcnn-pruned", "rowcnn"} {
		pack := startingPack(t, model)
		run := resume(pack)
		net := must(nn.FromState(*must(trainer.FindModel(model)).Network, run.Input, run.State))
		members := everyone.Members[150:170]
		examples := trainer.Examples(must(trainer.Embed(t.Context(), pack.Recipe, members)), members)
		got, want := trainer.Int8Margins(must(net.Export()), examples), trainer.Int8Margins(pack.Network, examples)
		if c := pack.Calibration; model == "compact" && c.Slope > 0 {
			floats.Scale(c.Slope, want)
			floats.AddConst(c.Intercept, want)
		}
		if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss < 0.02) {
			t.Errorf("%s: the margins are off by %.2g of their size", model, miss)
		}
	}
}

func TestDeepRepliesAverageToOurRound(t *testing.T) {
	pack := startingPack(t, "qcnn")
	run := must(learn.Resume(pack, learn.Plan{Seed: 1, Rounds: 2, Proximal: 5}))
	start, asked := run.Weights(), request("train", resume(pack))
	asked.Numbers["proximal-mu"] = 5
	mean, total := make([]float32, len(start)), float32(0)
	for _, site := range sites(learn.Policy{}) {
		reply := must(node(site).answer(t.Context(), asked))
		examples := float32(reply.Counts["num-examples"])
		total += examples
		for i, weight := range reply.Weights {
			mean[i] += (weight - mean[i]) * examples / total
		}
	}
	for range 2 {
		run.Roll = nil // a plain reply has all of the noise, not a share
		if err := run.Step(t.Context(), sites(learn.Policy{})); err != nil {
			t.Fatal(err)
		}
	}
	checkClose(t, mean, run.Weights(), start)
}

func TestNoiseHidesEveryFigureAndRunsOut(t *testing.T) {
	run := resume(startingPack(t, "compact"))
	exact := node(sites(learn.Policy{})[2])
	for _, kind := range []string{"train", "evaluate"} {
		plain, counts := must(exact.answer(t.Context(), request(kind, run))), map[int]bool{}
		for range 8 {
			reply := must(noisy(t).answer(t.Context(), request(kind, run)))
			counts[reply.Counts["num-examples"]] = true
			if !slices.Equal(slices.Sorted(maps.Keys(reply.Counts)), slices.Sorted(maps.Keys(plain.Counts))) || len(reply.Lists["margins"]) != len(plain.Lists["margins"]) {
				t.Fatalf("%s: the metrics differ with noise", kind)
			}
			if slices.ContainsFunc(reply.Lists["margins"], func(count float64) bool { return count != 0 && count == math.Round(count) }) {
				t.Error("a count of margins is exact")
			}
			if kind == "train" && distance(reply.Weights, plain.Weights) < distance(run.Weights(), plain.Weights) {
				t.Error("the noise is smaller than the update")
			}
		}
		if kind == "train" && len(counts) == 1 {
			t.Error("num-examples is always the same")
		}
	}
	n := noisy(t)
	for _, kind := range []string{"train", "train", "evaluate"} {
		if err := n.checkBudget(); err != nil {
			t.Fatal(err)
		}
		must(n.answer(t.Context(), request(kind, run)))
	}
	if err := node(n.Site).Run(t.Context()); !errors.Is(err, privacy.ErrSpent) {
		t.Errorf("a restarted node with no budget left: %v", err)
	}
	if _, err := n.answer(t.Context(), request("train", run)); !errors.Is(err, privacy.ErrSpent) {
		t.Errorf("one reply too many: %v", err)
	}
}

func TestRefusalsSpendNothing(t *testing.T) {
	run, deep := resume(startingPack(t, "compact")), resume(startingPack(t, "qcnn"))
	for cause, spoil := range map[string]func(*flower.Request){
		"wrong shape":     func(r *flower.Request) { r.Weights = r.Weights[:3] },
		"NaN":             func(r *flower.Request) { r.Weights[1] = float32(math.NaN()) },
		"malformed":       func(r *flower.Request) { r.Bytes["boldbox-task"] = []byte{0xa0, 1} },
		"no boldbox-task": func(r *flower.Request) { clear(r.Bytes) },
		`not "query"`:     func(r *flower.Request) { r.Type = "query" },
		"compact network": func(r *flower.Request) { *r = *request(r.Type, deep) },
	} {
		for _, kind := range []string{"train", "evaluate"} {
			n, asked := noisy(t), request(kind, run)
			spoil(asked)
			if _, err := n.answer(t.Context(), asked); err == nil || !strings.Contains(err.Error(), cause) || must(n.Site.Ledger().Spent()) != 0 {
				t.Errorf("%s, %s: %v", kind, cause, err)
			}
		}
	}
	if _, err := (&Node{Site: sites(learn.Policy{})[0]}).answer(t.Context(), request("train", run)); err == nil || !strings.Contains(err.Error(), "only masked") {
		t.Errorf("a node with no ledger and no leave to go without: %v", err)
	}
}

func TestFinishRefusesAnotherPacksResult(t *testing.T) {
	run := resume(startingPack(t, "qcnn"))
	_, err := resume(startingPack(t, "compact")).Finish(learn.Outcome{Template: must(run.Template()), Weights: run.Weights()})
	if err == nil || !strings.Contains(err.Error(), "another pack") {
		t.Error(err)
	}
}
