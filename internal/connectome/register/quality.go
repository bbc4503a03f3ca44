package register

import (
	"fmt"
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"gonum.org/v1/gonum/mat"
)

// detailSigma parts anatomy from shading, in millimetres.
const detailSigma = 7

// Quality is the evidence that a registration is right. It is measured before
// the displacement, which can make any outline fit.
type Quality struct {
	// Anatomy is the correlation, deep inside the brain, of the scan's detail with the tissue maps'.
	Anatomy float64
	// Outline is the overlap (Dice) of the scan's brain and the template's, above the base of the skull.
	Outline float64
	// Size is the brain's width as a share of the template's.
	Size float64
	// Distortion is its greatest stretch or shear.
	Distortion float64
	// Tilt is how far the head is turned from where the header says, in degrees.
	Tilt float64
	// Lead is how much better the fit is than the next best that is 5 mm from it. It is infinite if there is none.
	Lead float64
}

func (t *Template) assess(g *fit, scan volume.Volume, fits []fit) Quality {
	q := Quality{Lead: math.Inf(1)}
	if len(fits) > 1 && t.gap(fits[0].Affine, fits[1].Affine) > 5 {
		q.Lead = fits[1].cost - fits[0].cost
	}
	var shape [general - stretch]float64
	q.Size, shape = shapeOf(g.Affine)
	for _, strain := range append(shape[:], shape[0]+shape[1]) {
		q.Distortion = max(q.Distortion, math.Abs(strain))
	}
	q.Tilt = math.Acos(min((mat.Trace(g.Affine.Linear())/q.Size-1)/2, 1)) * 180 / math.Pi
	values := make([]float32, t.fine.at.Cols)
	scan.Values(values, t.fine.at, scan.Affine.Inverse().After(g.Affine))
	q.Outline, q.Anatomy = t.fine.outline(values), t.fine.anatomy(values)
	return q
}

// outline takes the scan's value at each landmark, or NaN if it is out of view.
func (l *level) outline(values []float32) float64 {
	var both, either float32
	gm, wm, deep, shallow := l.tissue.Row(grey), l.tissue.Row(white), l.tissue.Row(deepFluid), l.tissue.Row(surfaceFluid)
	for i, value := range values[:l.ends[surface]] {
		if !math.IsNaN(float64(value)) {
			seen, expected := volume.Ramp(value, 0.4, 0.6), volume.Ramp(gm[i]+wm[i]+deep[i]+shallow[i]/2, 0.4, 0.6)
			both, either = both+2*min(seen, expected), either+seen+expected
		}
	}
	return float64(both / max(either, 1))
}

// anatomy returns the multiple correlation of the scan's detail with that of the
// tissue maps, beyond what the distance from the surface explains.
func (l *level) anatomy(values []float32) float64 {
	var inView []int
	for i, value := range values[:l.ends[interior]] {
		if !math.IsNaN(float64(value)) {
			inView = append(inView, i)
		}
	}
	if len(inView) < 1000 {
		return 0
	}
	localSums := func(of []float32) []float32 {
		v := l.grid.New()
		for _, i := range inView {
			v.Data[l.voxels[i]] = of[i]
		}
		return v.Smooth(detailSigma).Data
	}
	weights := localSums(l.tissue.Row(constant))
	columns := [][]float32{l.depths, l.tissue.Row(surfaceFluid), l.tissue.Row(grey), l.tissue.Row(deepFluid), values}
	details := kernel.NewMatrix(len(columns), len(inView), nil)
	parallel.For(len(columns), func(_, k int) {
		sums, row := localSums(columns[k]), details.Row(k)
		for j, i := range inView {
			row[j] = columns[k][i] - sums[l.voxels[i]]/weights[l.voxels[i]]
		}
	})
	// Gram-Schmidt leaves, in each row, what those above it do not explain.
	const covariates = 2
	scan := details.Row(len(columns) - 1)
	var before float32
	for k := range len(columns) - 1 {
		if k == covariates {
			before = kernel.Dot(scan, scan)
		}
		row := details.Row(k)
		for later := k + 1; later < len(columns); later++ {
			kernel.Axpy(details.Row(later), -kernel.Dot(details.Row(later), row)/max(kernel.Dot(row, row), 1e-12), row)
		}
	}
	return math.Sqrt(float64(max(1-kernel.Dot(scan, scan)/max(before, 1e-12), 0)))
}

// The limits lie well outside what real heads give, from a small child's to a large adult's.
const (
	leastAnatomy, leastOutline = 0.12, 0.92
	smallest, largest          = 0.62, 1.15
	mostDistortion             = 0.18
	mostTilt                   = 70
	leastLead                  = 0.03
)

func (q Quality) check() error {
	const advice = "it may be a phantom, a thin slab or a poor image, or its orientation may be wrong"
	switch {
	case !(q.Outline >= leastOutline):
		return fmt.Errorf("its outline is not a brain's (overlap %.2f, and at least %.2f is needed): %s", q.Outline, leastOutline, advice)
	case !(q.Anatomy >= leastAnatomy):
		return fmt.Errorf("its inside does not match a brain's (likeness %.2f, and at least %.2f is needed): %s", q.Anatomy, leastAnatomy, advice)
	case !(q.Size >= smallest && q.Size <= largest && q.Distortion <= mostDistortion):
		return fmt.Errorf("it fits a brain only at %.0f%% of the usual size and stretched by %.0f%%: its voxel sizes may be wrong", 100*q.Size, 100*q.Distortion)
	case !(q.Tilt <= mostTilt):
		return fmt.Errorf("the head lies %.0f° from where its header says, so left and right may be wrong too", q.Tilt)
	case q.Lead < leastLead:
		return fmt.Errorf("it fits the template about equally well in two places: %s", advice)
	}
	return nil
}
