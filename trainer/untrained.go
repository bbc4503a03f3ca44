package trainer

import (
	"context"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Untrained returns a model's network with random weights, for benchmarks. The
// cohort gives only the reference and the ranges. The pack has no calibration or
// profile, so it can neither score nor be signed.
func Untrained(ctx context.Context, c *cohort.Cohort, model Model) (*modelpack.Pack, error) {
	if err := model.Packable(); err != nil {
		return nil, err
	}
	recipe, _, err := fitRecipe(ctx, c, nil, false)
	if err != nil {
		return nil, err
	}
	features, err := Embed(ctx, recipe, c.Members)
	if err != nil {
		return nil, err
	}
	examples := Examples(features, c.Members)
	net := nn.New(*model.Network, nn.FitInput(recipe.Regions, examples).For(recipe.Method), 1)
	net.Prune()
	// At a rate of zero, an epoch only finds the activations' ranges.
	if _, err := nn.NewTrainer(net, 0, len(examples), 1).Epoch(ctx, examples, nn.Float); err != nil {
		return nil, err
	}
	network, err := net.Export()
	if err != nil {
		return nil, err
	}
	return &modelpack.Pack{Model: model.Name, Atlas: c.Atlas, Recipe: recipe, Network: network}, nil
}
