package connectome_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/trainer/nn"
)

var everyScan = flag.Bool("every-scan", false, "compare every real scan with gonum and nilearn, which takes minutes")

const (
	cc200 = "filt_noglobal/rois_cc200"
	cc400 = "filt_global/rois_cc400"
	aal   = "nofilt_noglobal/rois_aal"
)

func realFiles(tb testing.TB, set string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(need.ABIDE(tb, "Outputs", "cpac", set), "*.1D"))
	if err != nil || len(paths) == 0 {
		tb.Skipf("needs the scans of %s", set)
	}
	return paths
}

// sample returns about n files, spread over the sites.
func sample(tb testing.TB, set string, n int) []string {
	tb.Helper()
	all := realFiles(tb, set)
	if *everyScan {
		return all
	}
	var paths []string
	for group := range slices.Chunk(all, max(1, len(all)/n)) {
		paths = append(paths, group[0])
	}
	return paths
}

func read(tb testing.TB, paths ...string) []*connectome.Scan {
	tb.Helper()
	var scans []*connectome.Scan
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for s, err := range new(scanfile.Reader).Read(bytes.NewReader(data)) {
			if err != nil {
				tb.Fatalf("%s: %v", path, err)
			}
			scans = append(scans, changed(s, func(_, _ int, v float64) float64 { return v }))
		}
	}
	return scans
}

func TestTangentAgreesWithGonumOnRealScans(t *testing.T) {
	for set, n := range map[string]int{cc200: 20, cc400: 4} {
		t.Run(filepath.Base(set), func(t *testing.T) {
			scans := read(t, sample(t, set, n)...)
			e, want := fit(t, connectome.Tangent, scans...).NewExtractor(), tangent(scans, 0.5)
			var worst float64
			var examples []nn.Example
			for _, s := range scans {
				features := extract(t, e, s)
				worst, examples = max(worst, distance(features, want(s))), append(examples, nn.Example{Features: features})
			}
			// The step is that of a pack trained on these scans.
			steps := worst / float64(nn.FitInput(scans[0].Regions, examples).Scale)
			if t.Logf("%d scans, worst difference %.2g, or %.2g of an int8 step", len(scans), worst, steps); !(steps <= 0.25) {
				t.Fail()
			}
		})
	}
}

func TestLedoitWolfAgreesWithNilearnOnRealScans(t *testing.T) {
	for _, set := range []string{cc200, aal} {
		t.Run(filepath.Base(set), func(t *testing.T) {
			paths := sample(t, set, 20)
			python := exec.CommandContext(t.Context(), need.Python(t, "nilearn"), append([]string{"testdata/nilearn_tangent.py"}, paths...)...)
			python.Stderr, python.Env = t.Output(), append(os.Environ(), "OPENBLAS_NUM_THREADS=1")
			output, err := python.Output()
			if err != nil {
				t.Fatal(err)
			}
			scans, theirs := read(t, paths...), bytes.NewReader(output)
			e := fit(t, connectome.LedoitWolf, scans...).NewExtractor()
			var worst, meanSquare float64
			for _, s := range scans {
				want := make([]float64, connectome.Edges(s.Regions))
				if err := binary.Read(theirs, binary.LittleEndian, want); err != nil {
					t.Fatal(err)
				}
				worst = max(worst, distance(extract(t, e, s), want))
				meanSquare += floats.Dot(want, want) / float64(len(want)*len(scans))
			}
			// A network's int8 input spans six standard deviations, and these features' mean is 0.
			steps := worst / (6 * math.Sqrt(meanSquare) / 127)
			if t.Logf("%d scans, worst difference %.2g, or %.2g of an int8 step", len(scans), worst, steps); !(steps <= 0.05) {
				t.Fail()
			}
		})
	}
}

func TestFewRealScansAreRefused(t *testing.T) {
	paths, refused := realFiles(t, cc200), 0
	for _, path := range paths {
		if connectome.CheckScan(read(t, path)[0]) != nil {
			refused++
		}
	}
	if t.Logf("refused %d of %d", refused, len(paths)); 100*refused >= len(paths) {
		t.Fail()
	}
}

func BenchmarkExtract(b *testing.B) {
	for _, set := range []string{cc200, cc400} {
		for _, m := range connectome.Methods() {
			b.Run(filepath.Base(set)+"/"+string(m), func(b *testing.B) {
				scans := read(b, sample(b, set, 50)...)
				e, features := fit(b, m, scans...).NewExtractor(), make([]float32, connectome.Edges(scans[0].Regions))
				for i := 0; b.Loop(); i++ {
					if err := e.Extract(features, scans[i%len(scans)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkFitAndEmbed(b *testing.B) {
	for _, m := range connectome.Methods() {
		b.Run(string(m), func(b *testing.B) {
			scans := read(b, realFiles(b, cc200)...)
			for b.Loop() {
				e := fit(b, m, scans...).NewExtractor()
				for _, s := range scans {
					extract(b, e, s)
				}
			}
		})
	}
}
