package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A scanSet is a folder of ABIDE's region series.
type scanSet struct{ strategy, atlas string }

var (
	cc200Scans = scanSet{"filt_noglobal", "cc200"}
	cc400Scans = scanSet{"filt_global", "cc400"}
)

const (
	scoredFiles = 16
	// featureTolerance is under a quarter of a real pack's int8 step.
	featureTolerance = 2e-4
)

func (w workshop) scanFiles(set scanSet) ([]string, error) {
	folder, err := w.real("Outputs", "cpac", set.strategy, "rois_"+set.atlas)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.1D"))
	if err == nil && len(paths) < 2*scoredFiles {
		err = fmt.Errorf("%w a whole cohort in %s", errNoScans, folder)
	}
	return paths, err
}

// evenly returns up to n of the items, which for files spreads them over the sites.
func evenly[T any](items []T, n int) []T {
	chosen := make([]T, min(n, len(items)))
	for i := range chosen {
		chosen[i] = items[(2*i+1)*len(items)/(2*len(chosen))]
	}
	return chosen
}

func readSeries(paths []string) (scans []*connectome.Scan, err error) {
	for _, path := range paths {
		scan, err := new(source.Reader).First(context.Background(), source.File(path))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		scans = append(scans, scan)
	}
	return scans, nil
}

// measureSeries finds the scans' connectivity on all cores.
func measureSeries(m connectome.Method, scans []*connectome.Scan) ([]cohort.Member, error) {
	members, failures := make([]cohort.Member, len(scans)), make([]error, len(scans))
	parallel.For(len(scans), func(_, i int) {
		members[i].Connectivity, failures[i] = m.Connectivity(scans[i])
	})
	return members, cmp.Or(failures...)
}

// untrainedPack has the default network with random weights, and a real reference.
func untrainedPack(ctx context.Context, m connectome.Method, atlas string, training []string) (*modelpack.Pack, error) {
	scans, err := readSeries(training)
	if err != nil {
		return nil, err
	}
	c := &cohort.Cohort{Method: m, Atlas: connectome.NumberedAtlas(atlas, scans[0].Regions, scans[0].RegionNames)}
	if c.Members, err = measureSeries(m, scans); err != nil {
		return nil, err
	}
	pack, err := trainer.Untrained(ctx, c, trainer.Models()[0])
	if err != nil {
		return nil, err
	}
	features, err := trainer.Embed(ctx, pack.Recipe, c.Members)
	if err != nil {
		return nil, err
	}
	pack.Profile = profile.Learn(trainer.Sample(features, c.Members))
	return pack, nil
}

// How far a job on files goes.
var (
	toResult   = batch.Options{ChecksumsLater: true} // as on the appliance's screen
	toChecksum = batch.Options{}                     // as in the score command's table
)

// fileJob scores files with every check, and with a reference from that
// many other scans. The peers' classifier is one dot product,
// which costs less than any network, so it is the features that must agree.
func fileJob(m connectome.Method, set scanSet, training int, o batch.Options) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		all, err := w.scanFiles(set)
		if err != nil {
			return contest{}, err
		}
		paths := evenly(all, scoredFiles)
		others := slices.DeleteFunc(all, func(path string) bool { return slices.Contains(paths, path) })
		pack, err := untrainedPack(ctx, m, set.atlas, evenly(others, training))
		if err != nil {
			return contest{}, err
		}
		features, err := scorersFeatures(pack, paths)
		return contest{
			peers:     []string{"features:nilearn_files", "features:numpy_files"},
			inputs:    map[string]any{"method": m, "paths": paths, "whitener": pack.Recipe.Whitener},
			run:       func() error { return scoreOnOneThread(ctx, pack, paths, o) },
			items:     len(paths),
			answer:    func() []float64 { return features },
			tolerance: featureTolerance,
		}, err
	}
}

func scorersFeatures(pack *modelpack.Pack, paths []string) (all []float64, err error) {
	scans, err := readSeries(paths)
	if err != nil {
		return nil, err
	}
	scorer := pack.NewScorer()
	for i, scan := range scans {
		features, err := scorer.Features(scan)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", paths[i], err)
		}
		all = appendFloats(all, features)
	}
	return all, nil
}

func appendFloats[T int8 | float32](all []float64, values []T) []float64 {
	for _, value := range values {
		all = append(all, float64(value))
	}
	return all
}

func scoreOnOneThread(ctx context.Context, pack *modelpack.Pack, paths []string, o batch.Options) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	runs, err := source.FindPaths(paths...)
	if err != nil {
		return err
	}
	visits, _ := source.Selection{AnyTask: true}.Visits(runs)
	for row := range batch.ScoreVisits(ctx, []*modelpack.Pack{pack}, visits, o) {
		if row.Refused {
			return fmt.Errorf("%s: %s", row.File, row.Note)
		}
	}
	return ctx.Err()
}

// cohortJob fits the reference to the CC200 series, which are in memory, and transforms them all.
func cohortJob(m connectome.Method, peers ...string) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		paths, err := w.scanFiles(cc200Scans)
		if err != nil {
			return contest{}, err
		}
		paths = evenly(paths, cmp.Or(w.scans, len(paths)))
		scans, err := readSeries(paths)
		rows := make([]int, len(paths))
		for i := range rows {
			rows[i] = i
		}
		compared := evenly(rows, scoredFiles)
		var features kernel.Matrix
		return contest{
			peers:    peers,
			inputs:   map[string]any{"method": m, "paths": paths, "compared": compared},
			allCores: true,
			run: func() (err error) {
				features, err = fitAndTransform(ctx, m, scans)
				return err
			},
			answer: func() (answer []float64) {
				for _, row := range compared {
					answer = appendFloats(answer, features.Row(row))
				}
				return answer
			},
			tolerance: featureTolerance,
		}, err
	}
}

func fitAndTransform(ctx context.Context, m connectome.Method, scans []*connectome.Scan) (kernel.Matrix, error) {
	members, err := measureSeries(m, scans)
	if err != nil {
		return kernel.Matrix{}, err
	}
	training := make([]*connectome.Connectivity, len(members))
	for i, member := range members {
		training[i] = member.Connectivity
	}
	recipe, err := connectome.Fit(m, training)
	if err != nil {
		return kernel.Matrix{}, err
	}
	return trainer.Embed(ctx, recipe, members)
}
