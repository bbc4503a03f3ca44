package main

import (
	"encoding/json"
	"math"
	"math/rand/v2"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/network"
)

// A statedNetwork has random weights, in the form that network.py reads.
type statedNetwork struct {
	regions         int
	filters, layers []statedLayer
}

// A statedLayer's bias does not have its input's zero point folded in.
type statedLayer struct {
	Weights    int8Bytes `json:"weights"`
	Bias       []int32   `json:"bias"`
	Factors    []float32 `json:"factors"`
	OutputZero int8      `json:"output_zero"`
}

// int8Bytes travel as base64, since millions of JSON numbers are slow to read.
type int8Bytes []int8

func (values int8Bytes) MarshalJSON() ([]byte, error) {
	data := make([]byte, len(values))
	for i, value := range values {
		data[i] = byte(value)
	}
	return json.Marshal(data)
}

func randomQCNN(regions int) statedNetwork {
	var widths []int
	for _, hidden := range nn.QCNN().Hidden {
		widths = append(widths, hidden.Units)
	}
	return randomStack(regions, append(widths, network.Classes)...)
}

// prunedQCNN keeps every fourth of the first layer's blocks, as training does.
func prunedQCNN(regions int) statedNetwork {
	s, inputs := randomQCNN(regions), connectome.Edges(regions)
	first := s.layers[0]
	for o := range first.Bias {
		for from := 0; from < inputs; from += kernel.BlockInputs {
			if (o/kernel.BlockOutputs+from/kernel.BlockInputs)%4 != 0 {
				clear(first.Weights[o*inputs:][from:min(from+kernel.BlockInputs, inputs)])
			}
		}
		first.Factors[o] *= 2
	}
	return s
}

func randomRowCNN(regions int) statedNetwork {
	s, random, shape := statedNetwork{regions: regions}, rand.New(rand.NewPCG(1, 2)), nn.RowCNN()
	for height := 1; height <= shape.MaxHeight; height++ {
		bank := randomLayer(random, height*regions, shape.Filters)
		for o, factor := range bank.Factors {
			bank.Bias[o] -= int32(3.5 * levelSpread / factor) // about the greatest response
		}
		s.filters = append(s.filters, bank)
	}
	s.layers = []statedLayer{randomLayer(random, shape.MaxHeight*shape.Filters, network.Classes)}
	return s
}

// randomStack has a ReLU after each layer but the last.
func randomStack(regions int, widths ...int) statedNetwork {
	s, random, inputs := statedNetwork{regions: regions}, rand.New(rand.NewPCG(1, 2)), connectome.Edges(regions)
	for i, outputs := range widths {
		layer := randomLayer(random, inputs, outputs)
		if i < len(widths)-1 {
			layer.OutputZero = math.MinInt8
		}
		s.layers, inputs = append(s.layers, layer), outputs
	}
	return s
}

// randomLayer scales its outputs so that signals neither fade nor saturate.
func randomLayer(random *rand.Rand, inputs, outputs int) statedLayer {
	layer := statedLayer{Weights: bellLevels(random, inputs*outputs)}
	for range outputs {
		layer.Bias = append(layer.Bias, random.Int32N(2000)-1000)
		layer.Factors = append(layer.Factors, float32((1+random.Float64()/2)/levelSpread/math.Sqrt(float64(inputs))))
	}
	return layer
}

// levelSpread puts the limits of an int8 at four standard deviations.
const levelSpread = 32

// bellLevels are normal, as trained weights and features roughly are. Uniform
// ones would saturate ONNX Runtime's quickest loop, and so rule it out.
func bellLevels(random *rand.Rand, n int) []int8 {
	levels := make([]int8, n)
	for i := range levels {
		levels[i] = int8(min(max(math.Round(levelSpread*random.NormFloat64()), -127), 127))
	}
	return levels
}

// network returns it as an opened pack would hold it, with an input step of 1.
func (s statedNetwork) network() (*network.Network, error) {
	n := &network.Network{
		Regions: s.regions, Centre: make([]float32, connectome.Edges(s.regions)),
		InputScale: 1, OutputScales: [network.Classes]float64{1, 1},
	}
	for _, bank := range s.filters {
		n.Filters = append(n.Filters, bank.dense(0))
	}
	for level := math.MinInt8; level <= math.MaxInt8; level++ { // on network.py's scales
		n.Tanh = append(n.Tanh, int8(min(math.Round(128*math.Tanh(float64(level)/32)), math.MaxInt8)))
	}
	var inputZero int8
	for _, layer := range s.layers {
		n.Layers, inputZero = append(n.Layers, layer.dense(inputZero)), layer.OutputZero
	}
	if err := n.Validate(); err != nil {
		return nil, err
	}
	n.Prepare()
	return n, nil
}

func (l statedLayer) dense(inputZero int8) kernel.Dense {
	d := kernel.Dense{Inputs: len(l.Weights) / len(l.Bias), Outputs: len(l.Bias), Weights: []int8(l.Weights), OutputZero: l.OutputZero}
	for o, bias := range l.Bias {
		for _, w := range l.Weights[o*d.Inputs:][:d.Inputs] {
			bias -= int32(inputZero) * int32(w)
		}
		d.Bias, d.Rescale = append(d.Bias, bias), append(d.Rescale, kernel.NewRescale(float64(l.Factors[o])))
	}
	return d
}
