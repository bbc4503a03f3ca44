package simulation_test

import (
	"crypto/ed25519"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/simulation"
	"github.com/boldbox/boldbox/internal/hwtest/shift"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
)

func TestAFederatedPackScoresRealScansAlikeHoweverTheyWerePrepared(t *testing.T) {
	shift.Check(t, func(t *testing.T, c *cohort.Cohort) *modelpack.Pack {
		pack := must(simulation.Train(t.Context(), c, simulation.Options{Plan: learn.Plan{Seed: 1}, Divide: simulation.BySite})).Pack
		must(pack.Encode(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
		t.Logf("AUC %.3f, by %s", pack.Record.AUC, pack.Record.Method)
		return pack
	})
}
