// Package baseline holds the classical classifiers that networks are compared
// with. Call [SVM], [KNN], [Forest] or [Ridge].
//
// Each searches its grid of settings on the task's subjects alone, and fits the
// one of highest AUC. The same task gives the same bits on any number of cores.
package baseline

import (
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

// A Task is all that a baseline may learn from.
type Task struct {
	// Features has a row for each scan. The model may keep it.
	Features kernel.Matrix
	// Gram may hold what [Gram] makes of the features, to spare that work.
	Gram kernel.Matrix
	Case []bool
	// People is the same for all scans that may be of one person.
	People []string
	// Folds score the settings. Together they test every row once.
	Folds []split.Fold
	Seed  uint64
	// Progress is told the share of the work that is done.
	Progress func(share float64)
}

// A Classifier gives each row of features a margin: the greater, the closer to the case group.
type Classifier interface {
	Margins(features kernel.Matrix) []float64
}

// A Setting is one point of a grid.
type Setting struct {
	Name string
	// HeldOut has each row's margin from a fit that had not seen its person.
	HeldOut []float64
	// AUC is the score that the search gave it.
	AUC float64
}

// A Tuned classifier is the best of its grid, fitted to the whole task.
type Tuned struct {
	Classifier
	Grid []Setting
	// Best indexes the grid.
	Best int
}

func (t Task) newSetting(name string) Setting {
	return Setting{Name: name, HeldOut: make([]float64, len(t.Case))}
}

// choose fills in each setting's AUC, and returns the first of the highest.
func (t Task) choose(grid []Setting) (best int) {
	outcomes := make([]metrics.Outcome, len(t.Case))
	for i := range grid {
		for row, margin := range grid[i].HeldOut {
			outcomes[row] = metrics.Outcome{Probability: margin, Case: t.Case[row]}
		}
		if grid[i].AUC = metrics.AUC(outcomes); grid[i].AUC > grid[best].AUC {
			best = i
		}
	}
	return best
}

// signs returns 1 for each case's row and −1 for each control's.
func (t Task) signs() []float32 {
	signs := make([]float32, len(t.Case))
	for row, isCase := range t.Case {
		if signs[row] = -1; isCase {
			signs[row] = 1
		}
	}
	return signs
}

func upTo(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
