package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
)

// resize writes an export's first series again as mosaics, playing it forwards and backwards until it has that many volumes.
func resize(ctx context.Context, from, to string, volumes int) error {
	_, files, err := scanfile.FindWithOthers(os.DirFS(from))
	all, scanErr := dicom.Scan(ctx, os.DirFS(from), files)
	if err := errors.Join(err, scanErr, os.Mkdir(to, 0o700)); err != nil {
		return err
	} else if len(all) == 0 {
		return fmt.Errorf("%s holds no DICOM series", from)
	}
	run, err := all[0].Open()
	if err != nil {
		return err
	}
	defer run.Close()
	stored := make([][]float32, run.Volumes)
	for t := range stored {
		stored[t] = make([]float32, run.Voxels())
		if err := run.Next(stored[t]); err != nil {
			return err
		}
	}
	series := dicomwrite.Series{Grid: run.Grid, Patient: "a72", Description: "rest", Number: 1, RepetitionTime: run.RepetitionTime, SliceTimes: run.SliceTimes}
	for file, data := range series.Files(func(yield func([]float32) bool) {
		for t, lap := 0, 2*len(stored); t < volumes && yield(stored[min(t%lap, lap-1-t%lap)]); t++ {
		}
	}) {
		if err := os.WriteFile(filepath.Join(to, fmt.Sprintf("%05d.dcm", file)), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
