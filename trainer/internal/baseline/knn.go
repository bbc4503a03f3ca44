package baseline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// neighbourCounts is the row CNN paper's grid.
var neighbourCounts = []int{4, 8, 12, 16, 20, 24, 28, 32, 36, 40}

// KNN tunes a vote of the nearest neighbours by Euclidean distance. Its margin
// runs from −1, if all are controls, to 1.
func KNN(ctx context.Context, t Task) (*Tuned, error) {
	p, err := t.products(ctx)
	if err != nil {
		return nil, err
	}
	t.Progress(0.8)
	var grid []Setting
	for _, k := range neighbourCounts {
		grid = append(grid, t.newSetting(fmt.Sprintf("%d neighbours", k)))
	}
	signs := t.signs()
	for _, fold := range t.Folds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		parallel.For(len(fold.Test), func(_, i int) {
			row := fold.Test[i]
			order := p.nearestFirst(row, fold.Train)
			for s, k := range neighbourCounts {
				grid[s].HeldOut[row] = vote(order, k, signs)
			}
		})
	}
	best := t.choose(grid)
	return &Tuned{neighbours{memory{t.Features, p.columnNorms}, signs, neighbourCounts[best]}, grid, best}, nil
}

type neighbours struct {
	memory
	signs []float32
	k     int
}

func (n neighbours) Margins(features kernel.Matrix) []float64 {
	p, everyone, margins := n.compare(features), upTo(len(n.signs)), make([]float64, features.Rows)
	parallel.For(len(margins), func(_, row int) {
		margins[row] = vote(p.nearestFirst(row, everyone), n.k, n.signs)
	})
	return margins
}

type neighbour struct {
	column   int
	distance float64
}

func (p products) nearestFirst(row int, columns []int) []neighbour {
	order := make([]neighbour, len(columns))
	for i, column := range columns {
		order[i] = neighbour{column, p.distance(row, column)}
	}
	slices.SortFunc(order, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	return order
}

// vote returns the mean sign of the first k neighbours, or of all if there are fewer.
func vote(order []neighbour, k int, signs []float32) float64 {
	voters := order[:min(k, len(order))]
	var sum float64
	for _, voter := range voters {
		sum += float64(signs[voter.column])
	}
	return sum / float64(len(voters))
}
