package baseline

import (
	"context"

	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// parts is fixed, so that sums are taken in one order on any number of cores.
const parts = 8

// tileSide bounds the memory of the partial sums.
const tileSide = 1024

// products holds the dot products of some vectors, a row each, with the training vectors.
type products struct {
	kernel.Matrix
	// rowNorms and columnNorms are the vectors' squared lengths.
	rowNorms, columnNorms []float32
}

// distance returns the squared distance between two of the vectors.
func (p *products) distance(row, column int) float64 {
	return max(0, float64(p.rowNorms[row])+float64(p.columnNorms[column])-2*float64(p.Data[row*p.Stride+column]))
}

// products returns those of the training vectors with each other.
func (t Task) products(ctx context.Context) (p products, err error) {
	if p.Matrix = t.Gram; p.Rows == 0 {
		p.Matrix, err = Gram(ctx, t.Features)
	}
	for i := range p.Rows {
		p.rowNorms = append(p.rowNorms, p.Row(i)[i])
	}
	p.columnNorms = p.rowNorms
	return p, err
}

// Gram returns the dot product of each row with each.
func Gram(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	p := kernel.NewMatrix(x.Rows, x.Rows, nil)
	for top := 0; top < x.Rows; top += tileSide {
		for left := 0; left <= top; left += tileSide {
			if err := ctx.Err(); err != nil {
				return kernel.Matrix{}, err
			}
			multiply := kernel.MulAdd
			if left == top {
				multiply = kernel.MulLower
			}
			tile := dots(band(x, top), band(x, left), multiply)
			for i := range tile.Rows {
				copy(p.Row(top + i)[left:], tile.Row(i))
			}
		}
	}
	kernel.Mirror(p)
	return p, nil
}

func band(x kernel.Matrix, top int) kernel.Matrix {
	x.Rows, x.Data = min(tileSide, x.Rows-top), x.Data[top*x.Stride:]
	return x
}

// dots returns a·bᵀ. Each core takes its own columns, so that it reads no
// feature that another does.
func dots(a, b kernel.Matrix, multiply func(c, a, b kernel.Matrix, alpha, beta float32)) kernel.Matrix {
	var sums [parts]kernel.Matrix
	parallel.For(parts, func(_, part int) {
		from, to := part*a.Cols/parts, (part+1)*a.Cols/parts
		sums[part] = kernel.NewMatrix(a.Rows, b.Rows, nil)
		multiply(sums[part], a.Columns(from, to), b.Columns(from, to).T(), 1, 0)
	})
	const run = 8192
	parallel.Chunks(len(sums[0].Data), run, func(_, from, to int) {
		for _, sum := range sums[1:] {
			kernel.Axpy(sums[0].Data[from:to], 1, sum.Data[from:to])
		}
	})
	return sums[0]
}

// A memory holds the training vectors, for a model that compares new ones with them.
type memory struct {
	features kernel.Matrix
	norms    []float32
}

func (m memory) compare(features kernel.Matrix) products {
	norms := make([]float32, features.Rows)
	for i := range norms {
		norms[i] = kernel.Dot(features.Row(i), features.Row(i))
	}
	return products{dots(features, m.features, kernel.MulAdd), norms, m.norms}
}
