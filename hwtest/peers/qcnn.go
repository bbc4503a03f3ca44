package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// levelTolerance allows for the peers' rescaling, which is in float32 or rounds
// ties upwards. A step's difference in one layer carries on through the rest.
const levelTolerance = 2

// alone scores one vector of floats, as a pack does, with a network of that make.
func alone(draw func(regions int) statedNetwork, regions int) func(context.Context, workshop) (contest, error) {
	return func(context.Context, workshop) (contest, error) {
		return draw(regions).onVector(bellLevels(rand.New(rand.NewPCG(3, 4)), connectome.Edges(regions)))
	}
}

func (s statedNetwork) onVector(x []int8) (contest, error) {
	n, err := s.network()
	if err != nil {
		return contest{}, err
	}
	features, runner, rows := make([]float32, len(x)), n.NewRunner(), 1
	kernel.Dequantize(features, x, 1, 0)
	if len(n.Filters) > 0 {
		matrix := make([]int8, s.regions*s.regions)
		network.Unfold(matrix, x, n.Diagonal, s.regions)
		x, rows = matrix, s.regions
	}
	var outputs [network.Classes]int32
	return s.contest(x, rows, true, func() { outputs = runner.Run(features) }, func() []int8 {
		levels := make([]int8, len(outputs))
		n.Layers[len(n.Layers)-1].Requantize(levels, outputs[:])
		return levels
	}), nil
}

// inBatch runs qcnn's layers on 64 int8 vectors at once.
func inBatch(regions int) func(context.Context, workshop) (contest, error) {
	const batch = 64
	return func(context.Context, workshop) (contest, error) {
		s := randomQCNN(regions)
		n, err := s.network()
		if err != nil {
			return contest{}, err
		}
		activations := [][]int8{bellLevels(rand.New(rand.NewPCG(3, 4)), batch*len(n.Centre))}
		for _, layer := range n.Layers {
			activations = append(activations, make([]int8, batch*layer.Outputs))
		}
		acc := make([]int32, batch*n.Layers[0].Outputs)
		return s.contest(activations[0], batch, false, func() {
			for i := range n.Layers {
				n.Layers[i].Forward(activations[i+1], acc, activations[i], batch)
			}
		}, func() []int8 { return activations[len(n.Layers)] }), nil
	}
}

// contest gives the peers the network and rows of x, as floats or as they are.
func (s statedNetwork) contest(x []int8, rows int, asFloats bool, run func(), levels func() []int8) contest {
	return contest{
		peers: []string{"dense:litert", "qlinear:fastest"},
		inputs: map[string]any{
			"x": int8Bytes(x), "rows": rows, "float": asFloats,
			"filters": s.filters, "layers": s.layers, "tolerance": levelTolerance,
		},
		run:       func() error { run(); return nil },
		answer:    func() []float64 { return appendFloats(nil, levels()) },
		tolerance: levelTolerance,
	}
}

// compactAgainstQCNN scores a vector with compact, while the peers run qcnn on
// it. They are held to our qcnn's answer, and compact to a plain loop's. The
// vector names no recipe, so it goes through every check of resemblance.
func compactAgainstQCNN(regions int) func(context.Context, workshop) (contest, error) {
	return func(context.Context, workshop) (contest, error) {
		cohort := patternedVectors(100, connectome.Edges(regions))
		x, scan := make([]int8, cohort.Cols), &connectome.Scan{Kind: connectome.Vector, Regions: regions}
		kernel.Quantize(x, cohort.Row(0), 1, 0, -127)
		c, err := randomQCNN(regions).onVector(x)
		if err != nil {
			return contest{}, err
		}
		compact, err := randomStack(regions, network.Classes).network()
		if err != nil {
			return contest{}, err
		}
		layer := &compact.Layers[0]
		want := [network.Classes]int32(layer.Bias)
		for i, level := range x {
			scan.Values = append(scan.Values, float64(level))
			for class := range want {
				want[class] += int32(level) * int32(layer.Weights[class*len(x)+i])
			}
		}
		scorer := (&modelpack.Pack{
			Recipe:  &connectome.Recipe{Method: connectome.Given, Regions: regions},
			Network: compact,
			Profile: profile.Learn(profile.Sample{Features: cohort}),
		}).NewScorer()
		err = c.run() // for the answer that the peers must give
		c.run = func() error {
			result, err := scorer.Score(scan)
			if err == nil && result.Outputs != want {
				return fmt.Errorf("compact gave %v instead of %v", result.Outputs, want)
			}
			return err
		}
		return c, err
	}
}

// patternedVectors gives each feature a mean and a spread of its own.
func patternedVectors(scans, edges int) kernel.Matrix {
	random, vectors := rand.New(rand.NewPCG(5, 6)), kernel.NewMatrix(scans, edges, nil)
	for edge := range edges {
		mean, spread := 20*random.NormFloat64(), 10+20*random.Float64()
		for scan := range scans {
			vectors.Row(scan)[edge] = float32(math.Round(mean + spread*random.NormFloat64()))
		}
	}
	return vectors
}
