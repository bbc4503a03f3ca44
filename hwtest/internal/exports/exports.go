// Package exports reads and lengthens real DICOM exports, for benchmarks. Call [Read] or [Resize].
package exports

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// Read finds a folder's first series, and gives use each volume, which is valid until the next.
func Read(ctx context.Context, folder string, use func(volume.Volume)) (*dicom.Run, error) {
	_, files, err := scanfile.FindWithOthers(scanfile.Dir(folder))
	all, scanErr := dicom.Scan(ctx, scanfile.Dir(folder), files)
	if err := errors.Join(err, scanErr); err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no DICOM series", folder)
	}
	r, err := all[0].Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	v := r.New()
	for range r.Volumes {
		if err := r.Next(v.Data); err != nil {
			return nil, err
		}
		use(v)
	}
	return r.Run, nil
}

// Resize writes an export into a new folder as mosaics, playing it forwards and backwards until it has that many volumes.
func Resize(ctx context.Context, from, to string, volumes int) error {
	var stored [][]float32
	run, err := Read(ctx, from, func(v volume.Volume) { stored = append(stored, slices.Clone(v.Data)) })
	if err := errors.Join(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	series := dicomwrite.Series{Grid: run.Grid, Patient: "resized", Description: "rest", Number: 1, RepetitionTime: run.RepetitionTime, SliceTimes: run.SliceTimes}
	for file, data := range series.Files(func(yield func([]float32) bool) {
		for t, lap := 0, 2*len(stored); t < volumes; t++ {
			if !yield(stored[min(t%lap, lap-1-t%lap)]) {
				return
			}
		}
	}) {
		if err := os.WriteFile(filepath.Join(to, fmt.Sprintf("%05d.dcm", file)), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
