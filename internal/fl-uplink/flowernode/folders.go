package flowernode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/npy"
	"github.com/boldbox/boldbox/modelpack"
)

// For a stock strategy, the ServerApp reads the first two and writes all three.
// For masked sums, [Coordinate] reads the plan and writes the run.
const (
	taskFile    = "task.cbor"
	weightsFile = "weights.npy"
	metricsFile = "metrics.json"
	planFile    = "plan.cbor"
	runFile     = "run.cbor"
)

// WriteStart fills the folder that the ServerApp starts from. If the plan has no seed, each masked run draws its own.
func WriteStart(dir string, first *modelpack.Pack, plan learn.Plan) error {
	if exists(dir, metricsFile) || exists(dir, runFile) {
		return fmt.Errorf("%s holds a run's result, which would be overwritten", dir)
	}
	masked, maskedErr := cbor.Marshal(plan.From(first))
	plan.Seed = cmp.Or(plan.Seed, 1)
	run, err := learn.Resume(first, plan)
	if err != nil {
		return err
	}
	template, err := run.Template()
	if err := cmp.Or(maskedErr, err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return cmp.Or(
		durable.Replace(filepath.Join(dir, planFile), masked, 0o644),
		durable.Replace(filepath.Join(dir, taskFile), template, 0o644),
		durable.Replace(filepath.Join(dir, weightsFile), npy.Encode(run.Weights(), ""), 0o644),
	)
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// readPlan starts the masked run that a folder from [WriteStart] describes.
func readPlan(dir string, rounds int) (*learn.Run, error) {
	var plan learn.Plan
	data, err := os.ReadFile(filepath.Join(dir, planFile))
	if err == nil {
		err = decoding.Unmarshal(data, &plan)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not from this version's `boldbox flower start`: %w", dir, err)
	}
	plan.Rounds, plan.Seed, plan.CheckSites = rounds, cmp.Or(plan.Seed, rand.Uint64()), true
	return learn.NewRun(plan)
}

// totals are the nodes' metrics, added up.
type totals struct {
	Examples                 uint32 `json:"num-examples"`
	Nodes, Noised, Simulated int
	Margins                  []float64
}

// Finish returns the pack that the ServerApp's result makes of the first. It still needs a serial and a signature.
func Finish(dir string, first *modelpack.Pack, name string) (*modelpack.Pack, error) {
	if exists(dir, runFile) {
		return finishMasked(dir, first, name)
	}
	run, err := learn.Resume(first, learn.Plan{Name: name})
	if err != nil {
		return nil, err
	}
	return finishAveraged(dir, run)
}

func finishMasked(dir string, first *modelpack.Pack, name string) (*modelpack.Pack, error) {
	data, err := os.ReadFile(filepath.Join(dir, runFile))
	if err != nil {
		return nil, err
	}
	run, err := learn.DecodeRun(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if from := run.Plan.Public; from == nil || from.Recipe.Fingerprint() != first.Recipe.Fingerprint() || from.Model != first.Model || from.Target != first.Target {
		return nil, fmt.Errorf("%s: it was started from another pack", dir)
	}
	run.Plan.Name = name
	pack, err := run.Pack()
	if err == nil {
		pack.Cohort.Sites = []modelpack.Site{{Name: describeNodes(len(pack.Cohort.Sites))}}
	}
	return pack, err
}

// describeNodes stands for the sites' names, which Flower does not know.
func describeNodes(count int) string { return fmt.Sprintf("%d of a Flower federation's nodes", count) }

func finishAveraged(dir string, run *learn.Run) (*modelpack.Pack, error) {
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
		Sites:  describeNodes(metrics.Train.Nodes),
		Noised: metrics.Evaluate.Noised > 0, Simulated: metrics.Train.Simulated > 0,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return pack, nil
}
