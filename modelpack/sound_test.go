package modelpack_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

type scan = connectome.Scan

// edited returns a copy of a series' first volumes, with each value replaced.
func edited(s *scan, volumes int, value func(t, region int) float64) *scan {
	out := &scan{Regions: s.Regions, TimePoints: volumes, Values: make([]float64, volumes*s.Regions)}
	for i := range out.Values {
		out.Values[i] = value(i/s.Regions, i%s.Regions)
	}
	return out
}

func at(s *scan, t, region int) float64 { return s.Values[t*s.Regions+region] }

func first(s *scan, volumes int) *scan {
	return edited(s, volumes, func(t, r int) float64 { return at(s, t, r) })
}

func reordered(s *scan, order []int) *scan {
	return edited(s, s.TimePoints, func(t, r int) float64 { return at(s, t, order[r]) })
}

func orderOf(n int, region func(column int) int) (order []int) {
	for i := range n {
		order = append(order, region(i))
	}
	return order
}

// matrixOf returns a series' correlations, shrunk, or else its partial correlations, to four decimals.
func matrixOf(s *scan, shrinkage float64, partial bool) *scan {
	var pearson mat.SymDense
	stat.CorrelationMatrix(&pearson, mat.NewDense(s.TimePoints, s.Regions, s.Values), nil)
	m := mat.NewDense(s.Regions, s.Regions, nil)
	m.Apply(func(i, j int, r float64) float64 {
		if i == j {
			return 1
		} else if math.IsNaN(r) {
			return 0
		}
		return (1 - shrinkage) * r
	}, &pearson)
	if partial {
		var inverse mat.Dense
		_ = inverse.Inverse(m) // it is shrunk
		m.Apply(func(i, j int, v float64) float64 { return -v / math.Sqrt(inverse.At(i, i)*inverse.At(j, j)) }, &inverse)
		for i := range s.Regions {
			m.Set(i, i, 1)
		}
	}
	out := edited(s, s.Regions, func(i, j int) float64 { return math.Round(1e4*m.At(max(i, j), min(i, j))) / 1e4 })
	out.Kind, out.TimePoints = connectome.Matrix, 0
	return out
}

func withoutGlobalSignal(s *scan) *scan {
	series, global := mat.NewDense(s.TimePoints, s.Regions, s.Values), make([]float64, s.TimePoints)
	for t := range global {
		global[t] = floats.Sum(series.RawRowView(t))
	}
	slopes := make([]float64, s.Regions)
	for r := range slopes {
		_, slopes[r] = stat.LinearRegression(global, mat.Col(nil, r, series), nil, false)
	}
	return edited(s, s.TimePoints, func(t, r int) float64 { return at(s, t, r) - slopes[r]*global[t] })
}

// bright adds that many standard deviations, unevenly, to the volumes from one on.
func bright(s *scan, from int, sizes ...float64) *scan {
	deviation := stat.StdDev(s.Values, nil)
	return edited(s, s.TimePoints, func(t, r int) float64 {
		if t >= from && t < from+len(sizes) && at(s, t, r) != 0 {
			return at(s, t, r) + sizes[t-from]*deviation*(1+0.3*math.Sin(float64(r)))
		}
		return at(s, t, r)
	})
}

// A trial changes a sound scan. The scorer must then say want, in a refusal or else in the note.
type trial struct {
	name    string
	change  func(*scan) *scan
	refused bool
	want    string
}

func trials(regions int) []trial {
	const order, short = "another order", "too few time points"
	moved := func(region func(int) int) func(*scan) *scan {
		return func(s *scan) *scan { return reordered(s, orderOf(regions, region)) }
	}
	return []trial{
		{"as it is", func(s *scan) *scan { return s }, false, ""},
		{"its matrix", func(s *scan) *scan { return matrixOf(s, 0, false) }, false, ""},
		{"its matrix, shrunk a little", func(s *scan) *scan { return matrixOf(s, 0.1, false) }, false, ""},
		{"60 volumes", func(s *scan) *scan { return first(s, 60) }, false, ""},
		{"no global signal", withoutGlobalSignal, false, ""},
		{"bright first volumes", func(s *scan) *scan { return bright(s, 0, 50, 17, 5) }, false, "volumes left out at the start"},
		{"partial matrix", func(s *scan) *scan { return matrixOf(s, 0.05, true) }, true, "partial"},
		{"partial matrix, regularised", func(s *scan) *scan { return matrixOf(s, 0.7, true) }, true, "partial"},
		{"matrix of 20 volumes", func(s *scan) *scan { return matrixOf(first(s, 20), 0, false) }, true, short},
		{"shrunk matrix of 40 volumes", func(s *scan) *scan { return matrixOf(first(s, 40), 0.2, false) }, true, short},
		{"spikes", func(s *scan) *scan { return bright(s, 30, 15, -15) }, true, "swamp"},
		{"zeros after 30 volumes", func(s *scan) *scan {
			s = first(s, s.TimePoints)
			clear(s.Values[30*regions:])
			return s
		}, true, short},
		{"shifted up", moved(func(i int) int { return (i + 1) % regions }), true, order},
		{"shifted down", moved(func(i int) int { return (i + regions - 1) % regions }), true, order},
		{"sorted by hemisphere", moved(func(i int) int { return i%(regions/2)*2 + i/(regions/2) }), true, order},
	}
}

