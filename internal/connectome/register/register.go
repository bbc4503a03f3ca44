// Package register finds where MNI space lies in a run's mean volume, with no
// anatomical scan. Call [NewTemplate] once, and then [Template.Register].
//
// The scan is fitted to tissue maps: by a similarity from twenty poses, by an
// affine from the best few, and then by a smooth displacement. A fit that cannot
// be shown to be right is refused.
package register

import (
	"errors"
	"math"

	"github.com/boldbox/boldbox/internal/connectome/volume"
)

// A Result is a registration, with the evidence for it.
type Result struct {
	Warp
	Quality
	// Flat is the mean volume without the coil's shading: about 1 in the brain.
	Flat volume.Volume
}

// Register returns the warp from MNI space to a mean volume. An error is a
// refusal, worded for a clinician, and comes with the best fit if there is one.
func (t *Template) Register(mean volume.Volume) (*Result, error) {
	if !(mean.Threshold() > 0) {
		return nil, errors.New("its images are blank")
	}
	flat, mask := flatten(mean)
	if _, size := mask.Centre(); !(size > 0) {
		return nil, errors.New("its images are blank")
	}
	measured := findMeasured(mean)
	coarse, medium, fine := prepare(flat, measured, &t.coarse), prepare(flat, measured, &t.medium), prepare(flat, measured, &t.fine)
	fits := t.refineAll(t.starts(mask), 4, func(f *fitter, g *fit) { f.affine(g, coarse, &t.coarse, similar, 16, 0.3) })
	fits = t.refineAll(fits, 2, func(f *fitter, g *fit) { f.affine(g, medium, &t.medium, general, 24, 0.05) })
	best, f := fits[0], t.newFitter()
	if math.IsInf(best.cost, 1) {
		return nil, errors.New("its images hold too little of a brain")
	}
	f.affine(&best, fine, &t.fine, general, 6, 0.05)
	r := &Result{Flat: flat, Quality: t.assess(&best, fine, fits)}
	f.bend(&best, fine, &t.fine)
	r.Warp = best.Warp
	return r, r.check()
}
