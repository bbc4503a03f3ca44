package modelpack

import (
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Validation says on whom a pack was tested and calibrated after its
// training. The pack's Record is then from that cohort.
type Validation struct {
	Cohort      Cohort
	Preparation connectome.Preparation `json:",omitzero"`
	// Differences are those from the training scans that were common in the cohort.
	Differences profile.Differences `json:",omitempty"`
	// TrainingRecord is the record that the pack first had.
	TrainingRecord Record
}

// TrainingRecord returns the record from the pack's training, even if it has been validated since.
func (p *Pack) TrainingRecord() Record {
	if p.Validation != nil {
		return p.Validation.TrainingRecord
	}
	return p.Record
}

// LastFeatures returns the feature vector of the scan that was just scored. It is valid until the next scan.
func (s *Scorer) LastFeatures() []float32 { return s.features }
