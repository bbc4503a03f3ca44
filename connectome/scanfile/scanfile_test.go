package scanfile

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/hwtest/need"
)

func contents(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func lastError(r *Reader, src io.Reader) (last error) {
	for _, last = range r.Read(src) {
		continue
	}
	return last
}

func TestSamples(t *testing.T) {
	dir := need.ABIDE(t, "samples")
	for name, want := range map[string]connectome.Scan{
		"Pitt_0050003_rois_cc200.1D":              {Regions: 200, TimePoints: 196, Values: []float64{24.560342, -29.650198}},
		"OHSU_0050142_rois_cc200.1D":              {Regions: 200, TimePoints: 78, Values: []float64{-14.015869, -10.653279}},
		"SDSU_0050209_rois_cc200.1D":              {Regions: 200, TimePoints: 176, Values: []float64{-2.7838, 9.597662}},
		"Caltech_0051478_rois_cc200.1D":           {Regions: 200, TimePoints: 146, Values: []float64{0, 0}},
		"dparsf_CMU_a_0050642_rois_cc200.1D":      {Regions: 200, TimePoints: 235, Values: []float64{-1.0498110055923462, -0.22522400319576263}},
		"Caltech_0051456_rois_aal.csv":            {Regions: 116, TimePoints: 145, Values: []float64{7014.17041015625, 6178.13134765625}},
		"sub-1_seg-Schaefer200_timeseries.tsv":    {Regions: 200, TimePoints: 180, Values: []float64{0.5178952, 0.31215832}},
		"50003.mat":                               {Regions: 116, TimePoints: 195, Values: []float64{0.5059980154037476, -2.8215279579162598}},
		"sub-1_seg-Schaefer200_relmat.tsv":        {Kind: connectome.Matrix, Regions: 200, Values: []float64{1, 1}},
		"pearson_matrix_Pitt_0050003_rois_aal.1D": {Kind: connectome.Matrix, Regions: 116, Values: []float64{1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			got := readOne(t, nil, contents(t, filepath.Join(dir, name)), want.Kind)
			if got.Regions != want.Regions || got.TimePoints != want.TimePoints {
				t.Errorf("got %d regions and %d time points", got.Regions, got.TimePoints)
			}
			wantValues(t, []float64{got.Values[0], got.Values[len(got.Values)-1]}, want.Values, 0)
		})
	}
	wantRefusal(t, nil, contents(t, filepath.Join(dir, "truncated_Pitt_0050015_rois_aal.1D")), "cut short in line 83")
}

func TestFailedReadIsNoShorterScan(t *testing.T) {
	pulled := errors.New("the stick was pulled")
	for _, rows := range []int{2, 3000} {
		_, c := noise(rows, testRegions)
		src := io.MultiReader(strings.NewReader(c.join(",")), iotest.ErrReader(pulled))
		if err := lastError(new(Reader), src); !errors.Is(err, pulled) {
			t.Errorf("after %d rows, got error %v", rows, err)
		}
	}
}

func TestLimits(t *testing.T) {
	_, wide := noise(2, connectome.MaxRegions+1)
	_, long := noise(MaxTimePoints+1, 2)
	wantRefusal(t, nil, wide.join(","), "4097 regions, and the limit is 4096")
	wantRefusal(t, nil, long.join(","), "20001 time points, and the limit is 20000")
	wantRefusal(t, nil, strings.Repeat(strings.Repeat("1,", 1023)+"1\n", MaxValues/1024+1), "more values than the limit")
	wantRefusal(t, nil, strings.Repeat("1,", maxColumns+1), "more columns than the limit")

	if _, err := io.ReadAll(&limited{strings.NewReader("four"), 3, errUnpackedSize}); !errors.Is(err, errUnpackedSize) {
		t.Errorf("reading past a limit gave error %v", err)
	}
	sparse, err := os.Create(filepath.Join(t.TempDir(), "huge.1D"))
	if err != nil {
		t.Fatal(err)
	}
	defer sparse.Close()
	if err := errors.Join(sparse.Truncate(MaxFileBytes+1), lastError(new(Reader), sparse)); !errors.Is(err, errFileSize) {
		t.Errorf("a huge file gave error %v", err)
	}
}

func TestNoAllocationPerValue(t *testing.T) {
	allocations := func(rows int) float64 {
		_, c := noise(rows, testRegions)
		file, r := c.with(0, 0, "n/a").headed(labels("#")...).join("\t"), &Reader{Atlas: testAtlas()}
		return testing.AllocsPerRun(5, func() { _ = lastError(r, strings.NewReader(file)) })
	}
	if short, long := allocations(500), allocations(5000); long > short+20 {
		t.Errorf("%v allocations for 500 rows and %v for 5,000", short, long)
	}
}

// A shapeChecker reads any file with and without an atlas. Its readers are
// reused, so that anything kept from the file before would show.
type shapeChecker [2]Reader

func newShapeChecker() *shapeChecker {
	return &shapeChecker{{}, {Atlas: withVolume(connectome.NumberedAtlas("three", 3, nil))}}
}

func (c *shapeChecker) check(t *testing.T, file string) {
	for i := range c {
		answered := false
		for s, err := range c[i].Read(strings.NewReader(file)) {
			if answered = true; err != nil {
				continue
			}
			size := [...]int{s.Regions * s.TimePoints, s.Regions * s.Regions, connectome.Edges(s.Regions)}[s.Kind]
			if size == 0 || len(s.Values) != size || c[i].Atlas != nil && s.Regions != 3 || s.RegionNames != nil && len(s.RegionNames) != s.Regions {
				t.Fatalf("%q gave the misshapen %+v", file, s)
			}
		}
		if !answered {
			t.Fatalf("%q gave neither a scan nor an error", file)
		}
	}
	if text := &c[0].text; text.open(strings.NewReader(file), nil) == nil {
		text.looksLikeScan()
	}
}

func TestJumbledTablesKeepTheirShape(t *testing.T) {
	words := strings.Split(`0|1|2|3|0.5|-1.25|0,5|1e-3|||n/a|inf|#1|#2|#3|# |id|y|time|V1|Total|a b|"|"1"`, "|")
	random, checker := rand.New(rand.NewPCG(3, 4)), newShapeChecker()
	for range 20_000 {
		var table cells
		for width := 1 + random.IntN(5); len(table) == 0 || random.IntN(4) > 0; {
			choice := []int{4, 6, 10, len(words)}[random.IntN(4)]
			table = append(table, each(width+random.IntN(16)/15, func(int) any { return words[random.IntN(choice)] }))
		}
		file := table.join([]string{",", "\t", ";", " "}[random.IntN(4)])
		checker.check(t, file[:len(file)-random.IntN(2)])
	}
}

func fuzzReader(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(newShapeChecker().check)
}

func FuzzText(f *testing.F) {
	fuzzReader(f,
		"Title\n#3\t#2\t#1\r\n1.5\t-2\tn/a\r\n2.5\t1e-3\t0\r\n",
		"id;a;b;c;y\n\"s 1\";0,5;0,25;1;0\nTotal;1;2;3;4",
		",0,1,2\n0,1,.5,.2\n1,.5,1,.1\n2,.2,.1,1\n",
		"time V1 V2 V3\n0 1.5 2 3\n2 4 5.5 6\n",
		written(f, "csv", []float32{1, 2, 3}),
		"id,a,b,c,y\ns1,0.5\ns2,\x00,1,2,0\nsome notes here\nid,a,b,c,y\ns\xe9,0.5,0.25,1,0\nid,b,a,c,y\n",
		"1"+strings.Repeat(",", 300)+"\n",
		";;;y\n,;.;1\nTotal;1;;3;4",
		gzipped("0.5,0.25,0.125\n"))
}

func FuzzNPY(f *testing.F) {
	fuzzReader(f, npyFile("<f8", "True", "2, 3", []float64{1, 2, 3, 4, 5, 6}), written(f, "npy", []float32{1, 2, 3}), "\v\n, 0")
}

// BenchmarkRead takes a CC200 scan as C-PAC, DPARSF and NumPy write it.
func BenchmarkRead(b *testing.B) {
	values, _ := noise(196, 200)
	for i := range values {
		values[i] /= 1.1
	}
	header := counting("#", 1, 200)
	for _, test := range []struct{ name, file string }{
		{"6 decimals", cellsOf(values, 200, "%.6f").headed(header...).join("\t")},
		{"17 digits", cellsOf(values, 200, "%.17g").headed(header...).join("\t")},
		{"savetxt", cellsOf(values, 200, "%.18e").join(" ")},
		{"npy", npyFile("<f8", "False", "196, 200", values)},
	} {
		b.Run(test.name, func(b *testing.B) {
			r := &Reader{Atlas: connectome.NumberedAtlas("cc200", 200, nil)}
			b.SetBytes(int64(len(test.file)))
			b.ReportAllocs()
			for b.Loop() {
				if err := lastError(r, strings.NewReader(test.file)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
