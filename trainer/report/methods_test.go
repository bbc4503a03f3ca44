package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/report"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

func TestMethodsTellWhatWasRunAndListJustWhatTheyCite(t *testing.T) {
	study := simulate.New(simulate.Config{Subjects: 30, Sites: 2, Regions: 8, TimePoints: 60, Seed: 1})
	for i, model := range trainer.Models() {
		c, err := study.Cohort(model.Features)
		if err != nil {
			t.Fatal(err)
		}
		c.Preparation = connectome.Preparation{Pipeline: []string{"cpac", "fmriprep"}[i%2], Strategy: "filt_global"}
		c.Atlas.Name = []string{"aal", "cc200"}[i%2]
		plan, _ := split.Stratified(c.Members, 2, 7)
		e, err := trainer.Evaluate(t.Context(), c, plan, trainer.Options{Model: model, Epochs: 1})
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			e.Permutation = &trainer.PermutationTest{AUC: 0.7, Shuffled: []float64{0.4, 0.7, 0.5}}
		}
		page := string(report.MethodsHTML(report.Report{Model: model.Name, Seed: 7, Cohort: c, Evaluation: e}.Methods()))
		text, sources, _ := strings.Cut(page, "<ul")
		wantAll(t, text, "30 scans of 30 SIMULATED participants", "from 2 sites", "filt_global", "8 regions of the "+c.Atlas.Name, "The "+model.Name+" model, on "+string(model.Features),
			"2-fold cross-validation", "Platt scaling", "Wilson intervals", "seed 7", `boldbox \(version devel`)
		for phrase, want := range map[string]bool{"gave p = 0.5 ": i == 0, "epochs: 1": model.Network != nil, "Varoquaux": model.Features != connectome.Pearson} {
			if strings.Contains(text, phrase) != want {
				t.Errorf("%s: has %q is not %v in\n%s", model.Name, phrase, want, text)
			}
		}
		cited := map[string]bool{}
		for _, citation := range regexp.MustCompile(`\(([A-Z][\w-]+)[^(),]*, (\d{4})\)`).FindAllStringSubmatch(text, -1) {
			cited[citation[0]] = true
			wantAll(t, sources, "<li>"+citation[1]+` .*\(`+citation[2]+`\)`)
		}
		if listed := strings.Count(sources, "<li>"); listed != len(cited) {
			t.Errorf("%s lists %d sources, and cites %v", model.Name, listed, cited)
		}
	}
}

func TestTheWeakestSiteIsMarkedAndItsDoubtIsSaid(t *testing.T) {
	for people, want := range map[int]string{2: "the gap may be chance", 40: "lies below the 50.0%"} {
		right, wrong := make([]float64, people), make([]float64, people)
		for i := range people {
			right[i], wrong[i] = float64(1-i%2), float64(i%2)
		}
		r := bare(append(right, 1), append(wrong, 0))
		for i := range r.Evaluation.Predictions {
			p := &r.Evaluation.Predictions[i]
			p.Site = []string{"east", "west"}[i%(people+1)%2]
		}
		// A site of one group has no balanced accuracy, however badly it does.
		r.Evaluation.Predictions[people].Site, r.Evaluation.Predictions[people].Probability = "cases only", 0
		wantAll(t, written(t, r.WriteText), `The weakest site is west, with a balanced accuracy of 0\.0%`, want)
		wantAll(t, written(t, r.WriteHTML), `>west <mark>weakest</mark>`)
	}
}
