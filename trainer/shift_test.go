package trainer_test

import (
	"math"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/hwtest/shift"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

func TestRealScansAreScoredAlikeHoweverTheyWerePrepared(t *testing.T) {
	shift.Check(t, func(t *testing.T, c *cohort.Cohort) *modelpack.Pack { return signedPack(t, c, trainer.Options{}) })
}

// The nuisance directions must not take the difference between unequal groups with them.
func TestRealScansOfUnequalGroupsAreToldApart(t *testing.T) {
	c, err := cohort.Load(t.Context(), need.ABIDE(t, "Outputs/cpac/filt_noglobal/rois_aal"), cohort.Options{Labels: need.ABIDE(t, "Phenotypic_V1_0b_preprocessed1.csv")})
	if err != nil {
		t.Fatal(err)
	}
	for i := range c.Members {
		c.Members[i].Case = c.Members[i].Sex == "female" // one in six
	}
	if r := signedPack(t, c, trainer.Options{}).Record; r.AUC < 0.68 || math.Abs(r.Sensitivity-r.Specificity) > 0.2 {
		t.Errorf("got %+v", r)
	}
}
