package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/trainer/nuisance"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer"
)

// A Summer puts a task to the sites. It returns the sum of their answers, which
// has t.Length() values, and the names of the sites that are in it.
type Summer interface {
	Sum(ctx context.Context, t *Task) (sum []float64, sites []string, err error)
}

// A Run is the coordinator's whole state. Its fields are exported so that
// [Run.Encode] can store it; only [Run.Step] should change them.
type Run struct {
	Plan Plan
	// Version is that of its tasks. A stored run ends as it began.
	Version int
	// Steps counts those that are finished.
	Steps int
	// Curve has the scores of the model that each training round began with.
	// It stays empty under differential privacy.
	Curve []trainer.Epoch

	Recipe  *connectome.Recipe
	Profile *profile.Profile
	Input   nn.Input
	// Curvature bounds the features' variance along any one direction.
	Curvature  float64
	State      nn.State
	Velocity   []float32
	Directions Directions
	Private    *Private `cbor:",omitempty"`

	// CrossValidated runs train Folds beside the network. The others hold a fifth of the subjects out.
	CrossValidated bool
	Folds          []Model
	// SiteFolds gives each site's fold, if the folds leave whole sites out.
	SiteFolds map[string]int
	// Abandoned counts the rounds that were done before [ErrThinFold].
	Abandoned int

	Roll       Roll
	Attendance Attendance

	Cohort      modelpack.Cohort
	Calibration modelpack.Calibration
	Record      modelpack.Record
	// Here is Plan.Current's record on the same subjects, and Counts are Plan.Validate's results.
	Here   *modelpack.Record `cbor:",omitempty"`
	Counts PackCounts        `cbor:",omitempty"`
}

// NewRun checks a plan and starts a run of it.
func NewRun(plan Plan) (*Run, error) { return newRun(plan, true) }

// newRun is told whether the sites' answers will be summed, or only their weights averaged.
func newRun(plan Plan, summed bool) (*Run, error) {
	model, err := trainer.FindModel(cmp.Or(plan.Model, defaultModel))
	if err := cmp.Or(err, model.Packable()); err != nil {
		return nil, err
	}
	plan.Model = model.Name
	plan.fillDefaults()
	if err := cmp.Or(plan.checkValidation(), plan.validate()); err != nil {
		return nil, err
	}
	r := &Run{Plan: plan, Version: version, Profile: new(profile.Profile)}
	r.CrossValidated = summed && linear(plan.Model) && plan.Epochs == 0 && plan.Privacy == nil && plan.Validate == nil
	if public := plan.Public; public != nil {
		r.Recipe, r.Profile, r.Cohort.Simulated = public.Recipe, public.Profile, public.Cohort.Simulated
		input := nn.NewInput(r.Recipe.Regions, r.Profile.Features.Mean, r.Profile.Spread())
		// A site's offset from the mean, and chance among its few subjects, stay below this share.
		r.start(input, 0.1*squaredLength(input))
		if linear(plan.Model) && (!summed || plan.Privacy != nil) {
			err = r.usePublicDirections()
		}
		if plan.Privacy != nil && err == nil {
			err = r.startPrivate()
		}
	}
	return r, err
}

// start sets up the network, once its input is known.
func (r *Run) start(input nn.Input, curvature float64) {
	model, _ := trainer.FindModel(r.Plan.Model)
	r.Input, r.Curvature = input.For(r.Recipe.Method), curvature
	net := nn.New(*model.Network, r.Input, r.Plan.Seed)
	net.Prune() // at once, so that every site trains the same blocks
	if linear(r.Plan.Model) {
		clear(net.Parameters)
	}
	r.State = net.State
	r.Velocity = make([]float32, len(r.State.Parameters))
}

// A step is a task with a name for people to read.
type step struct {
	name string
	task Task
}

// firstSteps are those before the rounds.
func (r *Run) firstSteps() (steps []step) {
	if r.Plan.Public == nil {
		steps = append(steps, step{"reference", Task{Question: AskReference}})
		for pass := range profile.Passes {
			if pass == 0 && r.Plan.Features == connectome.Pearson {
				continue // the reference has given these features' mean
			}
			steps = append(steps, step{"profile", Task{Question: AskProfile, Pass: pass}})
		}
		steps = append(steps, step{"scaling", Task{Question: AskScale}})
	} else if r.Plan.Privacy == nil {
		steps = append(steps, step{"counts", Task{Question: AskCounts}})
	}
	if r.CrossValidated && nuisance.Applies(connectome.Edges(len(r.Plan.Atlas.Regions))) {
		steps = append(steps, step{"disturbances", Task{Question: AskDisturbances}})
	}
	return steps
}

