package modelpack_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func train(t *testing.T, c *cohort.Cohort, err error) *modelpack.Pack {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	pack, _, err := trainer.Train(t.Context(), c, trainer.Options{Model: trainer.Models()[0]})
	if err != nil {
		t.Fatal(err)
	}
	return pack
}

func bare(features []float32, regions int) *connectome.Scan {
	vector := &connectome.Scan{Kind: connectome.Vector, Regions: regions}
	for _, value := range features {
		vector.Values = append(vector.Values, float64(value))
	}
	return vector
}

func upperOrder(features []float32, regions int) (upper []float32) {
	matrix := make([]float32, regions*regions)
	network.Unfold(matrix, features, 0, regions)
	for row := range regions {
		upper = append(upper, matrix[row*regions+row+1:(row+1)*regions]...)
	}
	return upper
}

func shuffled(scan *connectome.Scan, random *rand.Rand) *connectome.Scan {
	order, original := random.Perm(scan.Regions), slices.Clone(scan.Values)
	for i := range scan.Values {
		scan.Values[i] = original[i-i%scan.Regions+order[i%scan.Regions]]
	}
	return scan
}

func noise(scan *connectome.Scan, random *rand.Rand) *connectome.Scan {
	for i := range scan.Values {
		scan.Values[i] = random.NormFloat64()
	}
	return scan
}

func TestWhatDoesNotBelongIsRefused(t *testing.T) {
	const subjects, regions = 80, 100
	study, random := simulate.New(simulate.Config{Subjects: subjects, Regions: regions, Seed: 3}), rand.New(rand.NewPCG(1, 1))
	scorers := map[connectome.Method]*modelpack.Scorer{}
	for _, method := range connectome.Methods() {
		c, err := study.Cohort(method)
		scorers[method] = train(t, c, err).NewScorer()
	}
	for method, scorer := range scorers {
		for i := subjects; i < subjects+20; i++ {
			features, err := scorer.Features(study.Scan(i))
			if err != nil {
				t.Fatalf("%s refused scan %d: %v", method, i, err)
			}
			own, upper := bare(features, regions), bare(upperOrder(features, regions), regions)
			for other, judge := range scorers {
				if _, err := judge.Score(own); (err == nil) != (other == method) {
					t.Errorf("%s on a bare %s vector: %v", other, method, err)
				}
			}
			for name, scan := range map[string]*connectome.Scan{
				"noise": noise(study.Scan(i), random), "shuffled regions": shuffled(study.Scan(i), random),
				"upper-triangle order": upper, "zeros": bare(make([]float32, len(features)), regions),
			} {
				if _, err := scorer.Score(scan); err == nil || !strings.Contains(err.Error(), "does not resemble") {
					t.Errorf("%s on %s: %v", method, name, err)
				}
			}
		}
	}
}

func TestRealScansAreAcceptedAndAnotherAtlasIsNot(t *testing.T) {
	dir, samples := need.ABIDE(t, "Outputs", "cpac", "filt_noglobal", "rois_cc200"), need.ABIDE(t, "samples")
	c, err := cohort.Load(t.Context(), dir, cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")})
	if err == nil {
		// Three sites train, so that most scans come from scanners that the pack never met.
		c.Members = slices.DeleteFunc(c.Members, func(m cohort.Member) bool { return !slices.Contains([]string{"YALE", "USM", "PITT"}, m.Site) })
	}
	packs := []*modelpack.Pack{train(t, c, err)}
	inputs, _ := source.Find(os.DirFS(dir))
	refused := 0
	for row := range batch.Score(t.Context(), packs, inputs, false) {
		if row.Refused {
			t.Logf("%s: %s", row.File, row.Note)
			refused++
		}
	}
	if refused*100 >= len(inputs) {
		t.Errorf("%d of %d scans were refused", refused, len(inputs))
	}
	for name, cause := range map[string]string{
		"sub-1_seg-Schaefer200_timeseries.tsv": "does not resemble a brain scan on this atlas",
		"sub-1_seg-Schaefer200_relmat.tsv":     "does not resemble a brain scan on this atlas",
		"SDSU_0050209_rois_cc200.1D":           "27 of 200 have no signal",
		"dparsf_CMU_a_0050642_rois_cc200.1D":   "",
		"OHSU_0050142_rois_cc200.1D":           "",
	} {
		input := source.File(filepath.Join(samples, name))
		for row := range batch.Score(t.Context(), packs, []source.Run{input}, false) {
			if row.Refused != (cause != "") || !strings.Contains(row.Note, cause) {
				t.Errorf("%s: refused %t, with the note %q", name, row.Refused, row.Note)
			}
		}
	}
}
