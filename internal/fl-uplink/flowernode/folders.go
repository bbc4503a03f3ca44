package flowernode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/npy"
	"github.com/boldbox/boldbox/modelpack"
)

// The ServerApp reads the first two, and writes all three.
const (
	taskFile    = "task.cbor"
	weightsFile = "weights.npy"
	metricsFile = "metrics.json"
)

// WriteStart fills the folder that the ServerApp starts from, given a run from [learn.Resume].
func WriteStart(dir string, run *learn.Run) error {
	if _, err := os.Stat(filepath.Join(dir, metricsFile)); err == nil {
		return fmt.Errorf("%s holds a run's result, which would be overwritten", dir)
	}
	template, err := run.Template()
	if err := cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return cmp.Or(
		durable.Replace(filepath.Join(dir, taskFile), template, 0o644),
		durable.Replace(filepath.Join(dir, weightsFile), npy.Encode(run.Weights(), ""), 0o644),
	)
}

// totals are the nodes' metrics, added up.
type totals struct {
	Examples                 uint32 `json:"num-examples"`
	Nodes, Noised, Simulated int
	Margins                  []float64
}

// Finish returns the pack that the ServerApp's result makes of such a run. It still needs a serial and a signature.
func Finish(dir string, run *learn.Run) (*modelpack.Pack, error) {
	template, taskErr := os.ReadFile(filepath.Join(dir, taskFile))
	vector, weightsErr := os.ReadFile(filepath.Join(dir, weightsFile))
	text, metricsErr := os.ReadFile(filepath.Join(dir, metricsFile))
	if err := cmp.Or(taskErr, weightsErr, metricsErr); err != nil {
		return nil, fmt.Errorf("%s is not the result of a finished run: %w", dir, err)
	}
	var metrics struct{ Train, Evaluate totals }
	weights, err := npy.Decode(vector)
	if err := cmp.Or(err, json.Unmarshal(text, &metrics)); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	pack, err := run.Finish(learn.Outcome{
		Template: template, Weights: weights, Margins: metrics.Evaluate.Margins, Trained: int(metrics.Train.Examples),
		Sites:  fmt.Sprintf("%d of a Flower federation's nodes", metrics.Train.Nodes),
		Noised: metrics.Evaluate.Noised > 0, Simulated: metrics.Train.Simulated > 0,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return pack, nil
}
