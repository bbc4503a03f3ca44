// Package learn trains one model on many sites' scans, from sums alone.
//
// The coordinator makes a [Run] and calls [Run.Step] until it is done. Each
// step sends a [Task] to every [Site], and needs only the sum of their answers.
// How tasks travel and how the sum is kept secret is up to the [Summer].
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
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
)

// A Task is one question, with all that a site needs to answer it.
type Task struct {
	// Version is that of the run. At 0, a site weights all its subjects alike, does not count their volumes, and blurs nothing.
	Version  int `cbor:",omitempty"`
	Question Question
	Target   modelpack.Target `cbor:",omitempty"`
	Atlas    string
	Regions  int
	// A site checks its scans against Preparation, and against Expected if it runs no pack.
	// CheckLabels has it decline AskMargins if the model is clearly wrong about its subjects.
	Preparation connectome.Preparation `cbor:",omitempty"`
	Expected    *profile.Profile       `cbor:",omitempty"`
	CheckLabels bool                   `cbor:",omitempty"`
	// Tested is for AskPack.
	Tested *modelpack.Pack `cbor:",omitempty"`
	// Recipe is nil for AskReference.
	Recipe *connectome.Recipe

	// Roll and Sites, the number in the last sum, tell a site its share of the noise that blurs the sum.
	Roll  Roll `cbor:",omitempty"`
	Sites int  `cbor:",omitempty"`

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
	// Sample is how many scans AskDisturbances takes.
	Sample int `cbor:",omitempty"`
	// Histogram is for AskMargins. If CaseShare is set, it counts a mix with about that share of cases.
	Histogram Histogram
	CaseShare float64 `cbor:",omitempty"`

	// Folds holds the model that leaves each fold out.
	Folds []nn.State `cbor:",omitempty"`
	// BySite puts all of a site's subjects in its Fold, which a [FoldSummer] looks up
	// in SiteFolds and tells it alone. A site that joins late is thus in the first.
	BySite    bool           `cbor:",omitempty"`
	SiteFolds map[string]int `cbor:"-"`
	Fold      int            `cbor:"-"`

	// Noise, if not zero, asks for differential privacy. It is the standard
	// deviation of the sum's noise, as a multiple of what one subject can change.
	Noise float64
	// Subspace is for AskPrivateUpdate.
	Subspace *Subspace `cbor:",omitempty"`
	// surplus is the variance that the sum has beyond what Noise asks, as a share of that.
	surplus float64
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
	maxNoise  = 1e9
)

var decoding, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()

// version is that of new runs. It goes up when an older site would misread
// their tasks, as it would if the disturbances changed.
const version = 1

// A wireTask hides the atlas of a task that has a version. The first release
// knows of no versions, but it declines another atlas, and quotes the name.
type wireTask struct {
	taskFields
	TrueAtlas string `cbor:",omitempty"`
}

type taskFields Task

const updateNotice = "a newer boldbox: update this site"

// MarshalCBOR implements [cbor.Marshaler].
func (t *Task) MarshalCBOR() ([]byte, error) {
	wire := wireTask{taskFields: taskFields(*t)}
	if t.Version > 0 {
		wire.Atlas, wire.TrueAtlas = updateNotice, t.Atlas
	}
	return cbor.Marshal(wire)
}

// UnmarshalCBOR implements [cbor.Unmarshaler].
func (t *Task) UnmarshalCBOR(data []byte) error {
	var wire wireTask
	err := decoding.Unmarshal(data, &wire)
	if *t = Task(wire.taskFields); t.Version > 0 {
		t.Atlas = wire.TrueAtlas
	}
	return err
}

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

// Length returns the number of values in an answer, or 0 for an unknown question.
func (t *Task) Length() int {
	if q, known := questions[t.Question]; known {
		return q.length(t)
	}
	return 0
}

func (t *Task) edges() int { return connectome.Edges(t.Regions) }

func (t *Task) hasInput() bool {
	in := t.Input
	return in.Regions == t.Regions && len(in.Centre) == t.edges() && in.Scale > 0 && finite(in.Centre, []float32{in.Scale, in.Diagonal})
}

var errMalformed = errors.New("the task is malformed")

func (t *Task) validate() error {
	switch q, known := questions[t.Question]; {
	case !known || !(t.Noise >= 0) || t.Noise > maxNoise || t.Noise != 0 && (q.sensitivity == nil || len(t.Folds) > 0):
		return errMalformed
	case q.valid == nil:
		return nil
	case !q.valid(t) || t.Recipe.Validate() != nil || t.Recipe.Regions != t.Regions:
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
