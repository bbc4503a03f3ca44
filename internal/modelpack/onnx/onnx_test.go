package onnx_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/modelpack/onnx"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/network"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func train(t *testing.T, name string) (*modelpack.Pack, [][]float32) {
	model := must(trainer.FindModel(name))
	c := must(simulate.New(simulate.Config{Subjects: 40, Sites: 2, Regions: 14, TimePoints: 80, Effect: 3, Seed: 1}).Cohort(model.Features))
	pack, _, err := trainer.Train(t.Context(), c, trainer.Options{Model: model, Epochs: 2})
	if err != nil {
		t.Fatal(err)
	}
	features := must(trainer.Embed(t.Context(), pack.Recipe, c.Members))
	var rows [][]float32
	for i := range features.Rows {
		rows = append(rows, features.Row(i))
	}
	return pack, rows
}

// halfSteps returns vectors that lie on ties, and as often as not beyond the int8 range.
func halfSteps(n *network.Network) [][]float32 {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float32, 100)
	for i := range rows {
		reach := 1 << (i % 11)
		for _, centre := range n.Centre {
			rows[i] = append(rows[i], centre+n.InputScale*float32(random.IntN(2*reach+1)-reach)/2)
		}
	}
	return rows
}

func TestTrainedNetworksMatchInONNXRuntime(t *testing.T) {
	python := need.Python(t, "onnx", "onnxruntime")
	for _, name := range []string{"compact", "qcnn", "rowcnn"} {
		t.Run(name, func(t *testing.T) {
			pack, rows := train(t, name)
			compare(t, python, pack, append(rows, halfSteps(pack.Network)...))
		})
	}
}

// Full-scale weights would saturate 16-bit products, and short shifts make ties common.
func TestTiesAndExtremesMatchInONNXRuntime(t *testing.T) {
	python := need.Python(t, "onnx", "onnxruntime")
	pack, _ := train(t, "compact")
	random := rand.New(rand.NewPCG(3, 4))
	layer := func(inputs, outputs int, weights ...int8) kernel.Dense {
		d := kernel.Dense{Inputs: inputs, Outputs: outputs, OutputZero: -3}
		factors := []kernel.Rescale{{Multiplier: 1, Shift: 1}, {Multiplier: -3, Shift: 2}, {Multiplier: 1}, {Multiplier: math.MaxInt32}, {Multiplier: math.MaxInt32, Shift: 62}, kernel.NewRescale(0.003)}
		for o := range outputs {
			d.Bias, d.Rescale = append(d.Bias, random.Int32N(9)-4), append(d.Rescale, factors[o%len(factors)])
			for range inputs {
				d.Weights = append(d.Weights, weights[random.IntN(len(weights))])
			}
		}
		return d
	}
	n, edges := pack.Network, len(pack.Network.Centre)
	n.Centre, n.InputScale = make([]float32, edges), 0.25
	n.Layers = []kernel.Dense{layer(edges, 64, -1, 0, 1), layer(64, 2, -127, 127)}
	compare(t, python, pack, halfSteps(n))
	n.Filters = []kernel.Dense{layer(n.Regions, 32, -1, 0, 1), layer(3*n.Regions, 32, -127, 127)}
	n.Layers, n.Tanh = n.Layers[1:], make([]int8, 256)
	for i := range n.Tanh {
		n.Tanh[i] = int8(i - 128)
	}
	compare(t, python, pack, halfSteps(n))
}

func compare(t *testing.T, python string, pack *modelpack.Pack, rows [][]float32) {
	t.Helper()
	n, path := pack.Network, filepath.Join(t.TempDir(), "model.onnx")
	if err := n.Validate(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, onnx.Encode(pack, "the card"), 0o644); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), python, "testdata/run.py", path)
	run.Stdin, run.Stderr = bytes.NewReader(must(json.Marshal(rows))), t.Output()
	var got struct {
		Probability []float64
		Outputs     [][network.Classes]int32
		AnswersNaN  bool
		Int8Bytes   int
		Metadata    map[string]string
	}
	if err := json.Unmarshal(must(run.Output()), &got); err != nil {
		t.Fatal(err)
	}
	runner := n.NewRunner()
	for i, row := range rows {
		outputs := runner.Run(row)
		if probability := pack.Calibration.Probability(n.Margin(outputs)); got.Outputs[i] != outputs || math.Abs(got.Probability[i]-probability) > 1e-6 {
			t.Fatalf("row %d gives %v and %v, not %v and %v", i, got.Outputs[i], got.Probability[i], outputs, probability)
		}
	}
	weights := len(n.Tanh)
	for _, layer := range slices.Concat(n.Filters, n.Layers) {
		weights += len(layer.Weights)
	}
	if got.Int8Bytes != weights {
		t.Errorf("the model has %d int8 values, not %d", got.Int8Bytes, weights)
	}
	if !got.AnswersNaN {
		t.Error("a vector with a NaN got a probability")
	}
	if got.Metadata["model_card"] != "the card" || got.Metadata["disclaimer"] != wording.Disclaimer {
		t.Errorf("the metadata is %q", got.Metadata)
	}
}
