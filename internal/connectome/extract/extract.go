// Package extract turns a run as the scanner made it into region series and
// their confounds. Call [New] once for an atlas, and [Extractor.Extract] for each run.
//
// A run is read once, a few volumes at a time. Its first volumes give the
// reference and the registration. The regions are then carried back to the
// scanner's voxels, so the run is never warped, and never held.
package extract

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/realign"
	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

// A Run is a series of volumes.
type Run struct {
	volume.Grid
	Volumes int
	// RepetitionTime is in seconds. SliceTimes, if known, has the seconds into it
	// at which each slice along SliceAxis was taken.
	RepetitionTime float64
	SliceTimes     []float64
	SliceAxis      int
	// Next fills dst with the next volume.
	Next func(dst []float32) error
}

// A Result has a row for each steady volume.
type Result struct {
	// Unsteady counts the first volumes that were left out.
	Unsteady int
	// Regions has each region's mean, or NaN for one that the run does not cover.
	Regions   []float64
	Confounds denoise.Confounds
	Fit       register.Quality
	// Picture shows the template's outline on the person's brain.
	Picture *image.Paletted
}

// A Stage is a step of [Extractor.Extract].
type Stage string

// The stages, in order.
const (
	Reading     Stage = "reading"
	Registering Stage = "registering"
	Realigning  Stage = "realigning"
)

// An Extractor is safe for concurrent use.
type Extractor struct {
	template *register.Template
	places   *places
	outline  *outline
}

// New takes a valid atlas with a volume and tissue maps.
func New(atlas *connectome.Atlas) *Extractor {
	gm, wm, csf := Maps(atlas.Tissue)
	return &Extractor{register.NewTemplate(gm, wm, csf), newPlaces(atlas, gm, wm, csf), newOutline(gm, wm)}
}

// Maps returns the probabilities of grey matter, white matter and fluid.
func Maps(t *connectome.Tissue) (gm, wm, csf volume.Volume) {
	of := func(levels []int8) volume.Volume {
		v := volume.Grid{Size: t.Size, Affine: t.Affine}.New()
		kernel.Dequantize(v.Data, levels, 1.0/127, 0)
		return v
	}
	return of(t.Grey), of(t.White), of(t.Fluid)
}

// Limits on a run.
const (
	MaxVoxels = 1 << 22 // in a volume
	// A brain's field of view is at least this many millimetres each way, in voxels no larger than this.
	leastReach, largestVoxel = 40, 8
)

func (run *Run) check() error {
	for axis, size := range run.Size {
		if spacing := run.Spacing(axis); spacing > largestVoxel {
			return fmt.Errorf("its voxels measure %.1f mm, and the limit is %d mm", spacing, largestVoxel)
		} else if reach := float64(size) * spacing; reach < leastReach {
			return fmt.Errorf("it is a slab of only %.0f mm, and the whole brain is needed", reach)
		}
	}
	if run.Voxels() > MaxVoxels {
		return fmt.Errorf("its volumes have %d voxels, and the limit is %d", run.Voxels(), MaxVoxels)
	}
	return nil
}

// Extract reads a run. An error that is not the run's own is a refusal, worded
// for a clinician. It comes with a Picture if the fit is the cause.
func (e *Extractor) Extract(ctx context.Context, run Run, progress func(Stage, float64)) (r Result, err error) {
	if err := run.check(); err != nil {
		return r, err
	}
	progress(Reading, 0)
	const firstBytes = 96 << 20
	first := make([]volume.Volume, min(run.Volumes, 24, firstBytes/4/run.Voxels()))
	for i := range first {
		first[i] = run.New()
	}
	if err := run.read(ctx, first); err != nil {
		return r, err
	}
	r.Unsteady = countUnsteady(first)
	steady := first[r.Unsteady:]
	motions := slices.Repeat([]volume.Affine{volume.Identity}, run.Volumes-r.Unsteady)
	// As in C-PAC, the volumes are aligned to one of them, and then to their mean.
	rough, err := realign.New(mostTypical(steady))
	if err != nil {
		return r, err
	}
	rough.AlignAll(steady, motions)
	mean := alignedMean(steady, motions)
	aligner, err := realign.New(mean)
	if err != nil {
		return r, err
	}
	aligner.AlignAll(steady, motions)

	progress(Registering, 0)
	fit, err := e.template.Register(mean)
	if fit != nil {
		r.Fit, r.Picture = fit.Quality, e.outline.draw(fit)
	}
	if err != nil {
		return r, err
	}
	s, err := e.places.sampler(fit, mean, run.SliceAxis)
	if err != nil {
		return r, err
	}

	sums := kernel.NewMatrix(len(motions), len(s.channels), nil)
	parallel.For(len(steady), func(_, t int) { s.sample(sums.Row(t), steady[t], motions[t]) })
	// The batch has a fixed size, so that the result does not depend on the number of cores.
	batch := first[:min(len(first), 8)]
	for done := len(steady); done < len(motions); done += len(batch) {
		progress(Realigning, float64(done)/float64(len(motions)))
		batch = batch[:min(len(batch), len(motions)-done)]
		if err := run.read(ctx, batch); err != nil {
			return r, err
		}
		for i := range batch {
			motions[done+i] = motions[done-1]
		}
		aligner.AlignAll(batch, motions[done:])
		parallel.For(len(batch), func(_, i int) { s.sample(sums.Row(done+i), batch[i], motions[done+i]) })
	}
	for _, motion := range motions {
		for i, parameter := range aligner.Parameters(motion) {
			r.Confounds.Motion[i] = append(r.Confounds.Motion[i], parameter)
		}
	}
	s.gather(&r, sums, run.sliceLags())
	return r, nil
}

func (run *Run) read(ctx context.Context, volumes []volume.Volume) error {
	for _, v := range volumes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := run.Next(v.Data); err != nil {
			return err
		}
		if !(kernel.MaxAbs(v.Data) < 1e15) {
			return errors.New("a volume holds values that are not finite")
		}
	}
	return nil
}
