package main

import (
	"compress/gzip"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
)

// abideGrid is that of ABIDE's preprocessed images, with a usual length of run.
var abideGrid = nifti.Header{
	Size: [3]int{61, 73, 61}, Volumes: 200, Space: nifti.MNI,
	Affine: [3][4]float64{{-3, 0, 0, 90}, {0, 3, 0, -126}, {0, 0, 3, -72}},
}

// imageJob reduces a generated image, saved under that name, to CC200's series.
func imageJob(name string) func(context.Context, workshop) (contest, error) {
	return func(ctx context.Context, w workshop) (contest, error) {
		atlasPath, err := w.real("Resources", "cc200_roi_atlas.nii.gz")
		if err != nil {
			return contest{}, err
		}
		atlas, err := atlasfile.Load(atlasPath)
		if err != nil {
			return contest{}, err
		}
		path := filepath.Join(w.scratch, name)
		var scan *connectome.Scan
		return contest{
			peers:  []string{"images:nilearn_masker", "images:numpy_means"},
			inputs: map[string]any{"image": path, "atlas": atlasPath},
			run: func() (err error) {
				scan, err = (&source.Reader{Atlas: atlas}).First(ctx, source.File(path))
				return err
			},
			answer:  func() []float64 { return scan.Values },
			weighed: true,
			// The peers round to float32. One stray voxel would move a mean by about 0.2.
			tolerance: 1e-3,
		}, writeImage(path, abideGrid, func(int, int) float64 { return 0 })
	}
}

// writeImage fills an ellipsoid of a brain mask's size with a signal and noise, and the rest with zeros.
func writeImage(path string, h nifti.Header, signal func(voxel, volume int) float64) error {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, h.Voxels()*h.Volumes)
	for i := range h.Voxels() {
		mm := h.Position(float64(i%h.Size[0]), float64(i/h.Size[0]%h.Size[1]), float64(i/h.Size[0]/h.Size[1]))
		if math.Hypot(math.Hypot(mm[0]/72, (mm[1]+18)/90), (mm[2]-8)/74) > 1 {
			continue
		}
		for at := i; at < len(values); at += h.Voxels() {
			values[at] = float32(signal(i, at/h.Voxels()) + 40*random.NormFloat64())
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if filepath.Ext(path) != ".gz" {
		return errors.Join(nifti.Write(file, h, values), file.Close())
	}
	// The standard library compresses as zlib does, which most tools use.
	zipped := gzip.NewWriter(file)
	return errors.Join(nifti.Write(zipped, h, values), zipped.Close(), file.Close())
}
