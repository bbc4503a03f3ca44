package baseline

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/split"
)

var tuners = map[string]func(context.Context, Task) (*Tuned, error){"ridge": Ridge, "svm": SVM, "knn": KNN, "forest": Forest}

// newTask makes noise about a mean that is not zero, as correlations are.
// Each person has so many scans, all alike.
func newTask(people, scans, columns int, effect float64, seed uint64) Task {
	random := rand.New(rand.NewPCG(seed, 0))
	t := Task{Features: kernel.NewMatrix(people*scans, columns, nil), Folds: make([]split.Fold, 5), Seed: 1, Progress: func(float64) {}}
	for row := range t.Features.Rows {
		person := row / scans
		autism := person%7 < 3
		t.Case, t.People = append(t.Case, autism), append(t.People, strconv.Itoa(person))
		for j := range columns {
			value := 0.1 + 0.2*random.NormFloat64()
			if autism && j < 10 {
				value += 0.2 * effect
			}
			t.Features.Row(row)[j] = float32(value)
		}
		copy(t.Features.Row(row), t.Features.Row(person*scans))
		for k := range t.Folds {
			if fold := &t.Folds[k]; person%len(t.Folds) == k {
				fold.Test = append(fold.Test, row)
			} else {
				fold.Train = append(fold.Train, row)
			}
		}
	}
	return t
}

// clouds is a task whose two groups overlap.
func clouds(rows, columns int, seed uint64) Task { return newTask(rows, 1, columns, 0.8, seed) }

func (t Task) auc(margins []float64) float64 {
	grid := []Setting{{HeldOut: margins}}
	return grid[t.choose(grid)].AUC
}

func mustTune(t *testing.T, model string, task Task) *Tuned {
	t.Helper()
	tuned, err := tuners[model](t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return tuned
}

func forEachModel(t *testing.T, test func(t *testing.T, model string)) {
	for model := range tuners {
		t.Run(model, func(t *testing.T) { test(t, model) })
	}
}

func TestHeldOutMarginsForetellUnseenOnes(t *testing.T) {
	task, unseen := clouds(300, 40, 1), clouds(600, 40, 2)
	forEachModel(t, func(t *testing.T, model string) {
		tuned := mustTune(t, model, task)
		heldOut, margins := tuned.Grid[tuned.Best].HeldOut, tuned.Margins(unseen.Features)
		if inside, outside := task.auc(heldOut), unseen.auc(margins); outside < 0.88 || math.Abs(inside-outside) > 0.05 {
			t.Errorf("AUC is %.3f held out and %.3f unseen", inside, outside)
		}
		if ratio := stat.StdDev(heldOut, nil) / stat.StdDev(margins, nil); math.Abs(ratio-1) > 0.15 {
			t.Errorf("held-out margins are %.2f times as wide as unseen ones", ratio)
		}
		if slices.ContainsFunc(tuned.Grid, func(s Setting) bool { return s.AUC > tuned.Grid[tuned.Best].AUC }) {
			t.Error("the best setting was not chosen")
		}
	})
}

func TestAPersonsOtherScansGiveNothingAway(t *testing.T) {
	task := newTask(150, 3, 40, 0, 1)
	forEachModel(t, func(t *testing.T, model string) {
		tuned := mustTune(t, model, task)
		if auc := task.auc(tuned.Grid[tuned.Best].HeldOut); auc > 0.66 {
			t.Errorf("AUC is %.3f on noise", auc)
		}
	})
}

func TestTheSameTaskGivesTheSameBits(t *testing.T) {
	task, unseen := clouds(40, 130, 1), clouds(20, 130, 2)
	forEachModel(t, func(t *testing.T, model string) {
		first, second := mustTune(t, model, task), mustTune(t, model, task)
		if !slices.Equal(first.Margins(unseen.Features), second.Margins(unseen.Features)) ||
			!slices.EqualFunc(first.Grid, second.Grid, func(a, b Setting) bool { return slices.Equal(a.HeldOut, b.HeldOut) }) {
			t.Error("two runs differ")
		}
	})
}

func TestTinyAndConstantTasksGiveFiniteMargins(t *testing.T) {
	zero, constant := clouds(10, 3, 1), clouds(60, 500, 1)
	clear(zero.Features.Data)
	constant.Features.Data = slices.Repeat([]float32{0.7}, len(constant.Features.Data))
	forEachModel(t, func(t *testing.T, model string) {
		for name, task := range map[string]Task{"tiny": clouds(10, 1, 1), "zero": zero, "constant": constant} {
			tuned := mustTune(t, model, task)
			margins := append(tuned.Margins(clouds(5, task.Features.Cols, 2).Features), tuned.Grid[tuned.Best].HeldOut...)
			if sum := floats.Sum(margins); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("%s: got %v", name, margins)
			}
		}
	})
}

func TestWorkStopsWithItsContext(t *testing.T) {
	forEachModel(t, func(t *testing.T, model string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		task := clouds(40, 20, 1)
		task.Progress = func(float64) { cancel() }
		if _, err := tuners[model](ctx, task); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestGramIsRightAcrossTiles(t *testing.T) {
	x := clouds(tileSide+37, 21, 1).Features
	p, err := Task{Features: x}.products(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i := range x.Rows {
		for j, got := range p.Row(i) {
			if want := kernel.Dot(x.Row(i), x.Row(j)); math.Abs(float64(got-want)) > 1e-5 {
				t.Fatalf("(%d, %d) is %g, want %g", i, j, got, want)
			}
		}
	}
}

func TestATreeFitsTheRowsThatItDrew(t *testing.T) {
	for seed := range uint64(20) {
		task := newTask(50, 2, 8, 0, seed)
		p := newPlot(task)
		grown := p.grow(rand.New(rand.NewPCG(seed, 1)), 2)
		for row, margin := range (forest{p.scales, []tree{grown}}).Margins(task.Features) {
			want := task.signs()[row]
			if i := slices.IndexFunc(grown.outOfBag, func(b ballot) bool { return int(b.row) == row }); i >= 0 {
				want = grown.outOfBag[i].vote
			}
			if margin != float64(want) {
				t.Fatalf("seed %d: row %d has %g, want %g", seed, row, margin, want)
			}
		}
	}
}

// BenchmarkTune searches each grid on one training fold of ABIDE I's size, on CC200.
func BenchmarkTune(b *testing.B) {
	task := clouds(931, 19900, 1)
	for model, tune := range tuners {
		b.Run(model, func(b *testing.B) {
			for b.Loop() {
				if _, err := tune(b.Context(), task); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
