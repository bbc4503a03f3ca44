package simulate_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// features returns a row a subject, with the recipe fitted on the first ones.
func features(t *testing.T, c simulate.Config, method connectome.Method, training int) *mat.Dense {
	t.Helper()
	cohort, err := simulate.New(c).Cohort(method)
	check(t, err)
	var scans []*connectome.Connectivity
	for _, m := range cohort.Members {
		scans = append(scans, m.Connectivity)
	}
	recipe, err := connectome.Fit(method, scans[:training])
	check(t, err)
	extractor, vector := recipe.NewExtractor(), make([]float32, connectome.Edges(c.Regions))
	x := mat.NewDense(len(scans), len(vector), nil)
	for i, scan := range scans {
		check(t, extractor.Embed(vector, scan))
		for j, v := range vector {
			x.Set(i, j, float64(v))
		}
	}
	return x
}

func meanRow(x *mat.Dense, rows int) []float64 {
	mean := make([]float64, x.RawMatrix().Cols)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), x.RawRowView(i))
	}
	return mean
}

// ridgeAUC trains on the first subjects and tests on the rest.
func ridgeAUC(t *testing.T, c simulate.Config, training int) float64 {
	t.Helper()
	x := features(t, c, connectome.Tangent, training)
	mean := meanRow(x, training)
	for i := range c.Subjects {
		floats.Sub(x.RawRowView(i), mean)
	}
	var gram mat.SymDense
	gram.SymOuterK(1, x)
	system := mat.DenseCopyOf(gram.SliceSym(0, training))
	penalty := 0.3 * system.Trace() / float64(training)
	y := mat.NewVecDense(training, nil)
	for i := range training {
		system.Set(i, i, system.At(i, i)+penalty)
		y.SetVec(i, float64(1-2*(i%2)))
	}
	var alpha, score mat.VecDense
	check(t, alpha.SolveVec(system, y))
	score.MulVec(mat.DenseCopyOf(&gram).Slice(0, c.Subjects, 0, training), &alpha)
	var right, pairs float64
	for autism := training; autism < c.Subjects; autism += 2 {
		for control := training + 1; control < c.Subjects; control += 2 {
			if pairs++; score.AtVec(autism) > score.AtVec(control) {
				right++
			}
		}
	}
	return right / pairs
}

func TestGroupDifference(t *testing.T) {
	for _, c := range []struct {
		config    simulate.Config
		training  int
		low, high float64
	}{
		{simulate.Config{Subjects: 600, Regions: 40}, 270, 0.72, 0.87},
		{simulate.Config{Subjects: 200, Regions: 24, Effect: 3}, 60, 0.95, 1},
	} {
		if auc := ridgeAUC(t, c.config, c.training); auc < c.low || auc > c.high {
			t.Errorf("%+v: AUC %.3f, want %v to %v", c.config, auc, c.low, c.high)
		}
	}
}

func likeness(t *testing.T, regions int) float64 {
	t.Helper()
	const subjects = 60
	x := features(t, simulate.Config{Subjects: subjects, Regions: regions}, connectome.Pearson, subjects)
	mean, sum := meanRow(x, subjects), 0.0
	for i := range subjects {
		sum += stat.Correlation(x.RawRowView(i), mean, nil)
	}
	return sum / subjects
}

func TestScansResembleTheMeanAsRealOnesDo(t *testing.T) {
	if r := likeness(t, 200); r < 0.45 || r > 0.65 {
		t.Errorf("scans correlate with the mean at %.2f, want about 0.55", r)
	}
}

func TestSeriesAreSmoothAndPassTheCheck(t *testing.T) {
	study := simulate.New(simulate.Config{Regions: 30})
	lengths := map[int]bool{}
	for i := range 8 {
		scan := study.Scan(i)
		check(t, connectome.CheckScan(scan))
		lengths[scan.TimePoints] = true
		if r := stat.Correlation(scan.Values[30:], scan.Values[:len(scan.Values)-30], nil); r < 0.4 || r > 0.7 {
			t.Errorf("subject %d has autocorrelation %.2f", i, r)
		}
	}
	if len(lengths) != 4 {
		t.Errorf("four sites have the lengths %v", lengths)
	}
}

func TestSeedDecidesAll(t *testing.T) {
	a := simulate.New(simulate.Config{Regions: 10, Seed: 1})
	b := simulate.New(simulate.Config{Regions: 10, Seed: 1, Subjects: 2})
	b.Scan(3)
	if !reflect.DeepEqual(a.Scan(500), b.Scan(500)) || a.Subject(500) != b.Subject(500) {
		t.Error("one seed gave two subjects")
	}
	if other := simulate.New(simulate.Config{Regions: 10, Seed: 2}); slices.Equal(a.Scan(0).Values, other.Scan(0).Values) {
		t.Error("two seeds gave one scan")
	}
}

func TestAtlasOfAnySize(t *testing.T) {
	for _, regions := range []int{2, 3, 17, 116, 161, 392, 1001} {
		atlas := simulate.New(simulate.Config{Regions: regions}).Atlas()
		check(t, atlas.Validate())
		voxels := make([]int, regions+1)
		for _, v := range atlas.Volume.Voxels {
			voxels[v]++
		}
		if empty := slices.Index(voxels, 0); empty >= 0 {
			t.Errorf("region %d of %d has no voxels", empty, regions)
		}
		names := map[string]bool{}
		for _, r := range atlas.Regions {
			if names[r.Name] || strings.HasPrefix(r.Name, "Left") != (r.MNI[0] < 0) {
				t.Errorf("%q, at %v, is repeated or on the wrong side", r.Name, r.MNI)
			}
			names[r.Name] = true
		}
	}
}
