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
	e := new(Extractor)
	parallel.Do(
		func() { e.template = register.NewTemplate(gm, wm, csf) },
		func() { e.places = newPlaces(atlas, gm, wm, csf) },
		func() { e.outline = newOutline(gm, wm) },
	)
	return e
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
	s, err := e.place(&r, mean, run.SliceAxis, len(motions))
	if err != nil {
		return r, err
	}
	for t := 0; t < len(steady); t += batchSize {
		s.sample(t, steady[t:min(t+batchSize, len(steady))], motions[t:])
	}
	done := len(steady)
	if err := run.stream(ctx, first, len(motions)-done, func(batch []volume.Volume) {
		progress(Realigning, float64(done)/float64(len(motions)))
		for i := range batch {
			motions[done+i] = motions[done-1]
		}
		aligner.AlignAll(batch, motions[done:])
		s.sample(done, batch, motions[done:])
		done += len(batch)
	}); err != nil {
		return r, err
	}
	for _, motion := range motions {
		for i, parameter := range aligner.Parameters(motion) {
			r.Confounds.Motion[i] = append(r.Confounds.Motion[i], parameter)
		}
	}
	s.gather(&r, e.places.regions, run.sliceLags())
	return r, nil
}

// place registers the mean volume, puts the fit in r, and returns a sampler for so many volumes.
func (e *Extractor) place(r *Result, mean volume.Volume, sliceAxis, volumes int) (*sampler, error) {
	fit, err := e.template.Register(mean)
	if fit != nil {
		r.Fit, r.Picture = fit.Quality, e.outline.draw(fit)
	}
	if err != nil {
		return nil, err
	}
	parts, noise, err := e.places.carry(fit, mean)
	if err != nil {
		return nil, err
	}
	return &sampler{bySlice(parts, noise, mean, sliceAxis, volumes), mean.Affine.Inverse(), make([][]float32, parallel.Workers())}, nil
}

// stream reads so many volumes into the buffers, each batch while work has the one before.
// A batch has a fixed size, so that the result does not depend on the number of cores.
func (run *Run) stream(ctx context.Context, buffers []volume.Volume, left int, work func([]volume.Volume)) error {
	size := min(batchSize, len(buffers)/2)
	var ready []volume.Volume
	for turn := 0; left > 0 || len(ready) > 0; turn++ {
		next, outcome := buffers[turn%2*size:][:min(size, left)], make(chan error, 1)
		go func() { outcome <- run.read(ctx, next) }()
		if len(ready) > 0 {
			work(ready)
		}
		if err := <-outcome; err != nil {
			return err
		}
		ready, left = next, left-len(next)
	}
	return nil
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
