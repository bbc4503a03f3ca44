package report_test

import (
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/hwtest/browser"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

const markup = "<script>"

// evaluated is a whole report, with markup wherever users' text can be.
func evaluated(t *testing.T) report.Report {
	t.Helper()
	c, err := simulate.New(simulate.Config{Subjects: 60, Sites: 3, Regions: 12, TimePoints: 80, Effect: 3, Seed: 1}).Cohort(connectome.Tangent)
	if err != nil {
		t.Fatal(err)
	}
	c.Members[0].Site, c.Atlas.Name = markup, c.Atlas.Name+markup
	for i := range c.Atlas.Regions {
		c.Atlas.Regions[i].Name += markup
	}
	plan, err := split.Stratified(c.Members, 3, 1)
	if err != nil {
		t.Fatal(err)
	}
	e, err := trainer.Evaluate(t.Context(), c, plan, trainer.Options{Model: trainer.Models()[0]})
	if err != nil {
		t.Fatal(err)
	}
	e.Folds[0].Curve = []trainer.Epoch{
		{Training: nn.Score{Loss: 0.7, Accuracy: 0.5}, Validation: nn.Score{Loss: 0.7, Accuracy: 0.5}},
		{Training: nn.Score{Loss: 0.5, Accuracy: 0.8}, Validation: nn.Score{Loss: math.Inf(1), Accuracy: 0.6}},
	}
	return report.Report{Model: "compact", Cohort: c, Evaluation: e, Confounds: trainer.Confounds(c, plan)}
}

// bare has only predictions, for subjects of whom nothing else is known.
func bare(cases, controls []float64) report.Report {
	r := report.Report{
		Model: "ridge", Evaluation: &trainer.Evaluation{Method: "a hold-out"},
		Cohort: &cohort.Cohort{Atlas: connectome.NumberedAtlas("plain", 3, nil), Method: connectome.Pearson},
	}
	for i, p := range slices.Concat(cases, controls) {
		s := cohort.Subject{Case: i < len(cases), Age: math.NaN(), Motion: math.NaN()}
		r.Cohort.Members = append(r.Cohort.Members, cohort.Member{Subject: s})
		r.Evaluation.Predictions = append(r.Evaluation.Predictions, trainer.Prediction{Subject: s, Probability: p, Call: modelpack.Inconclusive})
	}
	return r
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(b.String(), "")
}

func wantAll(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in:\n%.4000s", pattern, text)
		}
	}
}

func TestReportNamesItsOwnTarget(t *testing.T) {
	r := evaluated(t)
	r.Cohort.Target = "ADHD" + markup
	page := written(t, r.WriteHTML)
	for _, text := range []string{written(t, r.WriteText), page} {
		if !strings.Contains(text, "closer to ADHD") || strings.Contains(strings.ToLower(text), "autis") {
			t.Errorf("the wrong target in:\n%.4000s", text)
		}
	}
	if strings.Contains(page, markup) {
		t.Error("the target's name became markup")
	}
}

func TestFiguresStandInTheirOwnRows(t *testing.T) {
	r := bare([]float64{0.9, 0.8, 0.7, 0.2}, []float64{0.6, 0.6, 0.3, 0.1, 0.1})
	wantAll(t, written(t, r.WriteText),
		`Accuracy, % +66\.7 +\(35\.4–87\.9\)`, `Sensitivity \(recall\), % +75\.0`, `Specificity, % +60\.0`, `Precision \(PPV\), % +60\.0`,
		`Negative predictive value, % +75\.0`, `False positive rate, % +40\.0`, `False negative rate, % +25\.0`, `AUC +0\.850`,
		`Matthews correlation +0\.350`, `Macro recall, % +67\.5`, `Weighted recall, % +66\.7`, `False positives +2\n`, `inconclusive +9 +4 +5 +–`)
}

func TestSubgroupsAreInOrder(t *testing.T) {
	r := bare([]float64{0.9, 0.2}, []float64{0.1, 0.1})
	for i := range r.Evaluation.Predictions {
		p := &r.Evaluation.Predictions[i]
		p.Age, p.Fold = []float64{12, 11.9, math.NaN(), 30}[i], []string{"10", "9"}[i%2]
	}
	wantAll(t, written(t, r.WriteText),
		`\n  9 +2 +1 +50\.0.*\n  10 +2 +1 +100\.0.*\n  Mean \(SD\) +75\.0 +\(35\.4\)`,
		`under 12 +1 +1 +– +0\.0.*\n  12 to 17 +1 +1 +– +100\.0.*\n  30 and over .*\n  not recorded `)
}

