// Package trainertest gives tests a small trained pack. Call [Pack].
package trainertest

import (
	"context"
	"crypto/ed25519"
	"slices"
	"sync"
	"testing"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var (
	key       = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	simulated = sync.OnceValue(func() *simulate.Study {
		return simulate.New(simulate.Config{Subjects: 120, Sites: 3, Regions: 40, TimePoints: 100, Effect: 2, Seed: 1})
	})
	trained = sync.OnceValues(func() ([]byte, error) {
		cohort, err := simulated().Cohort(connectome.Tangent)
		if err != nil {
			return nil, err
		}
		pack, _, err := trainer.Train(context.Background(), cohort, trainer.Options{Model: trainer.Models()[0]})
		if err != nil {
			return nil, err
		}
		pack.Serial = 1
		return pack.Encode(key)
	})
)

// Pack returns a signed pack of the default model, its owner's key, and the
// study of 120 subjects and 40 regions that it was trained on.
func Pack(tb testing.TB) (signed []byte, owner ed25519.PrivateKey, study *simulate.Study) {
	tb.Helper()
	signed, err := trained()
	if err != nil {
		tb.Fatal(err)
	}
	return slices.Clone(signed), key, simulated()
}