// rate returns the share of the scans that come out as the trial wants.
func (c trial) rate(t *testing.T, pack *modelpack.Pack, scans []*scan) float64 {
	t.Helper()
	scorer, right, wrong := pack.NewScorer(), 0, ""
	for _, s := range scans {
		result, err := scorer.Score(c.change(s))
		said := pack.Note(result)
		if err != nil {
			said = err.Error()
		}
		if (err != nil) == c.refused && strings.Contains(said, c.want) {
			right++
		} else {
			wrong += "\n" + said
		}
	}
	t.Logf("%-30s %d of %d  %s", c.name, right, len(scans), wrong)
	return float64(right) / float64(len(scans))
}

func simulated(t *testing.T, subjects, regions int) (pack *modelpack.Pack, unseen []*scan) {
	t.Helper()
	study := simulate.New(simulate.Config{Subjects: subjects, Regions: regions, Seed: 4})
	c, err := study.Cohort(connectome.Tangent)
	for i := range 10 {
		unseen = append(unseen, study.Scan(subjects+i))
	}
	return train(t, c, err), unseen
}

func TestUnsoundScansAreRefusedWithTheCause(t *testing.T) {
	pack, unseen := simulated(t, 80, 100)
	noted := trial{"no global signal, noted", withoutGlobalSignal, false, "global signal seems removed"}
	for _, c := range append(trials(100), noted) {
		if c.rate(t, pack, unseen) < 1 {
			t.Errorf("%s: want refused %t, and %q", c.name, c.refused, c.want)
		}
	}
}

// smoothed is a low-pass filter.
func smoothed(s *scan) *scan {
	return edited(s, s.TimePoints-4, func(t, r int) float64 {
		return at(s, t, r) + 4*at(s, t+1, r) + 6*at(s, t+2, r) + 4*at(s, t+3, r) + at(s, t+4, r)
	})
}

func TestAnotherPreparationIsNoted(t *testing.T) {
	study, random := simulate.New(simulate.Config{Subjects: 40, Regions: 40, Seed: 4}), rand.New(rand.NewPCG(1, 1))
	same := func(s *scan) *scan { return s }
	noisy := func(deviation float64) func(*scan) *scan {
		return func(s *scan) *scan {
			return edited(s, s.TimePoints, func(t, r int) float64 { return at(s, t, r) + deviation*random.NormFloat64() })
		}
	}
	for _, c := range []struct {
		training, scored func(*scan) *scan
		want             profile.Differences
	}{
		{same, same, 0},
		{same, withoutGlobalSignal, profile.GlobalSignalRemoved},
		{withoutGlobalSignal, same, profile.GlobalSignalKept},
		{noisy(4), smoothed, profile.Filtered},
		{smoothed, noisy(4), profile.Unfiltered},
		{same, noisy(15), profile.Weak},
	} {
		people, err := study.Cohort(connectome.Tangent)
		for i := range people.Members {
			people.Members[i].Connectivity, _ = connectome.Tangent.Connectivity(c.training(study.Scan(i)))
		}
		result, err := train(t, people, err).NewScorer().Score(c.scored(study.Scan(40)))
		if got := result.Differences; err != nil || got&c.want != c.want || c.want == 0 && got != 0 {
			t.Errorf("got %q (error %v), want %q", got.Notes(), err, c.want.Notes())
		}
	}
}