// steps lays out the whole run. If it holds subjects out to calibrate and validate
// on, the linear network then goes on with everyone: its optimum moves little.
func (r *Run) steps() []step {
	if r.Plan.Validate != nil {
		return []step{{"validation", Task{Question: AskPack}}}
	}
	steps, rounds := append(r.firstSteps(), make([]step, r.Abandoned)...), r.Plan.Rounds
	if linear(r.Plan.Model) && r.Plan.Privacy == nil && !r.CrossValidated {
		rounds += rounds / 2
	}
	for round := range rounds {
		// The float warm-up is the first tenth of the rounds.
		local := Local{round, r.Plan.Epochs, 16, r.Plan.Rate, r.Plan.Proximal, round >= min(max(r.Plan.Rounds/10, 1), r.Plan.Rounds-1)}
		task := Task{Question: AskUpdate, Local: local, HoldOut: round < r.Plan.Rounds}
		name := fmt.Sprintf("round %d of %d", round+1, r.Plan.Rounds)
		if r.CrossValidated {
			task.Question, task.HoldOut = AskGradients, false
		} else if !task.HoldOut {
			name = fmt.Sprintf("extra round %d of %d", round+1-r.Plan.Rounds, rounds-r.Plan.Rounds)
		}
		steps = append(steps, step{name, task})
		if round == r.Plan.Rounds-1 {
			steps = append(steps, step{"validation", Task{Question: AskMargins, HoldOut: true}})
			steps = append(steps, r.comparison()...)
		}
	}
	return steps
}

// Progress returns the number of steps in all, and the name of the next, which
// is empty once the run is done.
func (r *Run) Progress() (total int, next string) {
	steps := r.steps()
	if r.Done() {
		return len(steps), ""
	}
	return len(steps), steps[r.Steps].name
}

// Done reports whether the pack is ready.
func (r *Run) Done() bool { return r.Steps >= len(r.steps()) }

// Step does the next step. After an error the run is as it was, with its last
// good model, and the step can be tried again. [ErrThinFold] is the exception.
func (r *Run) Step(ctx context.Context, sites Summer) error {
	next := r.steps()[r.Steps]
	task := r.complete(next.task)
	sum, names, err := sites.Sum(ctx, task)
	task.noteSurplus(sites, len(names))
	if errors.Is(err, ErrThinFold) {
		r.restartByPeople()
	}
	if err == nil && (len(sum) != task.Length() || slices.ContainsFunc(sum, math.IsNaN)) {
		err = errors.New("the sum is malformed")
	}
	after := *r
	if err == nil {
		after.Attendance.note(task, sum, names)
		err = questions[task.Question].apply(&after, task, sum)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", next.name, err)
	}
	for _, name := range names {
		if site := (modelpack.Site{Name: name}); !slices.Contains(after.Cohort.Sites, site) {
			after.Cohort.Sites = append(after.Cohort.Sites, site)
		}
	}
	if after.Steps++; after.CrossValidated && after.Steps == len(after.firstSteps()) {
		quorum := 0
		if summer, can := sites.(FoldSummer); can {
			quorum = summer.Quorum()
		}
		after.startFolds(names, quorum)
	}
	*r = after
	return nil
}

// complete gives a task what its question needs of the run so far.
func (r *Run) complete(t Task) *Task {
	t.Target, t.Atlas, t.Regions = r.Plan.Target, r.Plan.Atlas.Name, len(r.Plan.Atlas.Regions)
	t.Version, t.Model, t.Seed, t.Recipe = r.Version, r.Plan.Model, r.Plan.Seed, r.Recipe
	r.addChecks(&t)
	t.Question = r.privateQuestion(t.Question)
	t.Roll, t.Sites = r.Roll, r.Attendance.Latest
	if fill := questions[t.Question].fill; fill != nil {
		fill(r, &t)
	}
	if budget := r.Plan.Privacy; budget != nil {
		t.Noise = budget.Noise(len(r.steps()))
		if r.Private == nil {
			t.Histogram = coarseHistogram(r.Input, r.State)
		}
	}
	return &t
}

func (r *Run) fillNetwork(t *Task) {
	t.Input, t.State, t.Histogram = r.Input, r.State, fineHistogram
	t.BySite, t.SiteFolds = r.SiteFolds != nil, r.SiteFolds
	for _, fold := range r.Folds {
		t.Folds = append(t.Folds, fold.State)
	}
	if r.Version > 0 && r.Plan.Privacy == nil && r.Cohort.Subjects > 0 {
		t.CaseShare = float64(r.Cohort.Cases) / float64(r.Cohort.Subjects)
	}
}

func (r *Run) network() (*nn.Net, error) { return r.complete(Task{Question: AskUpdate}).network() }

// Pack returns the finished run's pack, which still needs a serial and a signature.
func (r *Run) Pack() (*modelpack.Pack, error) {
	if !r.Done() {
		return nil, errors.New("the run has not finished")
	}
	net, err := r.network()
	if err != nil {
		return nil, err
	}
	quantised, err := net.Export()
	return &modelpack.Pack{
		Name:  cmp.Or(r.Plan.Name, r.Plan.Target.PackName(r.Plan.Model, r.Plan.Atlas.Name)+"-federated"),
		Model: r.Plan.Model, Target: r.Plan.Target, Atlas: r.Plan.Atlas, Recipe: r.Recipe, Network: quantised,
		Calibration: r.Calibration, Profile: r.Profile, Cohort: r.trainedCohort(), Record: r.Record, Preparation: r.Plan.Preparation,
	}, err
}

// Encode returns the run as it is stored.
func (r *Run) Encode() ([]byte, error) { return cbor.Marshal(r) }

// DecodeRun reads what [Run.Encode] wrote.
func DecodeRun(data []byte) (*Run, error) {
	r := new(Run)
	if err := decoding.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("the run cannot be read: %w", err)
	}
	if r.Version > version {
		return nil, errors.New("the run was started by a newer boldbox")
	}
	r.Plan.fillDefaults()
	return r, r.Plan.validate()
}
