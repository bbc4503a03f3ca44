package learn

import (
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// SetFeatures spares a site the work of embedding its scans.
func (s *Site) SetFeatures(recipe *connectome.Recipe, of func(cohort.Member) []float32) {
	s.recipe, s.features = recipe.Fingerprint(), kernel.NewMatrix(s.Scans(), connectome.Edges(recipe.Regions), nil)
	for i, member := range s.cohort.Members {
		copy(s.features.Row(i), of(member))
	}
}