func TestUndefinedFiguresAreDashes(t *testing.T) {
	for _, r := range []report.Report{evaluated(t), bare([]float64{1}, nil), bare([]float64{0}, []float64{0})} {
		for _, page := range []string{written(t, r.WriteText), written(t, r.WriteHTML)} {
			if found := regexp.MustCompile(`.{0,60}(NaN|Inf\b|%!|Zgotmpl)`).FindString(page); found != "" {
				t.Errorf("found %q", found)
			}
			wantAll(t, page, `( |>)–(\n|<)`, wording.Disclaimer)
			if marked := strings.Contains(page, wording.Simulated); marked != r.Cohort.Simulated {
				t.Errorf("marked as simulated: %v", marked)
			}
		}
	}
}

func TestAnAtlasWithoutAVolumeGivesOnlyTheTable(t *testing.T) {
	r := bare([]float64{0.9}, []float64{0.1})
	r.Evaluation.Saliency = []float32{1, 4, 1}
	page := written(t, r.WriteHTML)
	wantAll(t, page, `1\. Region 2</th><td[^>]*>2</td><td[^>]*>2\.00<`)
	if strings.Contains(page, "MNI") || strings.Contains(page, "<img") {
		t.Error("there are coordinates or views")
	}
}

func TestWhatWasLeftOutIsCountedButNotNamed(t *testing.T) {
	r := bare([]float64{0.9}, []float64{0.1})
	r.Cohort.Notes = []cohort.Note{
		{Text: "refused secret1.1D", Cause: "too poor", Count: 1}, {Text: "refused secret2.1D", Cause: "too poor", Count: 1},
		{Text: "secret3, secret4, secret5", Cause: "without a diagnosis", Count: 3},
	}
	page := written(t, r.WriteHTML)
	wantAll(t, page, `too poor \(2\)`, `without a diagnosis \(3\)<`)
	if strings.Contains(page, "secret") {
		t.Error("a subject is named")
	}
}

func TestPredictionsKeepTextAsText(t *testing.T) {
	got := written(t, func(w io.Writer) error {
		return report.WritePredictions(w, []trainer.Prediction{
			{Subject: cohort.Subject{ID: "007", Site: "=1+1", Case: true}, Fold: "1", Probability: 0.50000001},
			{Subject: cohort.Subject{ID: "a,b"}, Fold: "@x", Probability: 1e-9},
		})
	})
	if want := "subject,site,fold,label,probability\n007,'=1+1,1,1,0.50000001\n\"a,b\",,'@x,0,0.000000001\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestInChromium(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	var html strings.Builder
	if err := cmp.Or(evaluated(t).WriteHTML(&html), os.WriteFile(path, []byte(html.String()), 0o644)); err != nil {
		t.Fatal(err)
	}
	page := browser.Open(t, "file://"+path)

	drawn := browser.Evaluate[[]string](t, page, `[...document.querySelectorAll("figure")].filter(figure => {
		const parts = [...figure.querySelectorAll("svg, img")].filter(part => !part.closest(".phone"))
		return parts.length > 0 && parts.every(p => p.clientWidth > 100 && p.clientHeight > 5 &&
			(p.tagName == "IMG" ? p.naturalWidth > 0 : p.getBBox().height > 50 && p.querySelectorAll("path").length > 3))
	}).map(figure => figure.querySelector("figcaption b").textContent)`)
	want := []string{
		"ROC curve.", "Confusion matrix.", "Calibration.", "Probabilities by true group.", "Loss.", "Accuracy.",
		"Accuracy by site.", "Group connectomes.", "The most salient regions.",
	}
	if !slices.Equal(drawn, want) {
		t.Errorf("drew %q", drawn)
	}
	if requests := page.Requests(); !slices.Equal(requests, []string{"file://" + path}) {
		t.Errorf("asked for %q", requests)
	}
	if n := browser.Evaluate[int](t, page, `document.querySelectorAll("script").length`); n != 0 {
		t.Errorf("the page has %d scripts", n)
	}
	for _, place := range []string{"h1", "tbody th", "svg text"} {
		if !browser.Evaluate[bool](t, page, `[...document.querySelectorAll("`+place+`")].some(e => e.textContent.includes("`+markup+`"))`) {
			t.Errorf("no %s reads %s", place, markup)
		}
	}
	browser.WantFitsPhone(t, page)
}
