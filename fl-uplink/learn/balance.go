package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/nn"
)

// Scans show their site plainly. Where the sites' mixes differ, a model could
// seem to work by telling sites apart, so each site evens out its own.

// byGroup returns the controls and the cases.
func byGroup(examples []nn.Example) (groups [2][]nn.Example) {
	for _, example := range examples {
		groups[int(example.Target)] = append(groups[int(example.Target)], example)
	}
	return groups
}

// balancedDescent gives the two groups equal weight. No subject counts more than
// twice, so a site that has few of one group counts for little.
func (s *Site) balancedDescent(ctx context.Context, change []float64, net *nn.Net, t *Task, examples []nn.Example) error {
	if t.Version == 0 {
		return s.descent(ctx, change, net, t, examples, 1)
	}
	groups := byGroup(examples)
	for i, group := range groups {
		if err := s.descent(ctx, change, net, t, group, 2*float64(max(len(groups[1-i]), 1))/float64(len(examples))); err != nil {
			return err
		}
	}
	return nil
}

// withShare draws as many examples as it can with that share of cases, or returns
// all if their share differs only by chance. It leaves examples out instead of
// weighting them, since a weight in a count would mark the site that it came from.
func withShare(examples []nn.Example, share float64, seed uint64) []nn.Example {
	groups, all := byGroup(examples), float64(len(examples))
	controls, cases := float64(len(groups[0])), float64(len(groups[1]))
	if math.Abs(cases-share*all) <= 2*math.Sqrt(all*share*(1-share)) {
		return examples
	}
	size, random := min(controls/(1-share), cases/share), rand.New(rand.NewPCG(seed, 3))
	for i, wanted := range []float64{size * (1 - share), size * share} {
		group := groups[i]
		random.Shuffle(len(group), func(a, b int) { group[a], group[b] = group[b], group[a] })
		groups[i] = group[:min(whole(wanted), len(group))]
	}
	return slices.Concat(groups[0], groups[1])
}
