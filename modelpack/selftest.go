package modelpack

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/modelpack/network"
)

// ErrSelfTest is the cause of every failure of [Pack.SelfTest].
var ErrSelfTest = errors.New("fails its self-test")

const (
	testVectors    = 4
	testLevels     = 1021 // a prime, so the repeats line up with no row or register
	testTimePoints = 96
	testFeatures   = 1024 // at most this many are compared

	// Float sums differ between processors in their last bits.
	featureTolerance     = 1e-3
	probabilityTolerance = 1e-9
)

// A selfTest holds random inputs, and what the machine that signed the pack made of them.
type selfTest struct {
	// Levels are inputs of the network in int8 steps, each repeated to its width.
	Levels [][]int8
	// Series has a row for each time point. It is empty if the pack takes only vectors.
	Series []int8
	Want   answers
}

type answers struct {
	Outputs       [][network.Classes]int32
	Probabilities []float64
	Features      []float32 // of the series, evenly sampled
}

func newSelfTest(p *Pack) (t selfTest, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(reach int) int8 { return int8(random.IntN(2*reach+1) - reach) }
	for v := range testVectors {
		levels := make([]int8, testLevels)
		for i := range levels {
			levels[i] = draw(127 >> v)
		}
		t.Levels = append(t.Levels, levels)
	}
	if p.Recipe.Method != connectome.Given {
		for range testTimePoints {
			shared := draw(40) // correlates the regions, as in a brain
			for range p.Recipe.Regions {
				t.Series = append(t.Series, shared+draw(80))
			}
		}
	}
	t.Want, err = t.run(p)
	return t, err
}

func (t selfTest) run(p *Pack) (got answers, err error) {
	features, runner := make([]float32, len(p.Network.Centre)), p.Network.NewRunner()
	for _, levels := range t.Levels {
		if len(levels) == 0 {
			return got, errors.New("a vector is empty")
		}
		// Each value lies in the middle of its step, so all processors quantise it alike.
		for i, centre := range p.Network.Centre {
			features[i] = centre + float32(float32(levels[i%len(levels)])*p.Network.InputScale)
		}
		outputs := runner.Run(features)
		got.Outputs = append(got.Outputs, outputs)
		got.Probabilities = append(got.Probabilities, p.Calibration.Probability(p.Network.Margin(outputs)))
	}
	if len(t.Series) == 0 {
		return got, nil
	}
	scan := &connectome.Scan{Regions: p.Recipe.Regions, TimePoints: len(t.Series) / p.Recipe.Regions}
	for _, value := range t.Series {
		scan.Values = append(scan.Values, float64(value))
	}
	if err := p.Recipe.NewExtractor().Extract(features, scan); err != nil {
		return got, err
	}
	for i := 0; i < len(features); i += len(features)/testFeatures + 1 {
		got.Features = append(got.Features, features[i])
	}
	return got, nil
}

// SelfTest checks that this machine computes what the pack's maker did, on
// synthetic inputs that the pack carries.
func (p *Pack) SelfTest() error {
	got, err := p.test.run(p)
	want := p.test.Want
	switch {
	case err != nil:
	case len(want.Outputs) == 0:
		err = errors.New("it carries no test vectors")
	case !slices.Equal(got.Outputs, want.Outputs):
		err = errors.New("the network's outputs differ from its maker's")
	case !within(probabilityTolerance, got.Probabilities, want.Probabilities):
		err = errors.New("the probabilities differ from its maker's")
	case !within(featureTolerance, got.Features, want.Features):
		err = errors.New("the features differ from its maker's")
	default:
		return nil
	}
	return fmt.Errorf("the pack %w: %w", ErrSelfTest, err)
}

func within[Float float32 | float64](tolerance float64, got, want []Float) bool {
	return slices.EqualFunc(got, want, func(a, b Float) bool { return math.Abs(float64(a-b)) <= tolerance })
}
