package prepare

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var study = simulate.New(simulate.Config{Regions: 12, TimePoints: 90, Sites: 1})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, dir string) []source.Run {
	t.Helper()
	runs, err := source.FindPaths(dir)
	must(t, err)
	return runs
}

// write returns how many runs were prepared anew.
func write(t *testing.T, d Dataset, runs ...source.Run) (made int) {
	visits, _ := source.Selection{}.Visits(runs)
	outcomes, _, err := d.Write(t.Context(), visits, func(int, int) {})
	if err != nil {
		t.Error(err)
	}
	for _, outcome := range outcomes {
		if outcome.Refusal != nil {
			t.Error(outcome.Refusal)
		} else if !outcome.Kept {
			made++
		}
	}
	return made
}

func TestSeriesReadsBackAsItsRun(t *testing.T) {
	in, d := t.TempDir(), Dataset{Dir: t.TempDir(), Atlas: study.Atlas(), Preparation: connectome.Preparation{Strategy: "scrubbing"}}
	must(t, study.WriteFMRIPrep(in, simulate.Acquisition{Motion: 0.15}))
	write(t, d, find(t, in)...)
	read := func(dir, strategy string) *connectome.Scan {
		reader := source.Reader{Atlas: d.Atlas, Strategy: strategy}
		scan, err := reader.First(t.Context(), find(t, dir)[0])
		must(t, err)
		return scan
	}
	want, got := read(in, "scrubbing"), read(d.Dir, "filt_global")
	if !slices.ContainsFunc(want.Values, math.IsNaN) {
		t.Fatal("no volume was censored")
	}
	if !slices.EqualFunc(got.Values, want.Values, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Error("the values differ")
	}
	if fmt.Sprint(got.History) != fmt.Sprint(want.History) || !reflect.DeepEqual(find(t, d.Dir)[0].Preparation(), want.Preparation) {
		t.Errorf("the history is %v, want %v", got.History, want.History)
	}
}

func TestResumingRedoesOnlyWhatChanged(t *testing.T) {
	in, d := t.TempDir(), Dataset{Dir: t.TempDir(), Atlas: study.Atlas()}
	must(t, study.WriteFMRIPrep(in, simulate.Acquisition{Run: 1}, simulate.Acquisition{Run: 2}))
	runs := find(t, in)
	expect := func(after string, want int) {
		t.Helper()
		if made := write(t, d, runs...); made != want {
			t.Errorf("after %s, %d runs were prepared, want %d", after, made, want)
		}
	}
	expect("nothing", 2)
	expect("a whole run", 0)
	must(t, os.Truncate(find(t, d.Dir)[0].Name, 2000))
	expect("a series was cut short", 1)
	must(t, study.WriteFMRIPrep(in, simulate.Acquisition{Run: 2, Motion: 0.2}))
	expect("new input", 1)
	d.Preparation.Strategy = "nofilt_global"
	expect("a new strategy", 2)
}

func TestShortRunsCountOnlyTogether(t *testing.T) {
	short := simulate.New(simulate.Config{Regions: 12, TimePoints: 60, Sites: 1})
	in, d := t.TempDir(), Dataset{Dir: t.TempDir(), Atlas: short.Atlas()}
	must(t, short.WriteFMRIPrep(in, simulate.Acquisition{Run: 1}, simulate.Acquisition{Run: 2}))
	if made := write(t, d, find(t, in)...); made != 2 {
		t.Fatalf("%d of two short runs were prepared", made)
	}
	runs, reader := find(t, d.Dir), source.Reader{Atlas: d.Atlas}
	if _, err := reader.First(t.Context(), runs[0]); err == nil {
		t.Error("two and a half minutes pass alone")
	}
	runs[0].More = runs[1:]
	_, err := reader.First(t.Context(), runs[0])
	must(t, err)
}

func TestJobsShareAFolder(t *testing.T) {
	in, d := t.TempDir(), Dataset{Dir: t.TempDir(), Atlas: study.Atlas()}
	const people = 6
	for i := range people {
		must(t, study.WriteScan(filepath.Join(in, fmt.Sprintf("p_%d.1D", i)), i))
	}
	var jobs sync.WaitGroup
	for _, run := range append(find(t, in), find(t, in)...) {
		jobs.Go(func() { write(t, d, run) })
	}
	jobs.Wait()
	page, err := os.ReadFile(filepath.Join(d.Dir, Page))
	must(t, err)
	if listed, series := strings.Count(string(page), "<b>sub-p"), len(find(t, d.Dir)); listed != people || series != people {
		t.Errorf("the page lists %d runs and the folder holds %d, want %d", listed, series, people)
	}
}

func TestNamesakesStayApart(t *testing.T) {
	in, d := t.TempDir(), Dataset{Dir: t.TempDir(), Atlas: study.Atlas()}
	for i, name := range []string{"a/rest.1D", "b/rest.1D", "c/山田.1D", "c/佐藤.1D"} {
		must(t, os.MkdirAll(filepath.Join(in, filepath.Dir(name)), 0o755))
		must(t, study.WriteScan(filepath.Join(in, name), i))
	}
	for _, run := range find(t, in) {
		write(t, d, run)
	}
	again := write(t, d, find(t, in)...)
	if people, _ := filepath.Glob(filepath.Join(d.Dir, "sub-*")); len(people) != 4 || again > 0 {
		t.Errorf("four files became %q, and %d were prepared twice", people, again)
	}
}
