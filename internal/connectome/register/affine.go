package register

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
)

// A fit is one guess at where the template lies in the scan.
type fit struct {
	Warp
	model
	cost float64
}

// A fitter keeps one goroutine's buffers.
type fitter struct {
	*Template
	observers []*observer
}

func (t *Template) newFitter() *fitter { return &fitter{t, make([]*observer, parallel.Workers())} }

// starts returns poses that between them reach a head that is tilted by 50° or turned by 40°.
func (t *Template) starts(mask volume.Volume) (starts []fit) {
	centre, size := mask.Centre()
	// A slab shows too little of the brain to tell its size.
	scale := min(max(math.Cbrt(size/t.size), 0.78), 1)
	for _, pitch := range []float64{-40, -13, 13, 40} {
		for _, other := range [][2]float64{{0, 0}, {25, 0}, {-25, 0}, {0, 25}, {0, -25}} {
			turn := volume.Rotation(volume.Point{pitch * math.Pi / 180, other[0] * math.Pi / 180, other[1] * math.Pi / 180})
			pose := volume.Translation(centre).After(turn).After(volume.Scaling(scale)).After(volume.Translation(volume.Point{-t.centre[0], -t.centre[1], -t.centre[2]}))
			starts = append(starts, fit{Warp: Warp{Affine: pose}, model: newModel()})
		}
	}
	return starts
}

// refineAll improves the fits on all cores. It returns the best few that differ, the best first.
func (t *Template) refineAll(fits []fit, keep int, refine func(*fitter, *fit)) []fit {
	parallel.For(len(fits), func(_, i int) { refine(t.newFitter(), &fits[i]) })
	slices.SortStableFunc(fits, func(a, b fit) int { return cmp.Compare(a.cost, b.cost) })
	var distinct []fit
	for _, f := range fits {
		if len(distinct) < keep && !slices.ContainsFunc(distinct, func(g fit) bool { return t.gap(f.Affine, g.Affine) < sameFit }) {
			distinct = append(distinct, f)
		}
	}
	return distinct
}

// sameFit is the gap, in millimetres, under which two fits count as one.
const sameFit = 3

// gap returns how far apart two maps put the brain, on average.
func (t *Template) gap(a, b volume.Affine) float64 {
	var sum, count float64
	for i := 0; i < t.coarse.at.Cols; i += 7 {
		if at := volume.Column(t.coarse.at, i); t.coarse.tissue.Row(grey)[i] > 0.3 {
			sum, count = sum+volume.Distance(a.Apply(at), b.Apply(at)), count+1
		}
	}
	return sum / count
}

// The unknowns of a step are the model's weights, and then these. Lengths are in
// units of the brain's radius, so that all move its surface alike.
const (
	radius = 70

	shift   = channels
	turn    = shift + 3
	grow    = turn + 3
	stretch = grow + 1 // along x and y, at the cost of z
	shear   = stretch + 2
	similar = stretch // unknowns of a similarity
	general = shear + 3
)

// affine takes Gauss-Newton steps until they move nothing by more than tolerance millimetres.
func (f *fitter) affine(g *fit, scan volume.Volume, l *level, unknowns, steps int, tolerance float64) {
	fromMillimetres := scan.Affine.Inverse()
	for range steps {
		toVoxels := fromMillimetres.After(g.Affine)
		e := f.gather(l, observed, func(o *observer, e *evidence, b block) {
			o.observe(e, &g.model, scan, toVoxels, l.at.Columns(b.from, b.to), l, b)
		})
		if !(10*floats.Sum(e.counts[:]) >= float64(l.at.Cols)) {
			g.cost = math.Inf(1)
			return
		}
		g.cost = g.measure(e)
		step := e.solve(derivatives(toVoxels, unknowns), func(normal *mat.SymDense, target *mat.VecDense) {
			hold(normal, unknowns == similar)
			holdShape(normal, target, g.Affine, float64(l.at.Cols))
		})
		g.adjust(step)
		g.Affine = g.Affine.After(change(step).About(f.centre))
		if max(slices.Max(step[shift:]), -slices.Min(step[shift:])) < tolerance {
			return
		}
	}
}

// derivatives says how each unknown changes the model's miss, in terms of the observed rows.
func derivatives(toVoxels volume.Affine, unknowns int) *mat.Dense {
	d := byChannel(unknowns, observed)
	for axis, along := range toVoxels {
		gx, gy, gz := -along[0], -along[1], -along[2]
		for i, slope := range [...]float64{gx, gy, gz} {
			d.Set(shift+i, slopes+axis, slope)
		}
		for offset, unit := range volume.Identity {
			x, y, z := unit[0], unit[1], unit[2]
			all := [general - turn]float64{y*gz - z*gy, z*gx - x*gz, x*gy - y*gx, x*gx + y*gy + z*gz, x*gx - z*gz, y*gy - z*gz, y*gz + z*gy, z*gx + x*gz, x*gy + y*gx}
			for i, slope := range all[:unknowns-turn] {
				d.Set(turn+i, moments+3*axis+offset, slope)
			}
		}
	}
	return d
}

// change returns the map that a step stands for. Robust weights make each step too short, so it is lengthened.
func change(step []float64) volume.Affine {
	const boost = 1.5
	var s [general]float64
	for i, value := range step {
		s[i] = min(max(boost*value, -12), 12) / radius
	}
	shape := volume.Affine{
		{1 + s[grow] + s[stretch], s[shear+2], s[shear+1], radius * s[shift]},
		{s[shear+2], 1 + s[grow] + s[stretch+1], s[shear], radius * s[shift+1]},
		{s[shear+1], s[shear], 1 + s[grow] - s[stretch] - s[stretch+1], radius * s[shift+2]},
	}
	return volume.Rotation(volume.Point(s[turn:grow])).After(shape)
}

// shapeOf returns how a map stretches and shears, apart from its size, in the order of the unknowns.
func shapeOf(a volume.Affine) (size float64, shape [general - stretch]float64) {
	var metric mat.Dense
	metric.Mul(a.Linear().T(), a.Linear())
	size = math.Cbrt(mat.Det(a.Linear()))
	strain := func(i, j int) float64 { return metric.At(i, j) / (2 * size * size) }
	mean := (strain(0, 0) + strain(1, 1) + strain(2, 2)) / 3
	return size, [...]float64{strain(0, 0) - mean, strain(1, 1) - mean, strain(1, 2), strain(0, 2), strain(0, 1)}
}

// holdShape adds the prior that heads have much the same shape, which settles what a slab leaves open.
func holdShape(normal *mat.SymDense, target *mat.VecDense, a volume.Affine, landmarks float64) {
	_, shape := shapeOf(a)
	for i := stretch; i < target.Len(); i++ {
		stiffness := 0.002 * landmarks
		if i >= shear {
			stiffness *= 3
		}
		normal.SetSym(i, i, normal.At(i, i)+stiffness)
		target.SetVec(i, target.AtVec(i)-stiffness*radius*shape[i-stretch])
	}
}
