package trainer_test

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

func study(t *testing.T, config simulate.Config, keep func(i int, m *cohort.Member) bool) *cohort.Cohort {
	t.Helper()
	config.Regions, config.Seed = 30, 3
	c, err := simulate.New(config).Cohort(connectome.Tangent)
	if err != nil {
		t.Fatal(err)
	}
	var kept []cohort.Member
	for i, member := range c.Members {
		if keep(i, &member) {
			kept = append(kept, member)
		}
	}
	return c.With(kept)
}

func everyone(int, *cohort.Member) bool { return true }

func signedPack(t *testing.T, c *cohort.Cohort, o trainer.Options) *modelpack.Pack {
	t.Helper()
	if o.Model.Name == "" {
		o.Model = trainer.Models()[0]
	}
	pack, _, err := trainer.Train(t.Context(), c, o)
	if err == nil {
		_, err = pack.Encode(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return pack
}

func TestTheRecordLeavesWholeSitesOutFromThreeSites(t *testing.T) {
	for sites, want := range map[int]string{2: "5-fold cross-validation", 3: "3 folds that leave whole sites out", 7: "5 folds that leave whole sites out"} {
		c := study(t, simulate.Config{Subjects: 84, Sites: sites, Effect: 3}, everyone)
		if got := signedPack(t, c, trainer.Options{}).Record.Method; got != want {
			t.Errorf("%d sites: tested by %q", sites, got)
		}
		plan, _ := split.ForNewSite(c.Members, 5, trainer.MinGroupSize, 1)
		for _, fold := range plan.Folds {
			site := c.Members[fold.Test[0]].Site
			if shared := slices.ContainsFunc(fold.Train, func(i int) bool { return c.Members[i].Site == site }); shared == plan.BySite {
				t.Errorf("%d sites: fold %s trains on its own site: %v", sites, fold.Name, shared)
			}
		}
	}
}

// bySite gives that share of the first site's people one label, and of the others' the other. The scans have no part in it.
func bySite(share float64) func(int, *cohort.Member) bool {
	random, first := rand.New(rand.NewPCG(5, 5)), ""
	return func(_ int, m *cohort.Member) bool {
		first = cmp.Or(first, m.Site)
		m.Case = (m.Site == first) == (random.Float64() < share)
		return true
	}
}

func TestASiteEffectNeverPassesForAResult(t *testing.T) {
	for _, c := range []struct {
		model   string
		sites   int
		share   float64
		stopped bool
	}{{"compact", 2, 1, true}, {"compact", 4, 1, true}, {"compact", 2, 0.9, true}, {"compact", 2, 0.7, false}, {"qcnn", 2, 0.9, true}} {
		model, _ := trainer.FindModel(c.model)
		scans := study(t, simulate.Config{Subjects: 200, Sites: c.sites}, bySite(c.share))
		if _, _, err := trainer.Train(t.Context(), scans, trainer.Options{Model: model, Epochs: 3}); errors.Is(err, trainer.ErrConfounded) != c.stopped {
			t.Errorf("%+v: got %v", c, err)
		}
		pack := signedPack(t, scans, trainer.Options{Model: model, Epochs: 3, Force: true})
		if pack.Record.BeatsChance() || pack.Calibration.Call(0.99) != modelpack.Inconclusive {
			t.Errorf("%+v: the pack claims %+v", c, pack.Record)
		}
	}
}

func TestARareGroupIsCalledAsOftenAsACommonOne(t *testing.T) {
	c := study(t, simulate.Config{Subjects: 560, Effect: 2}, func(i int, m *cohort.Member) bool { return !m.Case || i%14 == 0 })
	if r := signedPack(t, c, trainer.Options{}).Record; math.Abs(r.Sensitivity-r.Specificity) > 0.2 || r.Calls.Case.Cases == 0 {
		t.Errorf("got %+v", r)
	}
}
