package learn

import (
	"math"
	"math/rand/v2"

	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/trainer/split"
)

// Scans show their site plainly. Where the sites' mixes differ, a model could
// seem to work by telling sites apart, so each site evens out its own.

// groups holds the controls and then the cases.
type groups[T any] [2][]T

func byGroup(examples []nn.Example) (g groups[nn.Example]) {
	for _, example := range examples {
		g[int(example.Target)] = append(g[int(example.Target)], example)
	}
	return g
}

// withShare draws as many as it can with that share of cases, or returns all if
// their share differs only by chance. It leaves subjects out instead of
// weighting them, since a weight in a count would mark the site that it came from.
func (g groups[T]) withShare(share float64, seed uint64) groups[T] {
	controls, cases := float64(len(g[0])), float64(len(g[1]))
	if all := controls + cases; math.Abs(cases-share*all) <= 2*math.Sqrt(all*share*(1-share)) {
		return g
	}
	size, random := min(controls/(1-share), cases/share), rand.New(rand.NewPCG(seed, 3))
	for i, wanted := range []float64{size * (1 - share), size * share} {
		g[i] = split.Pick(g[i], random.Perm(len(g[i]))[:min(whole(wanted), len(g[i]))])
	}
	return g
}
