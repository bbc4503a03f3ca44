package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/klauspost/compress/gzip"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/dicom"
	"github.com/boldbox/boldbox/internal/connectome/dicom/dicomwrite"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/connectome/paint"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// The synthetic raw run has a size that is usual for a resting scan.
const (
	rawSide, rawSlices, rawVolumes = 64, 34, 200
	rawRepetitionTime              = 2.0
)

// An export is a synthetic run in memory, as a scanner would give it.
type export struct {
	// mosaics has a DICOM file for each volume. They take 59 MB.
	mosaics folder
	bytes   int
	// image holds the parts of a .nii.gz file, most of which share their memory.
	image [][]byte
}

// newExport paints a head that is made of the atlas's own tissue maps.
func newExport(ctx context.Context, atlas *connectome.Atlas) (*export, error) {
	const pixel, thickness, motion = 3.4, 4.2, 0.1 // millimetres
	random := rand.New(rand.NewPCG(17, 17))
	series := dicomwrite.Series{Patient: "synthetic", Description: "rest", Number: 1, RepetitionTime: rawRepetitionTime}
	series.Grid = volume.Grid{Size: [3]int{rawSide, rawSide, rawSlices}, Affine: volume.Affine{
		{-pixel, 0, 0, pixel * rawSide / 2}, {0, -pixel, 0, pixel*rawSide/2 - 14}, {0, 0, thickness, -60},
	}}
	for z := range rawSlices { // the even slices, and then the odd ones
		series.SliceTimes = append(series.SliceTimes, rawRepetitionTime*float64(z/2+z%2*rawSlices/2)/rawSlices)
	}
	head := paint.Synthetic(atlas, series.Grid, volume.Rotation(volume.Point{0.12, 0.03, -0.03}).After(volume.Scaling(0.92)))
	signals := syntheticSeries(len(atlas.Regions), rawVolumes)
	e := &export{mosaics: folder{}}
	for number, data := range series.Files(head.Volumes(signals, paint.Motion(rawVolumes, motion, random), random)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e.mosaics[fmt.Sprintf("IM%06d", number+1)], e.bytes = data, e.bytes+len(data)
	}
	return e, e.withRun(ctx, e.compress)
}

// withRun sorts the DICOM files by their headers, and opens their series.
func (e *export) withRun(ctx context.Context, use func(extract.Run) error) error {
	all, err := dicom.Scan(ctx, e.mosaics, e.mosaics.names())
	if err != nil {
		return err
	}
	series, err := all[0].Open()
	if err != nil {
		return err
	}
	defer series.Close()
	return use(extract.Run{
		Grid: series.Grid, Volumes: series.Volumes, RepetitionTime: series.RepetitionTime, SliceTimes: series.SliceTimes, SliceAxis: 2, Next: series.Next,
	})
}

// compress makes the image from the run's first volumes. A gzip file may be
// several in a row, so repeating them takes no more memory.
func (e *export) compress(run extract.Run) error {
	const distinct = 4
	values, next := make([]int16, 0, distinct*run.Voxels()), run.New().Data
	for range distinct {
		if err := run.Next(next); err != nil {
			return err
		}
		for _, value := range next {
			values = append(values, int16(value))
		}
	}
	var file bytes.Buffer
	if err := nifti.Write(&file, nifti.Header{Size: run.Size, Volumes: distinct, Affine: run.Affine, Space: nifti.Scanner}, values); err != nil {
		return err
	}
	header := file.Next(file.Len() - 2*len(values))
	const volumesField = 48
	binary.LittleEndian.PutUint16(header[volumesField:], uint16(run.Volumes))
	for _, part := range [][]byte{header, file.Bytes()} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(part); errors.Join(err, w.Close()) != nil {
			return errors.New("it cannot be compressed")
		}
		e.image = append(e.image, packed.Bytes())
	}
	for range run.Volumes/distinct - 1 {
		e.image = append(e.image, e.image[1])
	}
	return nil
}

func (e *export) readDICOM(ctx context.Context) error {
	return e.withRun(ctx, func(run extract.Run) (err error) {
		next := run.New().Data
		for t := 0; t < run.Volumes && err == nil; t++ {
			err = errors.Join(run.Next(next), ctx.Err())
		}
		return err
	})
}

func (e *export) readImage(ctx context.Context) error {
	parts := make([]io.Reader, len(e.image))
	for i, part := range e.image {
		parts[i] = bytes.NewReader(part)
	}
	image, err := nifti.NewReader(io.MultiReader(parts...))
	if err != nil {
		return err
	}
	values := make([]float32, image.Voxels())
	for t := 0; t < rawVolumes && err == nil; t++ {
		err = errors.Join(image.Fill(values), ctx.Err())
	}
	return err
}

func (e *export) imageBytes() int { return len(e.image[0]) + (len(e.image)-1)*len(e.image[1]) }
