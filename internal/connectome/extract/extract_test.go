package extract_test

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/trainer/simulate"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// runOf reads volumes as they are made.
func runOf(t *testing.T, grid volume.Grid, count int, volumes iter.Seq[[]float32]) extract.Run {
	t.Helper()
	next, stop := iter.Pull(volumes)
	t.Cleanup(stop)
	return extract.Run{Grid: grid, Volumes: count, RepetitionTime: 2, SliceAxis: 2, Next: func(dst []float32) error {
		values, _ := next()
		copy(dst, values)
		return nil
	}}
}

func quietly(extract.Stage, float64) {}

var study = simulate.New(simulate.Config{Regions: 40, TimePoints: 100, Seed: 1})

var extractor = sync.OnceValue(func() *extract.Extractor {
	atlas := *study.Atlas()
	atlas.Tissue = simulate.Tissue()
	return extract.New(&atlas)
})

func column(values []float64, columns, which int) (series []float64) {
	for i := which; i < len(values); i += columns {
		series = append(series, values[i])
	}
	return series
}

func denoised(t *testing.T, r extract.Result, regions int, strategy string) *connectome.Scan {
	t.Helper()
	scan := &connectome.Scan{Regions: regions, TimePoints: len(r.Regions) / regions, Values: r.Regions}
	scan.RepetitionTime = 2
	s, _ := denoise.Named(strategy)
	if err := s.Clean(scan, &r.Confounds); err != nil {
		t.Fatal(err)
	}
	return scan
}

func TestEachRegionGetsItsOwnSignalBack(t *testing.T) {
	series, volumes := study.RawSeries(0)
	want := study.Scan(0)
	r, err := extractor().Extract(t.Context(), runOf(t, series.Grid, want.TimePoints, volumes), quietly)
	if err != nil || r.Unsteady < 2 || r.Unsteady > 4 || r.Picture == nil {
		t.Fatalf("%d unsteady volumes, fit %+v: %v", r.Unsteady, r.Fit, err)
	}
	got := denoised(t, r, want.Regions, "nofilt_noglobal")
	for region := range want.Regions {
		likeness := make([]float64, want.Regions)
		for other := range likeness {
			likeness[other] = stat.Correlation(column(got.Values, want.Regions, region), column(want.Values, want.Regions, other)[r.Unsteady:], nil)
		}
		// Thirty regressors take about a third of the variance of 100 volumes.
		if floats.MaxIdx(likeness) != region || likeness[region] < 0.5 {
			t.Errorf("region %d correlates with its own signal at %.2f, and most with region %d's", region, likeness[region], floats.MaxIdx(likeness))
		}
	}
}

// dcm2niix stores a slice's rows in the other order from DICOM's.
func TestTheOrderOfTheVoxelsDoesNotMatter(t *testing.T) {
	series, volumes := study.RawSeries(0)
	var stored, flipped [][]float32
	for values := range volumes {
		if stored, flipped = append(stored, slices.Clone(values)), append(flipped, slices.Clone(values)); len(stored) == 70 {
			break
		}
	}
	for _, values := range flipped {
		slices.Reverse(values)
	}
	other := series.Grid
	other.Affine = other.Affine.After(volume.Translation(other.Index(other.Voxels() - 1))).After(volume.Scaling(-1))
	a, err := extractor().Extract(t.Context(), runOf(t, series.Grid, len(stored), slices.Values(stored)), quietly)
	b, otherErr := extractor().Extract(t.Context(), runOf(t, other, len(flipped), slices.Values(flipped)), quietly)
	if err := cmp.Or(err, otherErr); err != nil {
		t.Fatal(err)
	}
	if r := stat.Correlation(denoised(t, a, 40, "nofilt_noglobal").Values, denoised(t, b, 40, "nofilt_noglobal").Values, nil); !(r > 0.999) {
		t.Errorf("the denoised series correlate at %.4f", r)
	}
}

func TestWhatIsNoWholeBrainIsRefused(t *testing.T) {
	head := simulatedHead(1)
	plane, random := head.Size[0]*head.Size[1], rand.New(rand.NewPCG(1, 1))
	slab, upsideDown, halved := head, head, head
	slab.Size[2], slab.Data = 16, head.Data[18*plane:][:16*plane]
	upsideDown.Affine, halved.Affine = volume.Rotation(volume.Point{0, math.Pi, 0}).After(head.Affine), volume.Scaling(0.5).After(head.Affine)
	ball := head.New()
	for i, at := range ball.Positions() {
		ball.Data[i] = float32(20 + 5*random.NormFloat64() + 1000*min(max(70-volume.Distance(at, volume.Point{0, -14, 8}), 0), 1))
	}
	for name, v := range map[string]volume.Volume{
		"a ball": ball, "a slab": slab, "upside down": upsideDown, "half its size": halved, "blank": head.New(),
		"noise":                  head.Map(func(int, float32) float32 { return float32(500 + 100*random.NormFloat64()) }),
		"a brain with no inside": head.Map(func(_ int, value float32) float32 { return min(value, 500) + float32(10*random.NormFloat64()) }),
	} {
		r, err := extractor().Extract(t.Context(), runOf(t, v.Grid, 4, slices.Values(slices.Repeat([][]float32{v.Data}, 4))), quietly)
		if t.Logf("%s: %v", name, err); err == nil {
			t.Errorf("%s was accepted, with %+v", name, r.Fit)
		}
	}
}

func TestSlicesAreMovedToOneTime(t *testing.T) {
	head := simulatedHead(2)
	const count, period = 40, 17.0 // seconds
	times := make([]float64, head.Size[2])
	for z := range times {
		times[z] = 2 * float64(z) / float64(len(times))
	}
	wave := func(seconds float64) float64 { return math.Sin(2 * math.Pi * seconds / period) }
	worst := func(known []float64) (least float64) {
		run := runOf(t, head.Grid, count, func(yield func([]float32) bool) {
			for v := 0; yield(head.Map(func(i int, value float32) float32 {
				return value * float32(1+0.002*wave(2*float64(v)+times[int(head.Index(i)[2])]))
			}).Data); {
				v++
			}
		})
		run.SliceTimes = known
		r, err := extractor().Extract(t.Context(), run, quietly)
		if err != nil {
			t.Fatal(err)
		}
		var want []float64
		for v := r.Unsteady; v < count; v++ {
			want = append(want, wave(2*float64(v)+times[len(times)-1]/2))
		}
		least = 1
		for region := range 40 {
			least = min(least, stat.Correlation(column(r.Regions, 40, region), want, nil))
		}
		return least
	}
	if corrected, plain := worst(times), worst(nil); 1-corrected > (1-plain)/2 {
		t.Errorf("the worst region follows the wave at %.4f, and at %.4f without slice times", corrected, plain)
	}
}

func simulatedHead(subject int) volume.Volume {
	series, volumes := study.RawSeries(subject)
	next, stop := iter.Pull(volumes)
	defer stop()
	values, _ := next()
	return volume.Volume{Grid: series.Grid, Data: values}
}
