package trainer_test

import (
	"math"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/hwtest/shift"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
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

// Folds make do with a smaller sample, but a pack may not.
func TestAPackIsGuardedByTheFullSample(t *testing.T) {
	c, err := simulate.New(simulate.Config{Subjects: 150, Regions: 40, Effect: 3, Seed: 2}).Cohort(connectome.Tangent)
	if err != nil {
		t.Fatal(err)
	}
	pack := signedPack(t, c, trainer.Options{Seed: 1})
	sums, err := nuisance.Sums(t.Context(), c.Atlas, pack.Recipe, nuisance.Sample(c.Members, nuisance.SampleSize), 1)
	if err != nil {
		t.Fatal(err)
	}
	weights := make([]float32, sums.Cols)
	kernel.Dequantize(weights, pack.Network.Layers[0].Weights[:sums.Cols], 1, 0)
	all, along := kernel.Dot(weights, weights), nuisance.NewBasis(sums).Remove(weights)
	if share := kernel.Dot(along, along) / all; len(along) == 0 || share > 1e-4 {
		t.Errorf("%.2g of the weights' power lies along %d directions", share, len(along))
	}
}
