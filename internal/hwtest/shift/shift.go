// Package shift measures how far a pack's results move when real scans are prepared otherwise. Call [Check].
package shift

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A change rewrites a series, which has a row for each time point and unit variance in each region.
type change func(x *mat.Dense, random *rand.Rand) mat.Matrix

func plus(x *mat.Dense, extra func(t, region int) float64) mat.Matrix {
	var sum mat.Dense
	sum.Apply(func(t, region int, value float64) float64 { return value + extra(t, region) }, x)
	return &sum
}

func normals(n int, random *rand.Rand) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func meanOverTime(x *mat.Dense, width int) mat.Matrix {
	rows, cols := x.Dims()
	sum := mat.NewDense(rows-width+1, cols, nil)
	for lag := range width {
		sum.Add(sum, x.Slice(lag, lag+rows-width+1, 0, cols))
	}
	return sum
}

// changes are written apart from those that training uses, and differ from them in detail.
func changes(atlas *connectome.Atlas) map[string]change {
	n := len(atlas.Regions)
	blur := mat.NewDense(n, n, nil)
	blur.Apply(func(i, j int, _ float64) float64 {
		a, b := atlas.Regions[i].MNI, atlas.Regions[j].MNI
		distance := math.Hypot(math.Hypot(float64(a[0]-b[0]), float64(a[1]-b[1])), float64(a[2]-b[2]))
		return math.Exp(-distance * distance / (2 * 11 * 11))
	}, blur)
	return map[string]change{
		"global signal removed": func(x *mat.Dense, _ *rand.Rand) mat.Matrix {
			var global, loadings mat.VecDense
			global.MulVec(x, mat.NewVecDense(n, slices.Repeat([]float64{1}, n)))
			loadings.MulVec(x.T(), &global)
			x.RankOne(x, -1/mat.Dot(&global, &global), &global, &loadings)
			return x
		},
		"global artefact": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			artefact := normals(x.RawMatrix().Rows, random)
			return plus(x, func(t, _ int) float64 { return 0.6 * artefact[t] })
		},
		"low-pass filter": func(x *mat.Dense, _ *rand.Rand) mat.Matrix { return meanOverTime(x, 3) },
		"high-pass filter": func(x *mat.Dense, _ *rand.Rand) mat.Matrix {
			return plus(x, func(t, region int) float64 { return -0.7 * x.At(max(t-1, 0), region) })
		},
		"smoothing": func(x *mat.Dense, _ *rand.Rand) mat.Matrix {
			var smooth mat.Dense
			smooth.Mul(x, blur)
			return &smooth
		},
		"white noise": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			return plus(x, func(int, int) float64 { return 0.6 * random.NormFloat64() })
		},
		"smooth noise": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			var noise mat.Dense
			noise.Mul(mat.NewDense(x.RawMatrix().Rows, n, normals(x.RawMatrix().Rows*n, random)), blur)
			return plus(x, func(t, region int) float64 { return 0.5 * noise.At(t, region) })
		},
		"second half": func(x *mat.Dense, _ *rand.Rand) mat.Matrix {
			rows := x.RawMatrix().Rows
			return x.Slice(min(rows/2, rows-connectome.MinTimePoints-5), rows, 0, n)
		},
		"drifts like motion": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			walks := [3][]float64{}
			for axis := range walks {
				steps := normals(x.RawMatrix().Rows, random)
				walks[axis] = floats.CumSum(steps, steps)
				floats.Scale(0.5/40/stat.StdDev(steps, nil), steps)
			}
			return plus(x, func(t, region int) float64 {
				at := atlas.Regions[region].MNI
				return walks[0][t]*float64(at[0]) + walks[1][t]*float64(at[1]) + walks[2][t]*float64(at[2])
			})
		},
		"not trained against: a flickering edge": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			artefact := normals(x.RawMatrix().Rows, random)
			return plus(x, func(t, region int) float64 {
				at := atlas.Regions[region].MNI
				return 0.5 * artefact[t] * float64(at[0]*at[0]+(at[1]+20)*(at[1]+20)+(at[2]-10)*(at[2]-10)) / (60 * 60)
			})
		},
		"not trained against: a third censored": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			for t := range x.RawMatrix().Rows {
				if random.IntN(3) == 0 {
					x.SetRow(t, slices.Repeat([]float64{math.NaN()}, n))
				}
			}
			return x
		},
		"not trained against: slices out of time": func(x *mat.Dense, _ *rand.Rand) mat.Matrix {
			return plus(x, func(t, region int) float64 {
				lag := min(max(float64(atlas.Regions[region].MNI[2]+50)/130, 0), 1)
				return lag * (x.At(max(t-1, 0), region) - x.At(t, region))
			})
		},
		"not trained against: five components removed": func(x *mat.Dense, random *rand.Rand) mat.Matrix {
			var regressors, fit mat.Dense
			regressors.Mul(x, mat.NewDense(n, 5, normals(5*n, random)))
			_ = fit.Solve(&regressors, x)
			var fitted mat.Dense
			fitted.Mul(&regressors, &fit)
			x.Sub(x, &fitted)
			return x
		},
	}
}

