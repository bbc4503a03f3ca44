package denoise

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
)

const testRegions = 4

func walk(random *rand.Rand, volumes int, step float64) []float64 {
	x := make([]float64, volumes)
	for t := range x {
		x[t] = step * random.NormFloat64()
	}
	return floats.CumSum(x, x)
}

func stillHead(volumes int) *Confounds {
	random := rand.New(rand.NewPCG(1, 2))
	c := &Confounds{Global: walk(random, volumes, 1), White: walk(random, volumes, 1), CSF: walk(random, volumes, 1)}
	for i, step := range [6]float64{0.02, 0.02, 0.02, 4e-4, 4e-4, 4e-4} {
		c.Motion[i], c.Components = walk(random, volumes, step), append(c.Components, walk(random, volumes, 1))
	}
	return c
}

func seriesOf(volumes int, repetitionTime float64, value func(t, region int) float64) *connectome.Scan {
	scan := &connectome.Scan{Regions: testRegions, TimePoints: volumes, History: connectome.History{RepetitionTime: repetitionTime}}
	for i := range volumes * testRegions {
		scan.Values = append(scan.Values, value(i/testRegions, i%testRegions))
	}
	return scan
}

func wave(t, region int) float64 { return math.Cos(float64(t) * (0.5 + 0.1*float64(region))) }

func flags(volumes int, set ...int) []bool {
	all := make([]bool, volumes)
	for _, t := range set {
		all[t] = true
	}
	return all
}

func same(a, b []float64, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= tolerance || math.IsNaN(x) && math.IsNaN(y) })
}

func TestConfoundsAndFlaggedVolumesLeaveNoTrace(t *testing.T) {
	c := stillHead(150)
	c.Unsteady, c.Censored = flags(150, 0, 1), flags(150, 70)
	for _, s := range strategies {
		clean, spoilt := seriesOf(150, 2, wave), seriesOf(150, 2, func(t, region int) float64 {
			if c.flagged(t) {
				return 1e6
			}
			return 1000 + wave(t, region) + 0.1*float64(t) + 30*c.Motion[region][t]
		})
		if s.Prepare(clean, c) != nil || s.Prepare(spoilt, c) != nil || !same(clean.Values, spoilt.Values, 1e-8) {
			t.Errorf("%s: the noise is not gone", s.Name)
		}
		if len(usableVolumes(spoilt)) != 147 || spoilt.Minutes != 4.9 || spoilt.Preparation.Strategy != s.Name || len(spoilt.Notes) != 3 {
			t.Errorf("%s: the history is %+v", s.Name, spoilt.History)
		}
	}
}

func TestAnEmptyRegionStaysEmpty(t *testing.T) {
	scan := seriesOf(150, 2, func(t, region int) float64 { return []float64{0, 731.3, math.NaN(), wave(t, 0)}[region] })
	if err := strategies[0].Prepare(scan, stillHead(150)); err != nil || !slices.Equal(scan.EmptyRegions(nil), []int{0, 1, 2}) {
		t.Errorf("got %v, %v", scan.EmptyRegions(nil), err)
	}
}

func TestDisplacementIsPowers(t *testing.T) {
	c := Confounds{Motion: [6][]float64{{0, 0.1}, {0, -0.2}, {1, 1}, {0, 0.01}, {0, 0}, {0.002, 0}}}
	if got := c.FramewiseDisplacement(); !same(got, []float64{math.NaN(), 0.9}, 1e-12) {
		t.Errorf("got %v", got)
	}
}

func TestRefusalsGiveTheFigures(t *testing.T) {
	restless, withoutComponents := stillHead(150), stillHead(150)
	restless.Displacement, withoutComponents.Components = slices.Repeat([]float64{0.62}, 150), nil
	for want, c := range map[string]struct {
		scan      *connectome.Scan
		confounds *Confounds
	}{
		"displacement is 0.62 mm":                {seriesOf(150, 2, wave), restless},
		"64 seconds: 80 of 80 volumes":           {seriesOf(80, 0.8, wave), stillHead(80)},
		"less 32 regressors leave 28 degrees":    {seriesOf(60, 3, wave), stillHead(60)},
		"150 volumes, but its confounds or moti": {seriesOf(150, 2, wave), stillHead(149)},
		"RepetitionTime":                         {seriesOf(150, 0, wave), stillHead(150)},
		"lack the aCompCor":                      {seriesOf(150, 2, wave), withoutComponents},
	} {
		if err := strategies[0].Prepare(c.scan, c.confounds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNeededAsksForMoreThanABaseline(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, c := range map[string]struct {
		value func(t, region int) float64
		want  bool
	}{
		"filtered, with a baseline": {func(t, r int) float64 { return 1000 + wave(t, r) }, false},
		"unfiltered, without one":   {func(t, r int) float64 { return wave(t, r) + random.NormFloat64() }, false},
		"drifting":                  {func(t, r int) float64 { return 1000 + wave(t, r) + 0.02*float64(t) }, true},
		"unfiltered":                {func(t, r int) float64 { return 1000 + wave(t, r) + 0.2*random.NormFloat64() }, true},
	} {
		if Needed(seriesOf(150, 0, c.value)) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestFindUnsteady(t *testing.T) {
	scan := seriesOf(100, 2, func(t, r int) float64 { return 1000 + wave(t, r) + 100*float64(max(2-t, 0)) })
	if got := FindUnsteady(scan); !slices.Equal(got, flags(100, 0, 1)) {
		t.Errorf("got %v", got)
	}
}
