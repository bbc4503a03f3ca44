package modelpack

import (
	"cmp"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// Validity says whether a pack's record was measured on scans that were prepared as a given one was.
type Validity uint8

// The values of a Validity.
const (
	ValidityUnknown Validity = iota
	Validated
	NotValidated
)

// String returns the cell of a table: "true", "false", or nothing if unknown.
func (v Validity) String() string { return [...]string{"", "true", "false"}[v] }

// NotValidatedNote goes with every result that is [NotValidated].
const NotValidatedNote = "not yet validated for scans prepared this way"

// MeasuredOn returns the preparation of the scans that the pack's record is from.
func (p *Pack) MeasuredOn() connectome.Preparation {
	if p.Validation != nil {
		return cmp.Or(p.Validation.Preparation, p.Preparation)
	}
	return p.Preparation
}

// Validity judges a scan by its stated preparation, and by what its data show.
func (p *Pack) Validity(scan connectome.Preparation, shown profile.Differences) Validity {
	measured := p.MeasuredOn()
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(scan.Pipeline, measured.Pipeline) || differ(scan.Strategy, measured.Strategy) ||
		scan.Pipeline == connectome.OwnPipeline && measured.Pipeline != connectome.OwnPipeline {
		return NotValidated
	}
	same := scan == measured && scan.Pipeline != "" && scan.Strategy != ""
	shown &^= profile.Weak // noise is no way of preparing
	if v := p.Validation; v != nil {
		// Differences are from the training scans, and the later cohort may have had them too.
		if shown &^= v.Differences; same && v.Preparation == scan {
			return Validated
		}
	}
	switch {
	case shown != 0:
		return NotValidated
	case same:
		return Validated
	}
	return ValidityUnknown
}
