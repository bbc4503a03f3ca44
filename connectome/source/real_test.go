package source_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/split"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// spoil adds a baseline, a drift and a mixture of the confounds, which together have three times a region's variance.
func spoil(scan *connectome.Scan, c *denoise.Confounds, random *rand.Rand) []float32 {
	ramp, signal := make([]float64, scan.TimePoints), make([]float64, scan.TimePoints)
	for t := range ramp {
		ramp[t] = float64(t)
	}
	noises, values := append(append(c.Motion[:], c.Components...), ramp), make([]float32, len(scan.Values))
	for region := range scan.Regions {
		for t := range signal {
			signal[t] = scan.Values[t*scan.Regions+region]
		}
		spread := stat.StdDev(signal, nil)
		for _, noise := range noises {
			mean, deviation := stat.MeanStdDev(noise[:scan.TimePoints], nil)
			weight := random.NormFloat64() * spread / 2 / deviation
			for t := range signal {
				signal[t] += weight * (noise[t] - mean)
			}
		}
		for t, v := range signal {
			values[t*scan.Regions+region] = float32(10_000 + v)
		}
	}
	return values
}

func TestSpoiltScansComeBack(t *testing.T) {
	tables, dir := need.Confounds(t), need.ABIDE(t, "Outputs/cpac/filt_noglobal/rois_cc200")
	all := must(cohort.Load(t.Context(), dir, cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")}))
	fold := must(split.Stratified(all.Members, 5, 7)).Folds[0]
	pack, _, err := trainer.Train(t.Context(), all.With(split.Pick(all.Members, fold.Train)), trainer.Options{Model: trainer.Models()[0], Public: true})
	if err != nil {
		t.Fatal(err)
	}
	// The images have one voxel for each region.
	grid := &connectome.Volume{Size: [3]int{len(all.Atlas.Regions), 1, 1}, Affine: threeVoxels.Volume.Affine}
	for i := range all.Atlas.Regions {
		grid.Voxels = append(grid.Voxels, uint16(i+1))
	}
	reader, scorer := source.Reader{Atlas: &connectome.Atlas{Regions: all.Atlas.Regions, Volume: grid}}, pack.NewScorer()
	for _, path := range tables {
		rows, description := bytes.SplitAfter(must(os.ReadFile(path)), []byte("\n")), must(os.ReadFile(strings.TrimSuffix(path, "tsv")+"json"))
		var shifts, distances []float64
		refused, unnoticed := 0, 0
		for i, member := range split.Pick(all.Members, fold.Test) {
			scan := must(new(source.Reader).First(t.Context(), source.In(os.DirFS(dir), member.File)))
			scan.TimePoints = min(scan.TimePoints, len(rows)-2)
			scan.Values = scan.Values[:scan.TimePoints*scan.Regions]
			clean, err := scorer.Score(scan)
			if err != nil || scan.TimePoints < 90 {
				continue
			}
			before, text := clean.Probability, bytes.Join(rows[:1+scan.TimePoints], nil)
			values := spoil(scan, must(denoise.ReadTable(bytes.NewReader(text), bytes.NewReader(description))), rand.New(rand.NewPCG(1, uint64(i))))
			var image bytes.Buffer
			if err := nifti.Write(&image, nifti.Header{Size: grid.Size, Affine: grid.Affine, Volumes: scan.TimePoints, Space: nifti.MNI, RepetitionTime: 2}, values); err != nil {
				t.Fatal(err)
			}
			folder := fstest.MapFS{preproc: {Data: image.Bytes()}}
			if _, err := reader.First(t.Context(), source.In(folder, preproc)); err == nil {
				unnoticed++
			}
			folder[table], folder[strings.TrimSuffix(table, "tsv")+"json"] = &fstest.MapFile{Data: text}, &fstest.MapFile{Data: description}
			if scan, err = reader.First(t.Context(), source.In(folder, preproc)); err != nil {
				refused++
			} else if after, err := scorer.Score(scan); err != nil {
				refused++
			} else {
				shifts, distances = append(shifts, after.Probability-before), append(distances, math.Abs(after.Probability-before))
			}
		}
		bias, distance := stat.Mean(shifts, nil), stat.Mean(distances, nil)
		t.Logf("%s: %d scans are %.3f from clean, with a bias of %+.3f; %d refused; %d pass without the table", path, len(shifts), distance, bias, refused, unnoticed)
		if !(distance < 0.1 && math.Abs(bias) < 0.04) || 10*refused > len(shifts) || unnoticed > 0 {
			t.Fail()
		}
	}
}
