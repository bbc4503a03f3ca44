package compare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/browser"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

func TestNoFailureNamesASubjectOrAFile(t *testing.T) {
	const secret = "patient4711"
	named := func(o *Options, change func(m *cohort.Member)) {
		load := o.Load
		o.Load = func(ctx context.Context, dir string, options cohort.Options) (*cohort.Cohort, error) {
			c, err := load(ctx, dir, options)
			for i := range c.Members {
				c.Members[i].ID, c.Members[i].File = fmt.Sprint(secret, i), secret+".1D"
				change(&c.Members[i])
			}
			return c, err
		}
	}
	for name, plant := range map[string]func(o *Options){
		"a missing table": func(o *Options) { o.Inputs = []string{secret + ".csv"} },
		"a damaged scan": func(o *Options) {
			dir := t.TempDir()
			o.Sets[0].Dir = dir
			_ = os.WriteFile(filepath.Join(dir, secret+".1D"), []byte("1 x\n"), 0o644)
		},
		"one person's folder": func(o *Options) {
			tree := t.TempDir()
			_ = os.MkdirAll(filepath.Join(tree, secret, secret, "rois_"+secret), 0o755)
			o.Sets = must(Find(tree, Choice{}))
		},
		"no site": func(o *Options) {
			named(o, func(m *cohort.Member) { m.Site = "" })
			o.Plan = func(members []cohort.Member, _ uint64) (split.Plan, error) { return split.BySite(members) }
		},
		"no fold": func(o *Options) {
			named(o, func(*cohort.Member) {})
			o.Plan = func(members []cohort.Member, _ uint64) (split.Plan, error) {
				return split.Fixed(members, func(string) (int, bool) { return 0, false })
			}
		},
		"too few in a fold": func(o *Options) {
			o.Plan = func([]cohort.Member, uint64) (split.Plan, error) {
				return split.Plan{Folds: []split.Fold{{Name: secret, Train: []int{0, 1}, Test: []int{2}}}}, nil
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := twoSets(t, "ridge")
			o.Sets = o.Sets[:1]
			plant(&o)
			if err := finish(t, o).Failure(); err == nil || !strings.Contains(err.Error(), secret) {
				t.Fatalf("the terminal is told %v", err)
			}
			if !strings.Contains(written(o, CSVFile), ",failed,") {
				t.Error("the failure is not in the table")
			}
			_ = fs.WalkDir(os.DirFS(o.Dir), ".", func(path string, entry fs.DirEntry, _ error) error {
				if !entry.IsDir() && (strings.Contains(written(o, path), secret) || strings.Contains(written(o, path), o.Sets[0].Dir)) {
					t.Errorf("%s names a subject or a path", path)
				}
				return nil
			})
		})
	}
}

func TestALaterRunLosesNothing(t *testing.T) {
	o, _ := twoSets(t, "ridge", "knn")
	finish(t, o)
	whole := written(o, CSVFile)

	narrow := o
	narrow.Sets, narrow.Models = o.Sets[1:], o.Models[:1]
	var asked strings.Builder
	if c := finish(t, narrow); c.WriteCSV(&asked) != nil || c.Kept != "" || written(o, CSVFile) != whole || strings.Count(asked.String(), ",ok,") != 1 {
		t.Errorf("a narrower run printed\n%s\nand left\n%s", &asked, written(o, CSVFile))
	}
	narrow.Models = []trainer.Model{must(trainer.FindModel("svm"))}
	if finish(t, narrow); strings.Count(written(o, CSVFile), ",ok,") != 5 {
		t.Errorf("another model left\n%s", written(o, CSVFile))
	}

	for i, change := range []func() error{
		func() error { narrow.Seed++; return nil },
		func() error { return study.WriteScan(filepath.Join(o.Sets[1].Dir, study.Subject(0).File), 99) },
		func() error { return os.Remove(filepath.Join(o.Dir, storeDir, shownFile)) }, // as an older version leaves the folder
	} {
		table, page := written(o, CSVFile), written(o, HTMLFile)
		if err := change(); err != nil {
			t.Fatal(err)
		}
		c, kept := finish(t, narrow), filepath.Join(earlierDir, fmt.Sprint(i+1))
		if c.Kept != filepath.Join(o.Dir, kept) || written(o, filepath.Join(kept, CSVFile)) != table || written(o, filepath.Join(kept, HTMLFile)) != page {
			t.Errorf("change %d kept %q", i, c.Kept)
		}
		if strings.Count(written(o, CSVFile), ",ok,") != 1 {
			t.Errorf("change %d mixed unlike results:\n%s", i, written(o, CSVFile))
		}
	}
}

func TestRunsThatShareAFolderKeepEachOthersRows(t *testing.T) {
	first, _ := twoSets(t, "ridge")
	second := first
	first.Sets, second.Sets = first.Sets[:1], first.Sets[1:]
	a, b := must(Open(t.Context(), first)), must(Open(t.Context(), second))
	if err := errors.Join(a.Run(t.Context(), a.Pending()[0], nil), b.Run(t.Context(), b.Pending()[0], nil)); err != nil || strings.Count(written(first, CSVFile), ",ok,") != 2 {
		t.Errorf("%v, and the table is\n%s", err, written(first, CSVFile))
	}
}

func TestTheBestIsMarkedWithItsDoubt(t *testing.T) {
	for _, c := range []struct {
		accuracies []float64 // of ridge, svm and knn, each ± 0.04
		marks      []standing
		want       string
	}{
		{[]float64{0.6, 0.7, 0.5}, []standing{"", separated, ""}, "70.0%, by svm. Its interval lies above"},
		{[]float64{0.7, 0.65, 0.5}, []standing{notSeparated, "", ""}, "do not separate it from svm, so"},
		{[]float64{0.7, 0.7}, []standing{notSeparated, notSeparated}, "by ridge and svm. They tie"},
		{[]float64{0.52, 0.4}, []standing{separated, ""}, "not shown to beat chance"},
		{[]float64{0.7}, []standing{""}, ""},
	} {
		var rows []row
		for i, accuracy := range c.accuracies {
			var f Figures
			f.BalancedAccuracy = metrics.Estimate{Value: accuracy, Low: accuracy - 0.04, High: accuracy + 0.04}
			f.AUC = f.BalancedAccuracy
			rows = append(rows, row{Model: []string{"ridge", "svm", "knn"}[i], Result: &Result{Figures: map[trainer.Precision]Figures{"": f}}})
		}
		markBest(rows)
		if got := verdict(rows); !strings.Contains(got, c.want) || (got == "") != (c.want == "") || !slices.EqualFunc(rows, c.marks, func(r row, s standing) bool { return r.best == s }) {
			t.Errorf("%v gave %q", c.accuracies, got)
		}
	}
}

func TestThePageIsWholeAndFitsAPhone(t *testing.T) {
	o, _ := twoSets(t, "compact", "ridge", "knn")
	finish(t, o)
	for _, want := range []string{"<mark>highest</mark>", `"Weakest site"><mark>`, `"Strongest regions">([^<,]+\d\)?, ){4}`, "has no strongest regions", "The knn model", "<li>Platt J"} {
		if !regexp.MustCompile(want).MatchString(written(o, HTMLFile)) {
			t.Errorf("no %q in the page", want)
		}
	}
	browser.WantFitsPhone(t, browser.Open(t, "file://"+filepath.Join(o.Dir, HTMLFile)))
}
