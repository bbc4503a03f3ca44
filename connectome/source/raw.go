package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/extract"
	"github.com/boldbox/boldbox/internal/connectome/nifti"
	"github.com/boldbox/boldbox/internal/connectome/volume"
)

var errNoTissue = errors.New("a scan from the scanner needs the atlas's image and tissue maps: " + tissueAdvice)

// readExport reads a DICOM series. Its checksum is that of the pixels in order, which no file's name changes.
func (r *Reader) readExport(ctx context.Context, run Run) (*connectome.Scan, error) {
	series, err := run.series.Open()
	if err != nil {
		return nil, err
	}
	defer series.Close()
	if r.Checksum != nil {
		r.Checksum.restart(2*int64(series.Size[0]*series.Size[1]*series.Size[2])*int64(series.Volumes), run.copyPixels)
		series.Pixels = r.Checksum
	}
	scan, err := r.prepareRaw(ctx, run, extract.Run{
		Grid: series.Grid, Volumes: series.Volumes, RepetitionTime: series.RepetitionTime, SliceTimes: series.SliceTimes, SliceAxis: 2,
		Next: func(dst []float32) error {
			if err := series.Next(dst); err != nil {
				return fmt.Errorf("%w: %s", ErrIncomplete, Cause(err))
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	if scan.Notes = slices.Concat(series.Notes, scan.Notes); r.Checksum != nil {
		r.Checksum.finish()
	}
	return scan, nil
}

// isRaw reports whether an image is in the scanner's space, and its name claims no processing.
func (r Run) isRaw(h *nifti.Header, atlas *connectome.Atlas) bool {
	processed := r.Entity("space") != "" || r.Entity("desc") != "" || denoisedName.MatchString(r.base()) || strings.Contains(r.base(), "+orig")
	return !processed && h.Space != nifti.Talairach && r.otherSpace(h, atlas) != ""
}

func (r *Reader) readRawImage(ctx context.Context, run Run, image *nifti.Reader) (*connectome.Scan, error) {
	if run.Entity("echo") != "" {
		return nil, errors.New("it is one of several echoes: combine them first, as fMRIPrep does")
	}
	sidecar, err := run.Sidecar()
	if err != nil {
		return nil, err
	}
	raw := extract.Run{Grid: volume.Grid{Size: image.Size, Affine: image.Affine}, Volumes: image.Volumes, Next: image.Fill}
	raw.RepetitionTime = cmp.Or(sidecar.RepetitionTime, image.RepetitionTime)
	if raw.SliceTimes, raw.SliceAxis, err = sidecar.sliceTimes(raw.Size, raw.RepetitionTime); err != nil {
		return nil, err
	}
	return r.prepareRaw(ctx, run, raw)
}

// rawTurns bounds the memory of raw runs. One already keeps several cores
// busy, and a second lets others pass a run whose drive has stalled.
var rawTurns = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/4))

// prepareRaw takes a run from the scanner's volumes to denoised region series.
func (r *Reader) prepareRaw(ctx context.Context, run Run, raw extract.Run) (*connectome.Scan, error) {
	switch {
	case r.Atlas == nil || r.Atlas.Volume == nil || r.Atlas.Tissue == nil:
		return nil, errNoTissue
	case raw.RepetitionTime == 0:
		return nil, errors.New("its repetition time is unknown: give RepetitionTime in a JSON side file, or export it again")
	}
	select {
	case rawTurns <- struct{}{}:
		defer func() { <-rawTurns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	result, err := extractorOf(r.Atlas).Extract(ctx, raw, func(stage extract.Stage, share float64) {
		if r.Progress != nil {
			r.Progress(run, string(stage), share)
		}
	})
	if err != nil {
		return nil, err
	}
	scan := &connectome.Scan{Kind: connectome.Series, Regions: len(r.Atlas.Regions), TimePoints: raw.Volumes - result.Unsteady, Values: result.Regions}
	scan.RepetitionTime, scan.Preparation.Pipeline, scan.Registration = raw.RepetitionTime, connectome.OwnPipeline, result.Picture
	if run.Task == "" {
		scan.Notes = append(scan.Notes, "taken for rest, as it declares no task")
	}
	scan.Notes = append(scan.Notes, connectome.Quality{Unsteady: result.Unsteady}.Notes()...)
	if raw.SliceTimes == nil {
		scan.Notes = append(scan.Notes, "slice timing is unknown, and was not corrected")
	}
	result.Confounds.Pooled = r.partial
	strategy, _ := denoise.Named(r.Strategy)
	return scan, strategy.Prepare(scan, &result.Confounds)
}

type atlasExtractor struct {
	atlas *connectome.Atlas
	*extract.Extractor
}

// lastExtractor spares each run of a study the making of the same template.
var lastExtractor atomic.Pointer[atlasExtractor]

func extractorOf(atlas *connectome.Atlas) *extract.Extractor {
	last := lastExtractor.Load()
	if last == nil || last.atlas != atlas {
		last = &atlasExtractor{atlas, extract.New(atlas)}
		lastExtractor.Store(last)
	}
	return last.Extractor
}
