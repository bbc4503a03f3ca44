package extract_test

import (
	"cmp"
	"flag"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/paint"
	"github.com/boldbox/boldbox/internal/connectome/realign"
	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"
)

var (
	trials  = flag.Int("trials", 2, "altered copies of each real head to register")
	painted = flag.Int("painted", 0, "real ABIDE scans to paint into a real head")
)

func realAtlas(t testing.TB) *connectome.Atlas {
	t.Helper()
	atlas, err := atlasfile.Load(need.ABIDE(t, "Resources/cc200_roi_atlas.nii.gz"))
	if err == nil {
		atlas.Tissue, err = atlasfile.LoadTissue(need.Raw(t, "tissue"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return atlas
}

func realRun(t testing.TB, name string) extract.Run {
	t.Helper()
	var files []string
	folder := os.DirFS(need.Raw(t, name))
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	series, err := dicom.Scan(t.Context(), folder, files)
	if err != nil {
		t.Fatal(err)
	}
	r, err := series[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return extract.Run{Grid: r.Grid, Volumes: r.Volumes, RepetitionTime: r.RepetitionTime, SliceTimes: r.SliceTimes, SliceAxis: 2, Next: r.Next}
}

// realHead returns the mean of a run's first volumes.
func realHead(t *testing.T, name string) volume.Volume {
	t.Helper()
	run := realRun(t, name)
	mean, one, count := run.New(), run.New(), min(run.Volumes, 16)
	for range count {
		if err := run.Next(one.Data); err != nil {
			t.Fatal(err)
		}
		kernel.Axpy(mean.Data, 1/float32(count), one.Data)
	}
	return mean
}

func correlations(t *testing.T, scan *connectome.Scan) []float64 {
	t.Helper()
	edges := make([]float32, connectome.Edges(scan.Regions))
	if err := (&connectome.Recipe{Method: connectome.Pearson, Regions: scan.Regions}).NewExtractor().Extract(edges, scan); err != nil {
		t.Fatal(err)
	}
	wide := make([]float64, len(edges))
	for i, r := range edges {
		wide[i] = float64(r)
	}
	return wide
}

// The reference chain is ANTs's, without its first four volumes.
func TestRealConnectomesResembleTheReferenceChains(t *testing.T) {
	atlas := realAtlas(t)
	e := extract.New(atlas)
	for name, least := range map[string]float64{"philips": 0.9, "siemens": 0.83} {
		r, err := e.Extract(t.Context(), realRun(t, name), quietly)
		want, wantErr := (&source.Reader{Atlas: atlas}).First(t.Context(), source.File(need.Raw(t, "reference", name+"_rois_cc200.1D")))
		if err := cmp.Or(err, wantErr); err != nil {
			t.Fatal(err)
		}
		r.Confounds.Unsteady = make([]bool, len(r.Regions)/200)
		for v := range 4 - r.Unsteady {
			r.Confounds.Unsteady[v] = true
		}
		likeness := stat.Correlation(correlations(t, denoised(t, r, 200, "filt_noglobal")), correlations(t, want), nil)
		if t.Logf("%s: r = %.3f", name, likeness); likeness < least {
			t.Errorf("%s: the connectomes correlate at %.3f", name, likeness)
		}
	}
}

func direction(length float64, random *rand.Rand) volume.Point {
	v := r3.Scale(length, r3.Unit(r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}))
	return volume.Point{v.X, v.Y, v.Z}
}

// movedExactly uses Lanczos's kernel, since linear interpolation moves fine detail by less than it should.
func movedExactly(v volume.Volume, motion volume.Affine) volume.Volume {
	const reach = 3
	out, back := v.New(), volume.Grid{Size: v.Size, Affine: v.Affine.Inverse().After(motion.Inverse()).After(v.Affine)}
	for i, at := range back.Positions() {
		var index [3][2 * reach]int
		var weight [3][2 * reach]float64
		for axis, position := range at {
			for k := range 2 * reach {
				j := int(math.Floor(position)) - reach + 1 + k
				x := math.Pi*(position-float64(j)) + 1e-9
				index[axis][k], weight[axis][k] = min(max(j, 0), v.Size[axis]-1), reach*math.Sin(x)*math.Sin(x/reach)/(x*x)
			}
			floats.Scale(1/floats.Sum(weight[axis][:]), weight[axis][:])
		}
		var sum float64
		for c, z := range index[2] {
			for b, y := range index[1] {
				row, share := v.Data[v.Size[0]*(y+v.Size[1]*z):], weight[2][c]*weight[1][b]
				for a, x := range index[0] {
					sum += share * weight[0][a] * float64(row[x])
				}
			}
		}
		out.Data[i] = float32(sum)
	}
	return out
}

func TestKnownMotionIsRecovered(t *testing.T) {
	check := func(t *testing.T, head volume.Volume) {
		t.Helper()
		aligner, err := realign.New(head)
		if err != nil {
			t.Fatal(err)
		}
		random, brain := rand.New(rand.NewPCG(1, 1)), 2*head.Threshold()
		centre, _ := head.Centre()
		var millimetres, degrees float64
		for _, size := range []float64{0.3, 1, 2, 6} {
			want := volume.Translation(direction(size, random)).After(volume.Rotation(direction(size*math.Pi/180, random)).About(centre))
			moved := movedExactly(head, want).Map(func(_ int, value float32) float32 { return 1.03*value + 0.01*brain*float32(random.NormFloat64()) })
			got := []volume.Affine{volume.Identity}
			aligner.AlignAll([]volume.Volume{moved}, got)
			miss := aligner.Parameters(want.Inverse().After(got[0]))
			millimetres, degrees = max(millimetres, floats.Norm(miss[:3], 2)), max(degrees, floats.Norm(miss[3:], 2)*180/math.Pi)
		}
		if t.Logf("within %.3f mm and %.3f°", millimetres, degrees); millimetres > 0.1 || degrees > 0.1 {
			t.Fail()
		}
	}
	for _, name := range fullRuns {
		t.Run(name, func(t *testing.T) { check(t, realHead(t, name)) })
	}
	t.Run("simulated", func(t *testing.T) { check(t, simulatedHead(3)) })
}

var fullRuns = []string{"philips", "siemens", "siemens-implicit"}

// carried returns where a point of MNI space lies in the scan.
func carried(fit *register.Result, at volume.Point) volume.Point {
	return fit.Affine.Apply(volume.Column(fit.Displace(volume.Columns([]volume.Point{at})), 0))
}

// alterations change a head's image, and leave it where it is.
var alterations = []func(v volume.Volume, centre volume.Point, random *rand.Rand) volume.Volume{
	func(v volume.Volume, centre volume.Point, random *rand.Rand) volume.Volume { // a coil's gradient
		slope := direction(1.0/130, random)
		return v.Map(func(i int, value float32) float32 {
			at := v.Affine.Apply(v.Index(i))
			return value * float32(math.Exp(floats.Dot(slope[:], at[:])-floats.Dot(slope[:], centre[:])))
		})
	},
	func(v volume.Volume, _ volume.Point, random *rand.Rand) volume.Volume { // a third of the contrast
		threshold := v.Threshold()
		mask := v.Map(func(_ int, value float32) float32 { return min(max(10*(value/threshold-1), 0), 1) })
		sums, weights, depth := v.Map(func(i int, value float32) float32 { return value * mask.Data[i] }).Smooth(10), mask.Smooth(10), mask.Smooth(3)
		return v.Map(func(i int, value float32) float32 {
			if depth.Data[i] < 0.9 {
				return value
			}
			level := sums.Data[i] / weights.Data[i]
			return level + (value-level)/3 + 0.01*level*float32(random.NormFloat64())
		})
	},
	func(v volume.Volume, _ volume.Point, random *rand.Rand) volume.Volume { // fewer slices
		below, above, plane := random.IntN(6), random.IntN(3), v.Size[0]*v.Size[1]
		v.Size[2] -= below + above
		v.Data, v.Affine = v.Data[below*plane:][:v.Voxels()], v.Affine.After(volume.Translation(volume.Point{0, 0, float64(below)}))
		return v
	},
	func(v volume.Volume, _ volume.Point, random *rand.Rand) volume.Volume { // another order of axes
		g, swap := v.Grid, volume.Affine{}
		for axis, from := range random.Perm(3) {
			if g.Size[axis], swap[from][axis] = v.Size[from], 1; random.IntN(2) == 0 {
				swap[from][axis], swap[from][3] = -1, float64(v.Size[from]-1)
			}
		}
		g.Affine = v.Affine.After(swap)
		return v.Resample(g)
	},
	func(v volume.Volume, centre volume.Point, random *rand.Rand) volume.Volume { // resampled into a larger, tilted box
		g := volume.Box(volume.Point{-110, -120, -100}, volume.Point{110, 120, 100}, 3)
		g.Affine = volume.Translation(centre).After(volume.Rotation(direction(0.4, random))).After(g.Affine)
		return v.Resample(g)
	},
}

func TestAlteredRealHeadsLandWhereTheyDidOrAreRefused(t *testing.T) {
	atlas := realAtlas(t)
	template := register.NewTemplate(extract.Maps(atlas.Tissue))
	var gaps []float64
	refused, heads := 0, append([]string{"vendors/siemens-b12", "vendors/siemens-b13", "vendors/siemens-b17-axial", "vendors/siemens-b17-sagittal", "vendors/siemens-d13", "vendors/siemens-xa30-enhanced"}, fullRuns...)
	for h, name := range heads {
		head, random := realHead(t, name), rand.New(rand.NewPCG(uint64(h), 9))
		want, err := template.Register(head)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		centre, _ := head.Centre()
		for trial := h * *trials; trial < (h+1)**trials; trial++ {
			tilt, size := direction((15+15*random.Float64())*math.Pi/180, random), 1-float64(trial%2)*(0.1+0.1*random.Float64())
			move := volume.Translation(direction(40, random)).After(volume.Rotation(tilt).After(volume.Scaling(size)).About(centre))
			altered := alterations[trial%len(alterations)](head, centre, random)
			altered.Affine = move.After(altered.Affine)
			got, err := template.Register(altered)
			if err != nil {
				t.Logf("%s, alteration %d: %v", name, trial%len(alterations), err)
				refused++
				continue
			}
			var gap float64
			for _, region := range atlas.Regions {
				at := volume.Point{float64(region.MNI[0]), float64(region.MNI[1]), float64(region.MNI[2])}
				gap += volume.Distance(carried(got, at), move.Apply(carried(want, at))) / float64(len(atlas.Regions))
			}
			if gaps = append(gaps, gap); gap > 2 {
				t.Logf("%s, alteration %d: %.1f mm", name, trial%len(alterations), gap)
			}
		}
	}
	slices.Sort(gaps)
	near, _ := slices.BinarySearch(gaps, 2)
	t.Logf("of %d, %d are within 2 mm and %d refused; the median is %.1f mm, and the worst %.1f", len(gaps)+refused, near, refused, gaps[len(gaps)/2], slices.Max(gaps))
	if 100*near < 85*(len(gaps)+refused) || slices.Max(gaps) >= 5 {
		t.Fail()
	}
	for _, name := range []string{"vendors/ge-hyperband-phantom", "vendors/philips-phantom", "vendors/siemens-xa10-phantom", "vendors/ge-slab"} {
		if _, err := extract.New(atlas).Extract(t.Context(), realRun(t, name), quietly); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestRealSeriesKeepTheirAUCThroughTheWholeChain(t *testing.T) {
	if *painted == 0 {
		t.Skip("takes seconds a scan: give -painted 100")
	}
	atlas, dir := realAtlas(t), need.ABIDE(t, "Outputs/cpac/filt_noglobal/rois_cc200")
	c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")})
	if err != nil {
		t.Fatal(err)
	}
	plan, _ := split.Stratified(c.Members, len(c.Members) / *painted, 1)
	pack, _, err := trainer.Train(t.Context(), c.With(split.Pick(c.Members, plan.Folds[0].Train)), trainer.Options{Model: trainer.Models()[0]})
	mean := realHead(t, "siemens")
	fit, fitErr := register.NewTemplate(extract.Maps(atlas.Tissue)).Register(mean)
	if err := cmp.Or(err, fitErr); err != nil {
		t.Fatal(err)
	}
	back := fit.Affine.Inverse()
	head := paint.NewHead(mean, atlas, func(at volume.Point) volume.Point {
		wanted := back.Apply(at)
		guess := wanted
		for range 4 {
			got := back.Apply(carried(fit, guess))
			guess = volume.Point{guess[0] + wanted[0] - got[0], guess[1] + wanted[1] - got[1], guess[2] + wanted[2] - got[2]}
		}
		return guess
	})
	e, scorer := extract.New(atlas), pack.NewScorer()
	var before, after []metrics.Outcome
	var shift float64
	for i, member := range split.Pick(c.Members, plan.Folds[0].Test) {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		scan, err := (&source.Reader{Atlas: atlas}).First(t.Context(), source.File(filepath.Join(dir, member.File)))
		if err != nil {
			t.Fatal(err)
		}
		clean, cleanErr := scorer.Score(scan)
		r, err := e.Extract(t.Context(), runOf(t, mean.Grid, scan.TimePoints, head.Volumes(scan, paint.Motion(scan.TimePoints, 0.12, random), random)), quietly)
		if err != nil {
			t.Fatal(err)
		}
		result, err := scorer.Score(denoised(t, r, 200, "filt_noglobal"))
		if err := cmp.Or(err, cleanErr); err != nil {
			t.Logf("refused: %v", err)
			continue
		}
		before, after = append(before, metrics.Outcome{Probability: clean.Probability, Case: member.Case}), append(after, metrics.Outcome{Probability: result.Probability, Case: member.Case})
		shift += result.Probability - clean.Probability
	}
	t.Logf("%d scans: AUC %.3f became %.3f, and the probability moved by %+.3f", len(after), metrics.AUC(before), metrics.AUC(after), shift/float64(len(after)))
	if metrics.AUC(after) < metrics.AUC(before)-0.02 {
		t.Fail()
	}
}

// A header that is wrong by half a turn may be wrong about left and right too.
func TestRealHeadsWithAWrongOrientationAreRefused(t *testing.T) {
	template := register.NewTemplate(extract.Maps(realAtlas(t).Tissue))
	for _, name := range fullRuns {
		head := realHead(t, name)
		for how, wrong := range map[string]volume.Affine{
			"back to front": {{1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}}, "upside down": {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}},
			"on its side": {{0, 0, 1, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}},
		} {
			fit, err := template.Register(volume.Volume{Grid: volume.Grid{Size: head.Size, Affine: wrong.After(head.Affine)}, Data: head.Data})
			if t.Logf("%s, %s: %.3f", name, how, fit.Quality); err == nil {
				t.Errorf("%s was accepted %s", name, how)
			}
		}
	}
}
