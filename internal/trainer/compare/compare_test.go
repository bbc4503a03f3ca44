package compare

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var study = simulate.New(simulate.Config{Subjects: 40, Sites: 2, Regions: 12, TimePoints: 80, Effect: 3, Seed: 1})

// twoSets returns options over a tree of two sets, and the readings made so far.
func twoSets(t *testing.T, models ...string) (Options, *[]string) {
	tree, readings := t.TempDir(), new([]string)
	for _, pipeline := range []string{"ccs", "cpac"} {
		if err := study.Write(filepath.Join(tree, "Outputs", pipeline, "filt_global", "rois_"+study.Atlas().Name)); err != nil {
			t.Fatal(err)
		}
	}
	o := Options{Dir: t.TempDir(), Sets: must(Find(tree, Choice{})), Seed: 1}
	labels := filepath.Join(o.Sets[0].Dir, simulate.Table)
	o.Inputs = []string{labels}
	o.Load = func(ctx context.Context, dir string, options cohort.Options) (*cohort.Cohort, error) {
		*readings, options.Labels = append(*readings, dir), labels
		return cohort.Load(ctx, dir, options)
	}
	o.Plan = func(members []cohort.Member, seed uint64) (split.Plan, error) {
		return split.Stratified(members, 2, seed)
	}
	for _, name := range models {
		o.Models = append(o.Models, must(trainer.FindModel(name)))
	}
	return o, readings
}

func finish(t *testing.T, o Options) *Comparison {
	t.Helper()
	c := must(Open(t.Context(), o))
	for _, cell := range c.Pending() {
		if err := c.Run(t.Context(), cell, nil); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func written(o Options, name string) string {
	return string(must(os.ReadFile(filepath.Join(o.Dir, name))))
}

func TestRowsAreTheEvaluationsOwn(t *testing.T) {
	o, readings := twoSets(t, "compact", "ridge")
	finish(t, o)
	if len(*readings) != 2 {
		t.Errorf("two sets were read %d times", len(*readings))
	}
	records := must(csv.NewReader(strings.NewReader(written(o, CSVFile))).ReadAll())
	c := must(o.Load(t.Context(), o.Sets[0].Dir, cohort.Options{}))
	for i, precision := range []trainer.Precision{trainer.Float32, trainer.Float16, trainer.QAT, trainer.Int8} {
		e := must(trainer.Evaluate(t.Context(), c, must(o.Plan(c.Members, 1)), trainer.Options{Model: o.Models[0], Precision: precision, Seed: 1}))
		s := trainer.Summarise(e.Predictions)
		for column, want := range map[string]any{"precision": precision, "accuracy": s.Accuracy.Value, "auc": s.AUC.Value, "bytes": e.Variants[0].Bytes} {
			if got := records[1+i][slices.Index(records[0], column)]; got != fmt.Sprint(want) {
				t.Errorf("%s has the %s %s, not %v", precision, column, got, want)
			}
		}
	}
}

func TestResumesOnlyWhatIsUnchanged(t *testing.T) {
	o, _ := twoSets(t, "ridge")
	c := must(Open(t.Context(), o))
	ctx, interrupt := context.WithCancel(t.Context())
	first := c.Run(ctx, c.Pending()[0], nil)
	interrupt()
	if err := c.Run(ctx, c.Pending()[0], nil); first != nil || !errors.Is(err, context.Canceled) {
		t.Fatal(first, err)
	}
	before := written(o, CSVFile)
	expect := func(change string, o Options, pending int) {
		t.Helper()
		if got := len(must(Open(t.Context(), o)).Pending()); got != pending {
			t.Errorf("after %s, %d cells are pending, not %d", change, got, pending)
		}
	}
	expect("an interrupt", o, 1)
	if after := written(o, CSVFile); after != before || !strings.Contains(after, ",ok,") || !strings.Contains(after, ",pending,") {
		t.Errorf("the table was\n%s\nand is\n%s", before, after)
	}
	finish(t, o)
	expect("finishing", o, 0)
	seed, epochs, settings := o, o, o
	seed.Seed, epochs.Epochs, settings.Settings = 2, 2, "other folds"
	expect("another seed", seed, 2)
	expect("other epochs", epochs, 2)
	expect("other settings", settings, 2)

	if err := study.WriteScan(filepath.Join(o.Sets[1].Dir, study.Subject(0).File), 99); err != nil {
		t.Fatal(err)
	}
	expect("a new scan", o, 1)
	stale := must(Open(t.Context(), o))
	relabelled := strings.Replace(string(must(os.ReadFile(o.Inputs[0]))), "autism", "control", 1)
	if err := os.WriteFile(o.Inputs[0], []byte(relabelled), 0o644); err != nil {
		t.Fatal(err)
	}
	expect("a new diagnosis", o, 2)
	if err := stale.Run(t.Context(), stale.Pending()[0], nil); err != nil || stale.Failure() == nil {
		t.Errorf("a change during the run gave %v and %v", err, stale.Failure())
	}
}

func TestAFailureSparesTheRestAndIsTriedAgain(t *testing.T) {
	o, _ := twoSets(t, "ridge")
	load := o.Load
	o.Load = func(ctx context.Context, dir string, options cohort.Options) (*cohort.Cohort, error) {
		if dir == o.Sets[0].Dir {
			return nil, errors.New("no scans")
		}
		return load(ctx, dir, options)
	}
	if c := finish(t, o); c.Failure() == nil || c.Cells[1].Result == nil {
		t.Errorf("the cells are %+v and %+v", *c.Cells[0], *c.Cells[1])
	}
	if page := written(o, HTMLFile); !strings.Contains(page, noCohort.String()) || !strings.Contains(page, "SIMULATED") {
		t.Errorf("the failure is not shown:\n%s", page)
	}
	if pending := must(Open(t.Context(), o)).Pending(); len(pending) != 1 {
		t.Errorf("pending: %v", pending)
	}
}

func TestATableThatCannotBeReplacedStopsNoEvaluation(t *testing.T) {
	o, _ := twoSets(t, "ridge")
	c, table := must(Open(t.Context(), o)), filepath.Join(o.Dir, CSVFile)
	if err := errors.Join(os.Remove(table), os.Mkdir(table, 0o755)); err != nil {
		t.Fatal(err)
	}
	if err := c.Run(t.Context(), c.Pending()[0], nil); err != nil {
		t.Errorf("the first of two cells stopped the run: %v", err)
	}
	if err := c.Run(t.Context(), c.Pending()[0], nil); err == nil {
		t.Error("the last cell left the table stale in silence")
	}
	if err := os.Remove(table); err != nil {
		t.Fatal(err)
	}
	if pending := must(Open(t.Context(), o)).Pending(); len(pending) > 0 || strings.Count(written(o, CSVFile), ",ok,") != 2 {
		t.Errorf("%v are pending, and the table is\n%s", pending, written(o, CSVFile))
	}
}

func TestCheapModelsGoFirst(t *testing.T) {
	var order []string
	for _, cell := range schedule(layOut(Options{Sets: []Set{{Dir: "a"}, {Dir: "b"}}, Models: trainer.Models(), Precisions: []trainer.Precision{trainer.Int8}})) {
		order = append(order, cell.Set.Dir+":"+cell.Model.Name)
	}
	const want = "a:ridge a:compact b:ridge b:compact a:qcnn-pruned a:qcnn b:qcnn-pruned b:qcnn a:knn a:forest a:svm b:knn b:forest b:svm a:rowcnn b:rowcnn"
	if got := strings.Join(order, " "); got != want {
		t.Errorf("got %s", got)
	}
}
