package trainer_test

import (
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/shift"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

func TestRealScansAreScoredAlikeHoweverTheyWerePrepared(t *testing.T) {
	shift.Check(t, func(t *testing.T, c *cohort.Cohort) *modelpack.Pack { return signedPack(t, c, trainer.Options{}) })
}
