package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// denoisingJob scores a real scan that is painted into a noisy image, as the appliance does.
func denoisingJob(ctx context.Context, w workshop) (contest, error) {
	all, err := w.scanFiles(cc200Scans)
	atlasPath, atlasErr := w.real("Resources", "cc200_roi_atlas.nii.gz")
	if err := errors.Join(err, atlasErr); err != nil {
		return contest{}, err
	}
	pack, err := untrainedPack(ctx, connectome.Tangent, cc200Scans.atlas, evenly(all, 200))
	if err != nil {
		return contest{}, err
	}
	if pack.Atlas, err = atlasfile.Load(atlasPath); err != nil {
		return contest{}, err
	}
	painted, err := readSeries(evenly(all, 1))
	if err != nil {
		return contest{}, err
	}
	series, volume := painted[0], pack.Atlas.Volume
	header := nifti.Header{Size: volume.Size, Affine: volume.Affine, Volumes: abideGrid.Volumes, Space: nifti.MNI, RepetitionTime: 2}
	stem := filepath.Join(w.scratch, "sub-01_task-rest_")
	path := stem + "space-MNI152NLin6Asym_desc-preproc_bold.nii.gz"
	err = errors.Join(writeConfounds(stem+"desc-confounds_timeseries", header.Volumes), writeImage(path, header, func(voxel, t int) float64 {
		const baseline = 1000
		if region := int(volume.Voxels[voxel]); region > 0 {
			return baseline + series.Values[t%series.TimePoints*series.Regions+region-1]
		}
		return baseline
	}))
	if err != nil {
		return contest{}, err
	}
	scan, err := (&source.Reader{Atlas: pack.Atlas}).First(ctx, source.File(path))
	if err != nil {
		return contest{}, err
	}
	features, err := pack.NewScorer().Features(scan)
	return contest{
		peers:     []string{"denoising:nilearn_masker"},
		inputs:    map[string]any{"image": path, "atlas": atlasPath, "tr": header.RepetitionTime, "whitener": pack.Recipe.Whitener},
		run:       func() error { return scoreOnOneThread(ctx, pack, []string{path}, toResult) },
		answer:    func() []float64 { return appendFloats(nil, features) },
		weighed:   true,
		tolerance: featureTolerance,
	}, err
}

// writeConfounds makes up a table and its JSON file, as wide as fMRIPrep's are.
func writeConfounds(stem string, volumes int) error {
	names, described := strings.Fields("trans_x trans_y trans_z rot_x rot_y rot_z cosine00"), map[string]any{}
	for i := range 250 {
		name := fmt.Sprintf("a_comp_cor_%02d", i)
		names, described[name] = append(names, name), map[string]any{"Mask": "combined", "Method": "aCompCor", "Retained": true}
	}
	random, table := rand.New(rand.NewPCG(3, 4)), []byte(strings.Join(names, "\t")+"\n")
	for range volumes {
		for range names {
			table = fmt.Appendf(table, "%.10f\t", 1e-3*random.NormFloat64())
		}
		table[len(table)-1] = '\n'
	}
	description, err := json.Marshal(described)
	return errors.Join(err, os.WriteFile(stem+".tsv", table, 0o600), os.WriteFile(stem+".json", description, 0o600))
}
