package baseline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// The row CNN paper's grid: the features tried at each node, and the trees.
var (
	featureCounts = []int{120, 180, 240, 300, 360, 420, 480, 540, 600}
	treeCounts    = []int{20, 40, 60, 80, 100, 120, 140, 160, 180}
)

// Forest tunes a random forest of fully grown trees. Its margin runs from −1,
// if all vote for the controls, to 1.
//
// It needs no folds: each tree is grown on a bootstrap sample of people, and
// scores those that were left out. A smaller forest is the start of a larger.
func Forest(ctx context.Context, t Task) (*Tuned, error) {
	plot := newPlot(t)
	var widths []int
	for _, count := range featureCounts {
		widths = append(widths, min(count, t.Features.Cols))
	}
	widths = slices.Compact(widths)
	var grid []Setting
	forests := make([][]tree, len(widths))
	for i, width := range widths {
		t.Progress(float64(i) / float64(len(widths)+2))
		var err error
		if forests[i], err = plot.extend(ctx, nil, slices.Max(treeCounts), width); err != nil {
			return nil, err
		}
		for _, count := range treeCounts {
			name := fmt.Sprintf("%d features, %d trees", width, count)
			grid = append(grid, Setting{Name: name, HeldOut: plot.outOfBag(forests[i][:count], count)})
		}
	}
	t.Progress(float64(len(widths)) / float64(len(widths)+2))
	best := t.choose(grid)
	i, count := best/len(treeCounts), treeCounts[best%len(treeCounts)]
	// Only a third of the trees leave a person out. Calibration needs margins as
	// steady as the whole forest's, so three times as many are grown for it.
	trees, err := plot.extend(ctx, forests[i], 3*count, widths[i])
	if err != nil {
		return nil, err
	}
	grid[best].HeldOut = plot.outOfBag(trees, count)
	return &Tuned{forest{plot.scales, trees[:count]}, grid, best}, nil
}

// A plot is a task made ready for growing trees.
type plot struct {
	binned
	isCase []bool
	// person numbers each row's person from zero.
	person []int
	people int
	seed   uint64
}

func newPlot(t Task) *plot {
	p := &plot{binned: bin(t.Features), isCase: t.Case, seed: t.Seed}
	numbers := map[string]int{}
	for _, name := range t.People {
		if _, seen := numbers[name]; !seen {
			numbers[name] = len(numbers)
		}
		p.person = append(p.person, numbers[name])
	}
	p.people = len(numbers)
	return p
}

// extend grows a forest until it has at least count trees.
func (p *plot) extend(ctx context.Context, trees []tree, count, width int) ([]tree, error) {
	more := make([]tree, max(0, count-len(trees)))
	parallel.For(len(more), func(_, i int) {
		if ctx.Err() == nil {
			more[i] = p.grow(rand.New(rand.NewPCG(p.seed, uint64(width)<<32|uint64(len(trees)+i))), width)
		}
	})
	return append(trees, more...), ctx.Err()
}

// outOfBag averages, for each row, the first votes of trees that had not seen its person.
func (p *plot) outOfBag(trees []tree, limit int) []float64 {
	margins, votes := make([]float64, p.rows), make([]int, p.rows)
	for _, t := range trees {
		for _, b := range t.outOfBag {
			if votes[b.row] < limit {
				margins[b.row] += float64(b.vote)
				votes[b.row]++
			}
		}
	}
	for row, count := range votes {
		margins[row] /= float64(max(count, 1))
	}
	return margins
}

type forest struct {
	scales []scale
	trees  []tree
}

func (f forest) Margins(features kernel.Matrix) []float64 {
	margins := make([]float64, features.Rows)
	parallel.For(len(margins), func(_, row int) {
		values := features.Row(row)
		for _, t := range f.trees {
			margins[row] += float64(t.root.decide(func(feature int) uint8 { return f.scales[feature].bin(values[feature]) }))
		}
		margins[row] /= float64(len(f.trees))
	})
	return margins
}
