// Package learn trains one model on many sites' scans, from sums alone.
//
// The coordinator makes a [Run] and calls [Run.Step] until it is done. Each
// step sends a [Task] to every [Site], and needs only the sum of their answers.
// How tasks travel and how the sum is kept secret is the [Summer]'s business.
//
// For a server that only averages weights, such as Flower's, start at [Resume].
package learn

import (
	"errors"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Question is what a task asks of a site. There are no others: a task is data, never code.
type Question string

// The questions, in the order of a run.
const (
	AskCounts    Question = "counts" // in place of the next three, given a public pack
	AskReference Question = "reference"
	AskProfile   Question = "profile"
	AskScale     Question = "scale"
	AskUpdate    Question = "update"
	AskMargins   Question = "margins"
)

// Describe says what a site shares by answering, for its screen and its audit log.
func (q Question) Describe() string {
	switch q {
	case AskCounts:
		return "subject counts"
	case AskReference:
		return "subject counts and average correlations"
	case AskProfile, AskScale:
		return "averages of the features"
	case AskUpdate:
		return "a model update"
	case AskMargins:
		return "counts of validation results"
	}
	return "nothing"
}

// A Task is one question, with all that a site needs to answer it.
type Task struct {
	Question Question
	Atlas    string
	Regions  int
	// Recipe is nil for AskReference.
	Recipe *connectome.Recipe

	// Pass and Profile are for AskProfile.
	Pass    int
	Profile *profile.Profile

	Input nn.Input
	Model string
	State nn.State
	// HoldOut keeps one subject in five out of training, chosen by Seed.
	HoldOut bool
	Seed    uint64
	Local   Local
	// Histogram is for AskMargins.
	Histogram Histogram

	// Noise, if not zero, asks for differential privacy. It is the standard
	// deviation of the sum's noise, as a multiple of what one subject can change.
	Noise float64
}

// Local says how a site trains in one round.
type Local struct {
	Round int
	// Epochs of Adam are for the deep networks. Zero asks for one gradient over all subjects.
	Epochs, BatchSize int
	Rate              float64
	// Proximal is FedProx's μ.
	Proximal  float64
	Quantised bool
}

// Limits on a task, well above any real use.
const (
	MaxEpochs = 100
	maxBins   = 4096
)

var decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()

// Encode returns a task as it travels.
func (t *Task) Encode() ([]byte, error) { return cbor.Marshal(t) }

// DecodeTask reads what [Task.Encode] wrote. [Site.Answer] checks its contents.
func DecodeTask(data []byte) (*Task, error) {
	t := new(Task)
	if err := decoding.Unmarshal(data, t); err != nil {
		return nil, fmt.Errorf("the task cannot be read: %w", err)
	}
	return t, nil
}

// The answer to AskUpdate starts with these sums. Each subject's share of the
// change to the parameters and then to the ranges follows.
const (
	trainedCount = iota
	trainedLoss
	trainedRight
	heldCount
	heldLoss
	heldRight
	updateHeader
)

// These answer AskCounts. For AskReference, the correlations follow them.
const (
	scanCount = iota
	subjectCount
	caseCount
	femaleCount
	maleCount
	simulatedCount
	referenceHeader
)

// Length returns the number of values in an answer.
func (t *Task) Length() int {
	switch edges := connectome.Edges(t.Regions); t.Question {
	case AskCounts:
		return referenceHeader
	case AskReference:
		return referenceHeader + edges
	case AskProfile:
		return profile.Length(t.Pass, edges)
	case AskScale:
		return 3
	case AskUpdate:
		return updateHeader + len(t.State.Parameters) + len(t.State.Ranges)
	}
	return 2 * t.Histogram.Bins
}

var errMalformed = errors.New("the task is malformed")

func (t *Task) validate() error {
	edges, sound := connectome.Edges(t.Regions), false
	hasInput := t.Input.Regions == t.Regions && len(t.Input.Centre) == edges && t.Input.Scale > 0 &&
		finite(t.Input.Centre, []float32{t.Input.Scale, t.Input.Diagonal})
	switch t.Question {
	case AskCounts, AskReference:
		return nil
	case AskProfile:
		sound = t.Profile != nil && (t.Pass == 0 || t.Pass == 1 && len(t.Profile.Features.Mean) == edges ||
			t.Pass == 2 && t.Profile.Validate(edges) == nil)
	case AskScale:
		sound = len(t.Input.Centre) == edges
	case AskUpdate:
		l := t.Local
		sound = hasInput && l.Epochs >= 0 && l.Epochs <= MaxEpochs && l.Proximal >= 0 && (l.Epochs == 0 || l.BatchSize > 0 && l.Rate > 0)
	case AskMargins:
		sound = hasInput && t.Histogram.Bins > 0 && t.Histogram.Bins <= maxBins && t.Histogram.Scale > 0
	}
	switch {
	case !sound || t.Recipe.Validate() != nil || t.Recipe.Regions != t.Regions || !(t.Noise >= 0):
		return errMalformed
	case t.Recipe.Method != connectome.Tangent && t.Recipe.Method != connectome.Pearson:
		return fmt.Errorf("sites make tangent or pearson features, not %s", t.Recipe.Method)
	case !finite(t.State.Parameters, t.State.Ranges):
		return errors.New("the weights hold a NaN or an infinity")
	}
	return nil
}

func finite(vectors ...[]float32) bool {
	for _, vector := range vectors {
		if size := float64(kernel.Dot(vector, vector)); math.IsNaN(size) || math.IsInf(size, 0) {
			return false
		}
	}
	return true
}
