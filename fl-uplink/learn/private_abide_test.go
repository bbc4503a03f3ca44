package learn_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/labels"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

var (
	abideDraws = flag.Int("draws", 0, "measure differential privacy on ABIDE, with this many draws of the noise")
	abideScans = flag.String("scans", "filt_noglobal/rois_cc200", "the scans for -draws")
)

func outcomes(pack *modelpack.Pack, examples []nn.Example) (all []metrics.Outcome) {
	for i, margin := range trainer.Int8Margins(pack.Network, examples) {
		all = append(all, metrics.Outcome{Probability: pack.Calibration.Probability(margin), Case: examples[i].Target == 1})
	}
	return all
}

// NYU is public, and the other sites federate on the fixed folds.
func TestPrivacyOnABIDE(t *testing.T) {
	if *abideDraws == 0 {
		t.Skip("it needs -draws")
	}
	c := must(cohort.Load(t.Context(), need.ABIDE(t, "Outputs", "cpac", *abideScans),
		cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv"), KeepPoor: true}))
	bySite := map[string][]cohort.Member{}
	for _, m := range c.Members {
		site, _, _ := strings.Cut(m.Site, "_")
		bySite[site] = append(bySite[site], m)
	}
	public := trainPublic(t, c.With(bySite["NYU"]))
	delete(bySite, "NYU")
	var others []cohort.Member
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		others = append(others, bySite[site]...)
	}
	examples, folds := trainer.Examples(must(trainer.Embed(t.Context(), public.Recipe, others)), others), must(labels.ReadFolds(need.ABIDE(t, "folds.csv")))
	tested := map[int][]int{}
	for i, m := range others {
		fold, _ := folds.Of(m.ID)
		tested[fold] = append(tested[fold], i)
	}
	features := map[string][]float32{}
	for i, m := range others {
		features[m.File] = examples[i].Features
	}
	publicAUC := metrics.AUC(outcomes(public, examples))
	t.Logf("%d sites and %d scans; the public pack has AUC %.3f", len(bySite), len(others), publicAUC)

	type draw struct {
		outcomes []metrics.Outcome
		records  []modelpack.Record
	}
	targets := map[float64]float64{8: 0.75, 4: 0.73, 2: publicAUC - 0.01, 1: publicAUC - 0.01}
	draws := map[float64][]draw{}
	start := must(learn.NewRun(learn.Plan{Public: public, Privacy: &privacy.Budget{Epsilon: 1, Delta: 1e-5}}))
	for fold, indexes := range tested {
		var federation inTheClear
		for _, members := range bySite {
			members = slices.DeleteFunc(slices.Clone(members), func(m cohort.Member) bool { own, _ := folds.Of(m.ID); return own == fold })
			site := learn.NewSite(c.With(members), learn.Policy{})
			site.SetFeatures(public.Recipe, func(m cohort.Member) []float32 { return features[m.File] })
			federation = append(federation, site)
		}
		for epsilon := range targets {
			if draws[epsilon] == nil {
				draws[epsilon] = make([]draw, *abideDraws)
			}
			for i := range draws[epsilon] {
				pack, d := redraw(t, start, epsilon, uint64(100*fold+i), federation), &draws[epsilon][i]
				d.outcomes, d.records = append(d.outcomes, outcomes(pack, split.Pick(examples, indexes))...), append(d.records, pack.Record)
			}
		}
	}
	for _, epsilon := range slices.Sorted(maps.Keys(targets)) {
		var mean, claimed, width, held, proven, accuracy, miscalibration float64
		var each []string
		for _, d := range draws[epsilon] {
			summary, share := metrics.Summarise(d.outcomes), 1/float64(*abideDraws)
			auc := summary.AUC.Value
			mean, each = mean+share*auc, append(each, fmt.Sprintf("%.3f", auc))
			accuracy, miscalibration = accuracy+share*summary.BalancedAccuracy.Value, miscalibration+share*summary.CalibrationError
			share /= float64(len(d.records))
			for _, r := range d.records {
				claimed, width = claimed+share*r.AUC, width+share*(r.AUCInterval[1]-r.AUCInterval[0])
				held, proven = held+share*count(holds(r, auc)), proven+share*count(r.BeatsChance())
			}
		}
		t.Logf("ε = %g: AUC %.3f %v, accuracy %.3f, calibration error %.3f; cards claim %.3f with width %.2f, %.0f%% hold it and %.0f%% beat chance",
			epsilon, mean, each, accuracy, miscalibration, claimed, width, 100*held, 100*proven)
		if math.Round(1000*mean) < 1000*targets[epsilon] || held < 0.85 {
			t.Errorf("ε = %g misses AUC %.3f, or its intervals are too narrow", epsilon, targets[epsilon])
		}
	}
}
