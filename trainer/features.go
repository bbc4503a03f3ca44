package trainer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// fitRecipe returns a recipe with a blurred reference and, unless the members
// are vectors, their blurred mean correlations. A fold needs those only to make a reference of.
func fitRecipe(ctx context.Context, c *cohort.Cohort, noise *blur.Noise, inFold bool) (recipe *connectome.Recipe, mean []float64, err error) {
	regions := len(c.Atlas.Regions)
	if c.Members[0].Vector != nil {
		return &connectome.Recipe{Method: connectome.Given, Regions: regions, Source: c.Fingerprint}, nil, nil
	}
	connectivities := make([]*connectome.Connectivity, len(c.Members))
	for i, member := range c.Members {
		connectivities[i] = member.Connectivity
	}
	if !inFold || c.Method == connectome.Tangent {
		if mean, err = noise.MeanCorrelations(connectivities); err != nil {
			return nil, nil, err
		}
	}
	if c.Method == connectome.Tangent {
		recipe, err = connectome.TangentAt(regions, mean)
		return recipe, mean, err
	}
	if recipe, err = connectome.Fit(c.Method, connectivities); err != nil || c.Method == connectome.Pearson || noise == nil {
		return recipe, mean, err
	}
	sample, err := Embed(ctx, recipe, nuisance.Sample(c.Members, nuisance.SampleSize))
	if err == nil {
		recipe, err = noise.Reference(recipe, blur.SpreadOf(sample, make([]float32, sample.Cols)), len(c.Members))
	}
	return recipe, mean, err
}

// Embed returns the members' feature vectors, a row each.
func Embed(ctx context.Context, recipe *connectome.Recipe, members []cohort.Member) (kernel.Matrix, error) {
	features := kernel.NewMatrix(len(members), connectome.Edges(recipe.Regions), nil)
	return features, embed(ctx, features, recipe, members)
}

func embed(ctx context.Context, features kernel.Matrix, recipe *connectome.Recipe, members []cohort.Member) error {
	extractors, failures := make([]*connectome.Extractor, parallel.Workers()), make([]error, len(members))
	for i := range extractors {
		extractors[i] = recipe.NewExtractor()
	}
	parallel.For(len(members), func(worker, i int) {
		if failures[i] = ctx.Err(); failures[i] != nil {
			return
		}
		if recipe.Method == connectome.Given {
			copy(features.Row(i), members[i].Vector)
		} else if err := extractors[worker].Embed(features.Row(i), members[i].Connectivity); err != nil {
			failures[i] = fmt.Errorf("%s: %w", members[i].File, err)
		}
	})
	return cmp.Or(failures...)
}

// Sample returns what a profile is learnt from.
func Sample(features kernel.Matrix, members []cohort.Member) profile.Sample {
	sample := profile.Sample{Features: features}
	if members[0].Connectivity != nil {
		sample.Quality = func(scan int) connectome.Quality { return members[scan].Connectivity.Quality() }
		sample.Correlations = func(scan int, dst []float32) { members[scan].Connectivity.Correlations(dst) }
	}
	return sample
}

// unlabelled wraps feature vectors for a network that is only to be run.
func unlabelled(features kernel.Matrix) []nn.Example {
	examples := make([]nn.Example, features.Rows)
	for i := range examples {
		examples[i].Features = features.Row(i)
	}
	return examples
}

// Examples pairs members' feature vectors with their groups.
func Examples(features kernel.Matrix, members []cohort.Member) []nn.Example {
	examples := unlabelled(features)
	for i, member := range members {
		examples[i].Target = indicator(member.Case)
	}
	return examples
}

func targets(examples []nn.Example) []float64 {
	values := make([]float64, len(examples))
	for i, example := range examples {
		values[i] = example.Target
	}
	return values
}
