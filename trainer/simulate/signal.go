package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/boldbox/boldbox/connectome"
)

// A region's signal is a weighted sum of shared sources, plus noise of its own.
// The weights are its loadings: a row a region, a column a source.
const (
	globalSource   = 0
	lateralSource  = 1 // left against right
	networkSources = 2 // the first of them; a source for each hub follows

	memory         = 0.55 // lag-one autocorrelation of sources and noise
	regionNoise    = 0.55
	subjectScatter = 0.11 // standard deviation of a subject's loadings
	siteScatter    = 0.03
	strengthSpread = 0.2 // of the logarithm of a source's strength in a subject

	// Subjects lie along one trait, and the groups overlap on it. That caps
	// the AUC whatever the number of subjects, as in real cohorts.
	traitGap      = 1.35 // between the groups' means, in standard deviations
	traitStrength = 0.9  // length of the change in loadings for one of them
)

var sources = networkSources + len(networks) + len(allHubs())

func allHubs() []r3.Vec {
	var hubs []r3.Vec
	for _, network := range networks {
		hubs = append(hubs, network.hubs...)
	}
	return hubs
}

func gaussian(distance, width float64) float64 {
	return math.Exp(-distance * distance / (2 * width * width))
}

// typicalLoadings ties each region to its network, its neighbours and its twin
// in the other hemisphere.
func typicalLoadings(atlas *connectome.Atlas) []float64 {
	loadings := make([]float64, len(atlas.Regions)*sources)
	hubs := allHubs()
	for r, region := range atlas.Regions {
		row := loadings[r*sources:][:sources]
		x := float64(region.MNI[0])
		left := r3.Vec{X: -math.Abs(x), Y: float64(region.MNI[1]), Z: float64(region.MNI[2])}
		own := networkAt(left)
		row[globalSource] = 0.2 + 0.35*gaussian(left.Z-30, 35)
		row[lateralSource] = 0.2 * math.Tanh(x/25)
		for network := range networks {
			row[networkSources+network] = 0.35 * gaussian(hubDistance(network, left), 18)
		}
		row[networkSources+own] += 0.35
		for h, hub := range hubs {
			row[networkSources+len(networks)+h] = 0.5 * gaussian(r3.Norm(r3.Sub(hub, left)), 18)
		}
	}
	return loadings
}

// traitLoadings is how the trait changes the loadings: a fifth of the regions
// are drawn towards one network and away from another.
func traitLoadings(regions int, random *rand.Rand) []float64 {
	change := make([]float64, regions*sources)
	for _, r := range random.Perm(regions)[:min(regions, max(regions/5, 8))] {
		pair := random.Perm(len(networks))
		change[r*sources+networkSources+pair[0]] = 1
		change[r*sources+networkSources+pair[1]] = -1
	}
	floats.Scale(traitStrength/floats.Norm(change, 2), change)
	return change
}

func scatter(values []float64, deviation float64, random *rand.Rand) {
	for i := range values {
		values[i] += deviation * random.NormFloat64()
	}
}

// Scan returns the time series of subject i, who may lie past Config.Subjects.
func (s *Study) Scan(i int) *connectome.Scan {
	random := s.random(scanStream, i)
	loadings := s.subjectLoadings(i, random)
	regions, timePoints := s.config.Regions, s.sites[s.siteOf(i)].timePoints
	scan := &connectome.Scan{
		Kind: connectome.Series, Regions: regions, TimePoints: timePoints,
		Values: make([]float64, regions*timePoints),
	}
	state := make([]float64, sources+regions)
	scatter(state, 1, random)
	source, noise := state[:sources], state[sources:]
	for row := range slices.Chunk(scan.Values, regions) {
		floats.Scale(memory, state)
		scatter(state, math.Sqrt(1-memory*memory), random)
		for r := range row {
			value := floats.Dot(loadings[r*sources:][:sources], source) + regionNoise*noise[r]
			// Four decimals are what a written scan holds.
			row[r] = math.Round(1e5*value) / 1e4
		}
	}
	return scan
}

func (s *Study) subjectLoadings(i int, random *rand.Rand) []float64 {
	subject := s.Subject(i)
	loadings := slices.Clone(s.sites[s.siteOf(i)].loadings)
	shift := s.config.Effect * traitGap / 2
	if !subject.Case {
		shift = -shift
	}
	floats.AddScaled(loadings, shift+random.NormFloat64(), s.trait)
	scatter(loadings, subjectScatter, random)

	strength := make([]float64, sources)
	for k := range strength {
		strength[k] = math.Exp(strengthSpread * random.NormFloat64())
	}
	strength[globalSource] *= 0.85 + 1.5*subject.Motion // motion moves all regions at once
	strength[lateralSource] *= 0.6 + subject.Age/40
	for row := range slices.Chunk(loadings, sources) {
		floats.Mul(row, strength)
	}
	return loadings
}
