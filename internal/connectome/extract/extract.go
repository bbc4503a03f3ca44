// Package extract turns a run as the scanner made it into region series and
// their confounds. Call [New] once for an atlas, and [Extractor.Extract] for each run.
//
// A run is read once, a few volumes at a time. Its first volumes give the
// reference and the registration. The regions are then carried back to the
// scanner's voxels, so the run is never warped, and never held.
package extract

import (
	"context"
	"image"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
	"github.com/boldbox/boldbox/internal/connectome/register"
	"github.com/boldbox/boldbox/internal/connectome/volume"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/kernel"
)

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

// Extract reads a run. An error that is not the run's own is a refusal, worded
// for a clinician. It comes with a Picture if the fit is the cause.
func (e *Extractor) Extract(ctx context.Context, run Run, progress func(Stage, float64)) (r Result, err error) {
	if err := run.check(); err != nil {
		return r, err
	}
	progress(Reading, 0)
	first, err := run.readFirst(ctx)
	if err != nil {
		return r, err
	}
	r.Unsteady = countUnsteady(first)
	steady := first[r.Unsteady:]
	motions := make([]volume.Affine, run.Volumes-r.Unsteady)
	mean, aligner, err := alignFirst(steady, motions)
	if err != nil {
		return r, err
	}

	progress(Registering, 0)
	fit, err := e.register(&r, mean)
	if err != nil {
		return r, err
	}
	s, err := e.places.sampler(fit, mean, run.SliceAxis, len(motions))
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
	s.gather(&r, run.sliceLags())
	return r, nil
}

// register puts the evidence for the fit in r, even if it is refused.
func (e *Extractor) register(r *Result, mean volume.Volume) (*register.Result, error) {
	fit, err := e.template.Register(mean)
	if fit != nil {
		r.Fit, r.Picture = fit.Quality, e.outline.draw(fit)
	}
	return fit, err
}
