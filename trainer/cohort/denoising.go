package cohort

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/denoise"
)

// strategy names the way to denoise the runs that need it.
func (l *loader) strategy() string {
	if l.Pack != nil {
		return cmp.Or(l.Preparation.Strategy, l.Pack.MeasuredOn().Strategy)
	}
	return cmp.Or(l.Preparation.Strategy, l.Strategy)
}

// recordDenoising adds boldbox's own denoising to the cohort's preparation, if all the scans share it.
func (l *loader) recordDenoising(entries []entry) error {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.denoised })
	if i < 0 {
		return nil
	}
	if _, known := denoise.Named(l.Preparation.Strategy); !known && l.Preparation.Strategy != "" {
		return fmt.Errorf("these scans need denoising, and boldbox has no strategy %q: give --strategy with one of %s",
			l.Preparation.Strategy, strings.Join(source.Strategies(), ", "))
	}
	if done := entries[i].prepared; !slices.ContainsFunc(entries, func(e entry) bool { return e.prepared != done }) {
		l.Cohort.Preparation.Pipeline, l.Cohort.Preparation.Strategy = cmp.Or(l.Preparation.Pipeline, done.Pipeline), done.Strategy
	}
	return nil
}