func standardised(scan *connectome.Scan) *mat.Dense {
	x := mat.NewDense(scan.TimePoints, scan.Regions, slices.Clone(scan.Values))
	for region := range scan.Regions {
		column := mat.Col(nil, region, x)
		mean, spread := stat.MeanStdDev(column, nil)
		floats.AddConst(-mean, column)
		floats.Scale(1/max(spread, 1e-9), column)
		x.SetCol(region, column)
	}
	return x
}

// meanShift returns how far the probability moves on average, among the scans that are scored both ways.
func meanShift(t *testing.T, pack *modelpack.Pack, scans []*connectome.Scan, other func(i int) *connectome.Scan) float64 {
	t.Helper()
	scorer := pack.NewScorer()
	var shifts []float64
	for i, scan := range scans {
		before, err := scorer.Score(scan)
		if after, afterErr := scorer.Score(other(i)); err == nil && afterErr == nil {
			shifts = append(shifts, after.Probability-before.Probability)
		}
	}
	if 10*len(shifts) < 8*len(scans) {
		t.Errorf("only %d of %d scans were scored", len(shifts), len(scans))
	}
	return stat.Mean(shifts, nil)
}

var everyAtlas = flag.Bool("every-atlas", false, "measure the shifts on CC200 too")

// Check has train make a signed pack of four fifths of each ABIDE set, and changes the scans of the rest.
func Check(t *testing.T, train func(*testing.T, *cohort.Cohort) *modelpack.Pack) {
	t.Helper()
	const filtered, unfiltered = "filt_noglobal/rois_aal", "nofilt_noglobal/rois_aal"
	sets := map[string]string{filtered: unfiltered, unfiltered: filtered}
	if *everyAtlas {
		sets["filt_noglobal/rois_cc200"] = ""
	}
	for set, twin := range sets {
		t.Run(set, func(t *testing.T) {
			c, err := cohort.Load(t.Context(), need.ABIDE(t, "Outputs/cpac", set), cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")})
			if err != nil {
				t.Fatal(err)
			}
			plan, _ := split.Stratified(c.Members, 5, 7)
			pack, tested := train(t, c.With(split.Pick(c.Members, plan.Folds[0].Train))), split.Pick(c.Members, plan.Folds[0].Test)
			read := func(set string) (scans []*connectome.Scan) {
				for _, member := range tested {
					scan, err := (&source.Reader{Atlas: c.Atlas}).First(t.Context(), source.File(need.ABIDE(t, "Outputs/cpac", set, member.File)))
					if err != nil {
						t.Fatal(err)
					}
					scans = append(scans, scan)
				}
				return scans
			}
			scans := read(set)
			check := func(name string, other func(int) *connectome.Scan) {
				shift := meanShift(t, pack, scans, other)
				if t.Logf("%+.3f %s", shift, name); math.Abs(shift) > 0.04 && !strings.HasPrefix(name, "not trained") {
					t.Errorf("%s moves the probability by %+.3f", name, shift)
				}
			}
			if twin != "" {
				twins := read(twin)
				check("really prepared as "+twin, func(i int) *connectome.Scan { return twins[i] })
			}
			all := changes(c.Atlas)
			for _, name := range slices.Sorted(maps.Keys(all)) {
				check(name, func(i int) *connectome.Scan {
					x := mat.DenseCopyOf(all[name](standardised(scans[i]), rand.New(rand.NewPCG(1, uint64(i))))).RawMatrix()
					return &connectome.Scan{Regions: x.Cols, TimePoints: x.Rows, Values: x.Data}
				})
			}
		})
	}
}
