package connectome

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome/internal/spd"
	"github.com/boldbox/boldbox/internal/packed"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// tangentShrinkage is the weight of the identity in a new Tangent recipe. A stored one keeps its own.
const tangentShrinkage = 0.5

// A Recipe is a method with all that it learnt from the training scans.
type Recipe struct {
	Method  Method
	Regions int
	// Shrinkage is the s of Tangent's C = (1−s)·Pearson + s·I, and otherwise 0.
	Shrinkage float64
	// Whitener is the reference G, kept as G^-½ by rows so that no machine need
	// derive that again. It is empty for Pearson.
	Whitener packed.Slice[float32]
	// Source is the fingerprint that Given vectors carried, if any.
	Source string
}

var errNoTraining = errors.New("no scans to fit the features on")

// Fit learns a method's reference from the training scans. The result does not
// depend on the number of cores.
func Fit(m Method, training []*Connectivity) (*Recipe, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	if m == Tangent {
		return fitTangent(training)
	}
	regions, err := commonRegions(m, training)
	if err != nil {
		return nil, err
	}
	recipe := &Recipe{Method: m, Regions: regions}
	if m == LedoitWolf {
		if recipe.Whitener, err = geometricWhitener(regions, training); err != nil {
			return nil, fmt.Errorf("geometric mean: %w", err)
		}
	}
	return recipe, nil
}

func fitTangent(training []*Connectivity) (*Recipe, error) {
	mean, err := SumCorrelations(training)
	if err != nil {
		return nil, err
	}
	floats.Scale(1/float64(len(training)), mean)
	return TangentAt(training[0].regions, mean)
}

// SumCorrelations adds up the scans' correlations, in feature order. It is all
// that a site need contribute to a shared Tangent reference: see [TangentAt].
func SumCorrelations(training []*Connectivity) ([]float64, error) {
	regions, err := commonRegions(Tangent, training)
	if err != nil {
		return nil, err
	}
	const block = 2048
	sum := make([]float64, Edges(regions))
	parallel.Chunks(len(sum), block, func(_, from, to int) {
		part := sum[from:to]
		for _, c := range training {
			for i, r := range c.correlations[from:][:len(part)] {
				part[i] += float64(r)
			}
		}
	})
	return sum, nil
}

// TangentAt returns the Tangent recipe of a cohort with those mean correlations.
func TangentAt(regions int, mean []float64) (*Recipe, error) {
	if err := checkRegions(regions); err != nil {
		return nil, err
	}
	if len(mean) != Edges(regions) {
		return nil, fmt.Errorf("%d regions have %d mean correlations, not %d", regions, Edges(regions), len(mean))
	}
	reference, rounded := kernel.NewMatrix(regions, regions, nil), make([]float32, len(mean))
	for i, r := range mean {
		rounded[i] = float32(r)
	}
	shrink(reference, rounded, tangentShrinkage)
	whitener, err := spd.InverseSqrt(reference)
	if err != nil {
		return nil, fmt.Errorf("the mean correlation matrix: %w", err)
	}
	return &Recipe{Method: Tangent, Regions: regions, Shrinkage: tangentShrinkage, Whitener: whitener.Data}, nil
}

// Moved returns the recipe with the reference that by·W whitens, W being its own whitener.
func (r *Recipe) Moved(by kernel.Matrix) (*Recipe, error) {
	product := kernel.NewMatrix(r.Regions, r.Regions, nil)
	kernel.Mul(product, kernel.NewMatrix(r.Regions, r.Regions, r.Whitener), by.T())
	whitener, err := spd.SymmetricWhitener(product)
	moved := *r
	moved.Whitener = whitener.Data
	return &moved, err
}

// shrink sets dst to (1−s)·R + s·I.
func shrink(dst kernel.Matrix, correlations []float32, s float64) {
	for i := range dst.Rows {
		copy(dst.Row(i), correlations[Edges(i):][:i])
	}
	kernel.Mirror(dst)
	kernel.Scale(dst.Data, float32(1-s))
	for i := range dst.Rows {
		dst.Row(i)[i] = 1
	}
}

func commonRegions(m Method, training []*Connectivity) (int, error) {
	if len(training) == 0 || training[0] == nil {
		return 0, errNoTraining
	}
	for i, c := range training {
		if err := c.suits(m, training[0].regions); err != nil {
			return 0, fmt.Errorf("training scan %d: %w", i+1, err)
		}
	}
	return training[0].regions, nil
}

// Validate reports whether a stored recipe is safe to use.
func (r *Recipe) Validate() error {
	if r == nil {
		return errors.New("no feature recipe")
	}
	if r.Method == Given {
		return checkRegions(r.Regions)
	}
	if err := errors.Join(r.Method.validate(), checkRegions(r.Regions)); err != nil {
		return fmt.Errorf("feature recipe: %w", err)
	}
	if inRange := r.Shrinkage > 0 && r.Shrinkage < 1; r.Method == Tangent && !inRange {
		return fmt.Errorf("feature recipe: shrinkage %g is not between 0 and 1", r.Shrinkage)
	}
	n := r.Regions
	if r.Method == Pearson {
		n = 0
	}
	if len(r.Whitener) != n*n {
		return fmt.Errorf("feature recipe: the reference has %d values instead of %d", len(r.Whitener), n*n)
	}
	if n > 0 && !spd.Is(kernel.NewMatrix(n, n, r.Whitener)) {
		return errors.New("feature recipe: the reference is not symmetric and positive definite")
	}
	return nil
}

// Fingerprint is a short name that two recipes share only if they make the same features.
func (r *Recipe) Fingerprint() string {
	if r.Source != "" {
		return r.Source
	}
	data := fmt.Appendf(nil, "%s %d %x\n", r.Method, r.Regions, math.Float64bits(r.Shrinkage))
	for _, v := range r.Whitener {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
