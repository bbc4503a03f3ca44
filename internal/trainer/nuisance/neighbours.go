package nuisance

import (
	"cmp"
	"math"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// neighbours lists the few regions that are nearest to each.
type neighbours [][]int

// findNeighbours goes by the atlas's coordinates. Without those it takes the
// regions that correlate most, which are mostly the adjacent ones.
func findNeighbours(atlas *connectome.Atlas, members []cohort.Member) neighbours {
	const each = 4
	regions := len(atlas.Regions)
	distance := func(i, j int) float32 { return squaredDistance(atlas, i, j) }
	if atlas.Volume == nil {
		sum, own := make([]float32, connectome.Edges(regions)), make([]float32, connectome.Edges(regions))
		for _, member := range members {
			member.Connectivity.Correlations(own)
			kernel.Axpy(sum, 1, own)
		}
		distance = func(i, j int) float32 { return -sum[connectome.Edges(max(i, j))+min(i, j)] }
	}
	n, distances := make(neighbours, regions), make([]float32, regions)
	for i := range n {
		var others []int
		for j := range regions {
			if j != i {
				others, distances[j] = append(others, j), distance(i, j)
			}
		}
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		n[i] = slices.Clone(others[:min(each, len(others))])
	}
	return n
}

// mean returns, for each row of x, the mean of each region's neighbours.
func (n neighbours) mean(x kernel.Matrix) kernel.Matrix {
	means := kernel.NewMatrix(x.Rows, x.Cols, nil)
	for t := range x.Rows {
		from, to := x.Row(t), means.Row(t)
		for i, near := range n {
			for _, j := range near {
				to[i] += from[j]
			}
		}
	}
	kernel.Scale(means.Data, 1/float32(len(n[0])))
	return means
}

// blur adds that mean to x.
func (n neighbours) blur(x kernel.Matrix) kernel.Matrix {
	kernel.Axpy(x.Data, 1, n.mean(x).Data)
	return x
}

func squaredDistance(atlas *connectome.Atlas, i, j int) (squares float32) {
	for axis, at := range atlas.Regions[i].MNI {
		gap := at - atlas.Regions[j].MNI[axis]
		squares += gap * gap
	}
	return squares
}

// A geometry is what the disturbances need of an atlas's coordinates. It is empty without them.
type geometry struct {
	positions kernel.Matrix // a row for each axis, from the middle of the regions
	gaussian  kernel.Matrix // smooths over about the distance between regions
}

func geometryOf(atlas *connectome.Atlas, n neighbours) geometry {
	if atlas.Volume == nil {
		return geometry{}
	}
	g := geometry{kernel.NewMatrix(3, len(n), nil), kernel.NewMatrix(len(n), len(n), nil)}
	var middle [3]float32
	var spacing float32 // squared
	for i, region := range atlas.Regions {
		kernel.Axpy(middle[:], 1/float32(len(n)), region.MNI[:])
		spacing += squaredDistance(atlas, i, n[i][0]) / float32(len(n))
	}
	for i, region := range atlas.Regions {
		for axis, at := range region.MNI {
			g.positions.Row(axis)[i] = at - middle[axis]
		}
		for j := range n {
			// The floor keeps subnormal numbers, which are slow, out of the products.
			g.gaussian.Row(i)[j] = float32(math.Exp(max(-float64(squaredDistance(atlas, i, j)/max(spacing, 1)), -30)))
		}
	}
	return g
}
