package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/hwtest/internal/exports"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// The folders of real exports.
const (
	mosaicExport = "siemens"
	slicesExport = "philips"
)

var errNoExports = errors.New("needs real exports: give -raw")

func (w workshop) export(name string) (string, error) {
	path := filepath.Join(w.raw, name)
	if _, err := os.Stat(path); w.raw == "" || err != nil {
		return "", fmt.Errorf("%w a folder with %s", errNoExports, name)
	}
	return path, nil
}

// rawJob scores an export as the score command does. No two chains give the same
// series, so the connectomes must correlate: sound chains reach 0.8, and a mirrored brain 0.7 at most.
func rawJob(export, peer string) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		folder, err := w.export(export)
		tissue, tissueErr := w.export("tissue")
		all, scansErr := w.scanFiles(cc200Scans)
		atlas, atlasErr := w.real("Resources", "cc200_roi_atlas.nii.gz")
		if err := cmp.Or(err, tissueErr, scansErr, atlasErr); err != nil {
			return contest{}, err
		}
		pack, err := untrainedPack(ctx, connectome.Tangent, cc200Scans.atlas, evenly(all, 200))
		if err != nil {
			return contest{}, err
		}
		if pack.Atlas, err = atlasfile.Load(atlas); err != nil {
			return contest{}, err
		}
		if pack.Atlas.Tissue, err = atlasfile.LoadTissue(tissue); err != nil {
			return contest{}, err
		}
		runs, err := source.FindPaths(folder)
		if err != nil {
			return contest{}, err
		}
		scan, err := (&source.Reader{Atlas: pack.Atlas}).First(ctx, runs[0])
		if err != nil {
			return contest{}, err
		}
		edges := make([]float32, connectome.Edges(scan.Regions))
		err = (&connectome.Recipe{Method: connectome.Pearson, Regions: scan.Regions}).NewExtractor().Extract(edges, scan)
		return contest{
			peers: []string{peer},
			needs: &antsPeers,
			inputs: map[string]any{
				"export": folder, "tissue": tissue, "atlas": atlas, "whitener": pack.Recipe.Whitener,
				"tr": scan.RepetitionTime, "steady": scan.TimePoints,
			},
			run:        func() error { return scoreOnOneThread(ctx, pack, []string{folder}, toResult) },
			answer:     func() []float64 { return appendFloats(nil, edges) },
			difference: unlikeness,
			weighed:    true,
			tolerance:  0.25,
		}, err
	}
}

// unlikeness is 1 less the correlation.
func unlikeness(ours, theirs []float64) float64 { return 1 - stat.Correlation(ours, theirs, nil) }

// voxelsJob finds a series in its folder, and reads each volume as floats.
func voxelsJob(export string) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		folder, err := w.export(export)
		if err != nil {
			return contest{}, err
		}
		// A volume's mean and centre of mass are the same, whichever way round it is stored.
		var answer []float64
		_, err = exports.Read(ctx, folder, func(v volume.Volume) {
			var sum float64
			var centre volume.Point
			for i, at := range v.Positions() {
				sum += float64(v.Data[i])
				floats.AddScaled(centre[:], float64(v.Data[i]), at[:])
			}
			answer = append(answer, sum/float64(len(v.Data)), centre[0]/sum, centre[1]/sum, centre[2]/sum)
		})
		return contest{
			peers:  []string{"raw:dcm2niix_alone"},
			needs:  &antsPeers,
			inputs: map[string]any{"export": folder},
			run: func() error {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
				_, err := exports.Read(ctx, folder, func(volume.Volume) {})
				return err
			},
			answer:    func() []float64 { return answer },
			tolerance: 0.01,
		}, err
	}
}
