package blur

import (
	"math"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/linalg"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// leastMeanNoise is a share of one subject's spread. It costs nothing, and in a
// large cohort it hides even the few directions in which people differ most.
const leastMeanNoise = 0.03

// A Spread sums up how far subjects lie from their mean, as the root mean square over features.
type Spread struct {
	squares, largest float64
	count            int
}

// Add takes one subject's distances from the mean.
func (s *Spread) Add(distances []float32) {
	square := float64(kernel.Dot(distances, distances)) / float64(len(distances))
	s.squares, s.largest, s.count = s.squares+square, max(s.largest, square), s.count+1
}

// SpreadOf measures the rows' distances from mean.
func SpreadOf(rows kernel.Matrix, mean []float32) (s Spread) {
	distances := make([]float32, len(mean))
	for i := range rows.Rows {
		copy(distances, rows.Row(i))
		kernel.Axpy(distances, -1, mean)
		s.Add(distances)
	}
	return s
}

// deviation is that of the noise on each value of a mean over so many subjects.
func (s Spread) deviation(subjects int) float64 {
	return max(leastMeanNoise*math.Sqrt(s.squares/float64(s.count)), 1.25*Strength*math.Sqrt(s.largest)/float64(subjects))
}

// LeastMeanVariance is the least that [Noise.Mean] adds to a mean over so many subjects, as a share of one subject's variance.
func LeastMeanVariance(subjects int) float64 {
	return math.Pow(Spread{1, 1, 1}.deviation(subjects), 2)
}

// Mean blurs, in place, a mean over so many subjects.
func (n *Noise) Mean(purpose string, mean []float32, spread Spread, subjects int) {
	kernel.Axpy(mean, 1, n.Draw(purpose, mean, len(mean), spread.deviation(subjects)))
}

// spreadSample is how many scans are enough to measure their spread.
const spreadSample = 64

// MeanCorrelations returns the scans' blurred mean, in feature order.
//
// With the mean M = L·Lᵀ, the result is L·D·Dᵀ·Lᵀ for a D near the identity.
// Unlike noise on each edge, that keeps M positive definite, and is strongest
// in the directions in which people differ most.
func (n *Noise) MeanCorrelations(scans []*connectome.Connectivity) ([]float64, error) {
	return n.StrongerMeanCorrelations(scans, 1)
}

// StrongerMeanCorrelations is [Noise.MeanCorrelations] with so many times the noise.
func (n *Noise) StrongerMeanCorrelations(scans []*connectome.Connectivity, times float64) ([]float64, error) {
	mean, err := connectome.SumCorrelations(scans)
	if err != nil {
		return nil, err
	}
	edges := make([]float32, len(mean))
	for i := range mean {
		mean[i] /= float64(len(scans))
		edges[i] = float32(mean[i])
	}
	if n == nil {
		return mean, nil
	}
	// The extra diagonal lets the noise reach directions that a few short scans leave empty.
	const extra = 0.25
	regions := scans[0].Regions()
	root := linalg.Cholesky(unfold(edges, regions, 1+extra))
	inverse := linalg.InvertLower(root)
	half, whitened := kernel.NewMatrix(regions, regions, nil), kernel.NewMatrix(regions, regions, nil)
	var spread Spread
	own := make([]float32, len(edges))
	for i := 0; i < len(scans); i += 1 + (len(scans)-1)/spreadSample {
		scans[i].Correlations(own)
		kernel.Axpy(own, -1, edges)
		kernel.Mul(half, inverse, unfold(own, regions, 0))
		kernel.MulSymmetric(whitened, half, inverse.T(), 1, 0)
		spread.Add(whitened.Data)
	}
	moved := kernel.NewMatrix(regions, regions, nil)
	kernel.Mul(moved, root, n.nearIdentity("mean correlations", edges, regions, times*spread.deviation(len(scans))))
	blurred := gram(moved)
	for i := range regions {
		for j := range i {
			mean[connectome.Edges(i)+j] = (1 + extra) * float64(blurred.Row(i)[j]) / math.Sqrt(float64(blurred.Row(i)[i])*float64(blurred.Row(j)[j]))
		}
	}
	return mean, nil
}

// Reference returns a recipe whose reference is blurred, given the spread of the features that it makes.
func (n *Noise) Reference(recipe *connectome.Recipe, spread Spread, subjects int) (*connectome.Recipe, error) {
	if n == nil {
		return recipe, nil
	}
	return recipe.Moved(n.nearIdentity("reference", recipe.Whitener, recipe.Regions, spread.deviation(subjects)))
}

// nearIdentity returns a D for which D·Dᵀ differs from the identity by about that deviation in each value.
func (n *Noise) nearIdentity(purpose string, signal []float32, regions int, deviation float64) kernel.Matrix {
	return unfold(n.Draw(purpose, signal, connectome.Edges(regions), deviation/2), regions, 1)
}

func unfold(edges []float32, regions int, diagonal float32) kernel.Matrix {
	m := kernel.NewMatrix(regions, regions, nil)
	network.Unfold(m.Data, edges, diagonal, regions)
	return m
}

func gram(rows kernel.Matrix) kernel.Matrix {
	product := kernel.NewMatrix(rows.Rows, rows.Rows, nil)
	kernel.MulSymmetric(product, rows, rows.T(), 1, 0)
	return product
}
