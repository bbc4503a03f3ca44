package nuisance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/linalg"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// A series is a scan with each region's standard deviation held apart.
type series struct {
	values  kernel.Matrix
	spreads []float32
}

func seriesOf(c *connectome.Connectivity, random *rand.Rand) series {
	values := c.Series()
	if values.Rows < 4 {
		values = surrogate(c, random)
	}
	return series{values, standardise(values)}
}

// fill makes scan hold values, in the series' own units. An empty region stays empty.
func (s series) fill(scan *connectome.Scan, values kernel.Matrix) *connectome.Scan {
	*scan = connectome.Scan{Regions: values.Cols, TimePoints: values.Rows, Values: scan.Values[:0]}
	for t := range values.Rows {
		for i, value := range values.Row(t) {
			scan.Values = append(scan.Values, float64(value*s.spreads[i]))
		}
	}
	return scan
}

// surrogate draws a series for a scan that came as a correlation matrix.
func surrogate(c *connectome.Connectivity, random *rand.Rand) kernel.Matrix {
	const timePoints = 200
	n := c.Regions()
	correlations, matrix, values := make([]float32, connectome.Edges(n)), kernel.NewMatrix(n, n, nil), kernel.NewMatrix(timePoints, n, nil)
	c.Correlations(correlations)
	network.Unfold(matrix.Data, correlations, 1.01, n) // a short scan's matrix is singular
	kernel.Mul(values, filter(noise(random, timePoints+1, n), 1, 1), linalg.Cholesky(matrix).T())
	return values
}

// standardise gives each column a mean of 0 and a standard deviation of 1, and returns the deviations that it had.
func standardise(x kernel.Matrix) []float32 {
	means, spreads := make([]float32, x.Cols), make([]float32, x.Cols)
	for t := range x.Rows {
		kernel.Axpy(means, 1/float32(x.Rows), x.Row(t))
	}
	for t := range x.Rows {
		kernel.Axpy(x.Row(t), -1, means)
		for i, value := range x.Row(t) {
			spreads[i] += value * value
		}
	}
	for i, squares := range spreads {
		spreads[i] = float32(math.Sqrt(float64(squares) / float64(x.Rows)))
	}
	for t := range x.Rows {
		row := x.Row(t)
		for i, spread := range spreads {
			row[i] /= max(spread, 1e-20)
		}
	}
	return spreads
}

func clone(x kernel.Matrix) kernel.Matrix {
	return kernel.NewMatrix(x.Rows, x.Cols, slices.Clone(x.Data))
}

func noise(random *rand.Rand, rows, cols int) kernel.Matrix {
	x := kernel.NewMatrix(rows, cols, nil)
	for i := range x.Data {
		x.Data[i] = float32(random.NormFloat64())
	}
	return x
}

// add adds extra to x, at that root mean square.
func add(x kernel.Matrix, amount float64, extra kernel.Matrix) kernel.Matrix {
	power := max(float64(kernel.Dot(extra.Data, extra.Data))/float64(len(extra.Data)), 1e-20)
	kernel.Axpy(x.Data, float32(amount/math.Sqrt(power)), extra.Data)
	return x
}

// filter convolves each region's series with the taps, where they fit whole.
func filter(x kernel.Matrix, taps ...float32) kernel.Matrix {
	filtered := kernel.NewMatrix(x.Rows-len(taps)+1, x.Cols, nil)
	for lag, tap := range taps {
		kernel.Axpy(filtered.Data, tap, x.Data[lag*x.Cols:][:len(filtered.Data)])
	}
	return filtered
}