func TestTrainingRefusesWhatScoringDoes(t *testing.T) {
	const subjects, regions = 30, 64
	study, dir := simulate.New(simulate.Config{Subjects: subjects, Regions: regions, Seed: 4}), t.TempDir()
	faults := slices.DeleteFunc(trials(regions), func(c trial) bool { return !c.refused })
	table := "id,group\n"
	for i := range subjects {
		s := study.Scan(i)
		if i < len(faults) {
			s = faults[i].change(s)
		}
		var text string
		for row := range slices.Chunk(s.Values, regions) {
			text += strings.Trim(fmt.Sprint(row), "[]") + "\n"
		}
		table += fmt.Sprintf("P%d,%s\n", i, [2]string{"autism", "control"}[i%2])
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("P%d.1D", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	labels := filepath.Join(t.TempDir(), "labels.csv")
	if err := os.WriteFile(labels, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	for keepPoor, want := range map[bool]int{false: subjects - len(faults), true: subjects} {
		c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: labels, KeepPoor: keepPoor})
		if err != nil {
			t.Fatal(err)
		}
		if len(c.Members) != want {
			t.Errorf("KeepPoor %t: %d members, want %d", keepPoor, len(c.Members), want)
		}
	}
}

func TestASiteInAnotherOrderIsRefused(t *testing.T) {
	const subjects, site, regions = 80, 20, 64
	study := simulate.New(simulate.Config{Subjects: subjects, Regions: regions, Seed: 4})
	for shift := range 2 {
		c, err := study.Cohort(connectome.Tangent)
		if err != nil {
			t.Fatal(err)
		}
		for i := range site {
			order := orderOf(regions, func(i int) int { return (i + shift) % regions })
			c.Members[i].Connectivity, _ = connectome.Tangent.Connectivity(reordered(study.Scan(i), order))
		}
		sample := func(scans int) profile.Sample {
			return trainer.Sample(kernel.NewMatrix(scans, connectome.Edges(regions), nil), c.Members[:scans])
		}
		if err := profile.Learn(sample(subjects)).CheckPart(c.Atlas, sample(site)); (err != nil) != (shift > 0) {
			t.Errorf("shifted by %d: %v", shift, err)
		}
	}
}

func TestFilledAndUnsteadyVolumesCountAsCensored(t *testing.T) {
	pack, unseen := simulated(t, 40, 40)
	s, scorer := unseen[0], pack.NewScorer()
	every := func(t int) bool { return t%10 >= 7 }
	for name, c := range map[string]struct {
		gone func(t int) bool
		fill func(t, r int) float64
		note string
	}{
		"zeros":        {every, func(int, int) float64 { return 0 }, "36 volumes left out as censored"},
		"zeros, moved": {every, func(_, r int) float64 { return -float64(r) }, "36 volumes left out as censored"},
		"the baseline": {every, func(_, r int) float64 { return 1000 + float64(r) }, "36 volumes left out as censored"},
		"held":         {every, func(t, r int) float64 { return 1000 + float64(r) + at(s, t-t%10+6, r) }, "36 volumes left out as censored"},
		"bright":       {func(t int) bool { return t < 3 }, func(t, r int) float64 { return 1500 - 200*float64(t) + float64(r) }, "3 volumes left out at the start"},
	} {
		with := func(fill func(t, r int) float64) *scan {
			return edited(s, s.TimePoints, func(t, r int) float64 {
				if c.gone(t) {
					return fill(t, r)
				}
				return 1000 + float64(r) + at(s, t, r)
			})
		}
		want, wantErr := scorer.Score(with(func(int, int) float64 { return math.NaN() }))
		filled := with(c.fill)
		got, err := scorer.Score(filled)
		if err != nil || wantErr != nil || got.Outputs != want.Outputs || !strings.Contains(pack.Note(got), c.note) {
			t.Errorf("%s: %v (%v) with the note %q, but %v (%v) when censored", name, got.Outputs, err, pack.Note(got), want.Outputs, wantErr)
		}
		if !slices.Equal(filled.Values, with(c.fill).Values) {
			t.Errorf("%s: the scan was changed", name)
		}
	}
}

func TestSoundScansPassSmallPacks(t *testing.T) {
	for _, regions := range []int{16, 33, 40, 64, 200} {
		study := simulate.New(simulate.Config{Subjects: 16, Regions: regions, TimePoints: 60, Seed: 5})
		c, err := study.Cohort(connectome.Tangent)
		var unseen []*scan
		for i := range 200 {
			unseen = append(unseen, study.Scan(16+i))
		}
		if trials(regions)[0].rate(t, train(t, c, err), unseen) < 0.995 {
			t.Errorf("sound scans of %d regions were refused", regions)
		}
	}
}

// realSet returns a set's cohort and, for each member, a way to read its scan.
func realSet(t *testing.T, set string) (*cohort.Cohort, func(cohort.Member) *scan) {
	t.Helper()
	dir := need.ABIDE(t, "Outputs", "cpac", set)
	c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv"), KeepPoor: true})
	if err != nil {
		t.Fatal(err)
	}
	return c, func(m cohort.Member) (read *scan) {
		reader := source.Reader{Atlas: c.Atlas}
		for s, err := range reader.Scans(t.Context(), source.In(os.DirFS(dir), filepath.Base(m.File))) {
			if err != nil {
				t.Fatal(err)
			}
			read = first(s, s.TimePoints)
		}
		return read
	}
}

// withinNetworks moves each region to the place of the next one that goes most with the same of seven seeds.
func withinNetworks(mean []float32, regions int) []int {
	seeds, networks := rand.New(rand.NewPCG(1, 1)).Perm(regions)[:7], map[int][]int{}
	for i := range regions {
		with := func(seed int) float32 {
			if seed == i {
				return 1
			}
			return mean[connectome.Edges(max(i, seed))+min(i, seed)]
		}
		seed := slices.MaxFunc(seeds, func(a, b int) int { return cmp.Compare(with(a), with(b)) })
		networks[seed] = append(networks[seed], i)
	}
	order := make([]int, regions)
	for _, network := range networks {
		for k, region := range network {
			order[region] = network[(k+1)%len(network)]
		}
	}
	return order
}

// mirrored gives each region the signal of the one nearest to its mirror image, of those not yet taken.
func mirrored(atlas *connectome.Atlas) []int {
	left := slices.Clone(atlas.Regions)
	return orderOf(len(left), func(i int) int {
		own := atlas.Regions[i].MNI
		distance := func(r connectome.Region) float64 {
			return math.Hypot(float64(r.MNI[0]+own[0]), math.Hypot(float64(r.MNI[1]-own[1]), float64(r.MNI[2]-own[2])))
		}
		twin := slices.MinFunc(left, func(a, b connectome.Region) int { return cmp.Compare(distance(a), distance(b)) })
		left = slices.DeleteFunc(left, func(r connectome.Region) bool { return r == twin })
		return slices.Index(atlas.Regions, twin)
	})
}

func TestRealScansPassAndTheirFaultsDoNot(t *testing.T) {
	const tried = 40 // scans for each fault
	for _, set := range []string{"filt_noglobal/rois_cc200", "filt_noglobal/rois_aal", "nofilt_noglobal/rois_aal", "filt_global/rois_cc400"} {
		t.Run(set, func(t *testing.T) {
			c, read := realSet(t, set)
			var unseen, some []*scan
			c.Members = slices.DeleteFunc(c.Members, func(m cohort.Member) bool {
				if slices.Contains([]string{"NYU", "USM", "PITT", "YALE"}, m.Site) {
					return false
				}
				unseen = append(unseen, read(m))
				return true
			})
			for group := range slices.Chunk(unseen, len(unseen)/tried+1) {
				some = append(some, group[0])
			}
			pack, regions := train(t, c, nil), len(c.Atlas.Regions)
			all := trials(regions)
			for name, order := range map[string][]int{"mirrored": mirrored(c.Atlas), "moved within networks": withinNetworks(pack.Profile.Correlations.Mean, regions)} {
				all = append(all, trial{name, func(s *scan) *scan { return reordered(s, order) }, true, "another order"})
			}
			// A few scans lack over a tenth of their regions, and no pack should take those.
			scorer := pack.NewScorer()
			unseen = slices.DeleteFunc(unseen, func(s *scan) bool {
				_, err := scorer.Score(s)
				return err != nil && strings.Contains(err.Error(), "too many empty regions")
			})
			if all[0].rate(t, pack, unseen) <= 0.99 {
				t.Error("1% of the real scans or more were refused")
			}
			for _, c := range all[1:] {
				if regions > 200 && strings.Contains(c.name, "matrix") {
					continue // slow, and no different
				}
				least := 0.94
				if strings.HasPrefix(set, "nofilt") && strings.Contains(c.name, "40 volumes") {
					least = 0.8 // some have the eigenvalues of a sound, filtered scan of 78 volumes
				}
				if c.rate(t, pack, some) < least {
					t.Errorf("%s: want refused %t, and %q", c.name, c.refused, c.want)
				}
			}
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(c.Members), reflect.Swapper(c.Members))
			c.Members = c.Members[:30]
			if all[0].rate(t, train(t, c, nil), unseen) <= 0.99 {
				t.Error("a pack of 30 scans refused 1% of the real scans or more")
			}
		})
	}
}
