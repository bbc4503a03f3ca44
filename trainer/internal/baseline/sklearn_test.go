package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

type theirMargins struct {
	HeldOut [][]float64
	Unseen  []float64
}

// askScikitLearn cross-validates the settings on the task's folds, and scores unseen rows with the best.
func askScikitLearn(t *testing.T, model string, task, unseen Task, settings []Setting, best Setting) (theirs theirMargins) {
	t.Helper()
	names := []string{}
	for _, setting := range settings {
		names = append(names, setting.Name)
	}
	job, err := json.Marshal(map[string]any{
		"Model": model, "Settings": names, "Best": best.Name,
		"Features": task.Features.Data, "Case": task.Case, "Folds": task.Folds, "Unseen": unseen.Features.Data,
	})
	if err != nil {
		t.Fatal(err)
	}
	python := exec.CommandContext(t.Context(), need.Python(t, "sklearn"), "testdata/sklearn_margins.py")
	python.Stdin, python.Stderr, python.Env = bytes.NewReader(job), t.Output(), append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	output, err := python.Output()
	if err := errors.Join(err, json.Unmarshal(output, &theirs)); err != nil {
		t.Fatal(err)
	}
	return theirs
}

func TestEverySettingAgreesWithScikitLearn(t *testing.T) {
	for _, c := range []struct {
		name, model string
		columns     int
		limit       float64
	}{
		{"ridge", "ridge", 400, 1e-3},
		{"ridge on few features", "ridge", 30, 1e-3},
		{"svm", "svm", 400, 1e-2},
		{"knn", "knn", 400, 1e-12},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			task, unseen := clouds(120, c.columns, 1), clouds(40, c.columns, 2)
			tuned := mustTune(t, c.model, task)
			theirs := askScikitLearn(t, c.model, task, unseen, tuned.Grid, tuned.Grid[tuned.Best])
			compare := func(name string, ours, theirs []float64) {
				gap := floats.Distance(ours, theirs, math.Inf(1))
				if t.Logf("%s: worst difference %.2g", name, gap); !(gap <= c.limit) {
					t.Fail()
				}
			}
			for i, setting := range tuned.Grid {
				compare(setting.Name, setting.HeldOut, theirs.HeldOut[i])
			}
			compare("unseen rows", tuned.Margins(unseen.Features), theirs.Unseen)
		})
	}
}

func TestForestAgreesWithScikitLearnWithinItsNoise(t *testing.T) {
	t.Parallel()
	task, unseen := clouds(150, 200, 1), clouds(600, 200, 2)
	p := newPlot(task)
	margins := func(seed uint64) []float64 {
		p.seed = seed
		trees, err := p.extend(t.Context(), nil, 180, 120)
		if err != nil {
			t.Fatal(err)
		}
		return forest{p.scales, trees}.Margins(unseen.Features)
	}
	ours := margins(1)
	theirs := askScikitLearn(t, "forest", task, unseen, nil, Setting{Name: "120 features, 180 trees"}).Unseen
	noise, gap := floats.Distance(ours, margins(2), 2), floats.Distance(ours, theirs, 2)
	t.Logf("the gap is %.2f times that between two seeds; correlation %.3f; AUC %.3f against %.3f",
		gap/noise, stat.Correlation(ours, theirs, nil), unseen.auc(ours), unseen.auc(theirs))
	if !(gap < 1.3*noise) || math.Abs(unseen.auc(ours)-unseen.auc(theirs)) > 0.03 {
		t.Fail()
	}
}
