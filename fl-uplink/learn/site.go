package learn

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Policy is what a site is willing to do. The zero Policy allows every network.
type Policy struct {
	// Models lists the networks that may be trained, if not all may.
	Models []string
	// Ledger, if set, insists on differential privacy and stops when its budget is spent.
	Ledger *privacy.Ledger
	// Yield, if set, is called between pieces of work. It may block while
	// something more urgent runs.
	Yield func(context.Context)
	// Packs, if set, returns those that the site runs. It checks its scans and labels against them.
	Packs func() []*modelpack.Pack
	// Tell, if set, shows the site's own staff what the checks found.
	Tell func(Finding)
}

// A Site answers tasks from its own scans, which stay in memory. Its errors
// name no subject and no file, so they may be sent and logged.
type Site struct {
	cohort *cohort.Cohort
	policy Policy
	secret func() *blur.Noise

	busy     sync.Mutex
	recipe   string // the fingerprint of features
	features kernel.Matrix
	review   review
	told     Finding
	embedded error // errNoFeatures, if some of their rows are NaN
}

// NewSite returns a Site for a cohort of scans.
func NewSite(c *cohort.Cohort, policy Policy) *Site {
	return &Site{cohort: c, policy: policy, secret: sync.OnceValue(func() *blur.Noise { return blur.For(c.Members) })}
}

// Scans counts the site's scans.
func (s *Site) Scans() int { return len(s.cohort.Members) }

// Answer returns the site's term of a task's sum. peers is the fewest sites
// whose terms the sum can hold, who share the noise between them.
func (s *Site) Answer(ctx context.Context, t *Task, peers int) (answer []float64, err error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	if err := s.admit(t); err != nil {
		return nil, err
	}
	if err := s.check(ctx, t); err != nil {
		return nil, err
	}
	if t.Noise != 0 {
		return s.answerWithNoise(ctx, t, peers)
	}
	q := questions[t.Question]
	if q.valid != nil {
		if err := s.embed(ctx, t.Recipe); err != nil {
			return nil, err
		}
	}
	if answer, err = q.answer(s, ctx, t); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(answer, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		return nil, errors.New("its answer holds a NaN or an infinity")
	}
	return answer, nil
}

func (s *Site) admit(t *Task) error {
	who, atlas := trainer.Describe(s.cohort), s.cohort.Atlas
	switch {
	case t.Version > version:
		return errors.New("the run is on " + updateNotice)
	case who.Subjects == 0:
		return errors.New("it has no scans to train on")
	case t.Noise == 0 && (who.Cases == 0 || who.Cases == who.Subjects):
		return errors.New("its scans are all of one group")
	case t.Noise == 0 && CheckSize(s.cohort) != nil:
		return CheckSize(s.cohort)
	case s.cohort.Members[0].Connectivity == nil:
		return errors.New("it has feature vectors, and needs the scans themselves")
	case len(atlas.Regions) != t.Regions || !strings.EqualFold(atlas.Name, t.Atlas):
		return fmt.Errorf("its scans are on %s with %d regions, and the run is on %.40q with %d", atlas.Name, len(atlas.Regions), t.Atlas, t.Regions)
	case !s.cohort.Target.Is(t.Target):
		return fmt.Errorf("its cases are %s, and the run is for %.40q", s.cohort.Target.Name(), t.Target.Name())
	case len(s.policy.Models) > 0 && !slices.Contains(s.policy.Models, t.Model):
		return fmt.Errorf("its policy allows only %s", strings.Join(s.policy.Models, ", "))
	case s.policy.Ledger != nil && t.Noise == 0:
		return errors.New("its policy allows only runs with differential privacy")
	}
	return t.validate()
}

func (s *Site) yield(ctx context.Context) error {
	if s.policy.Yield != nil {
		s.policy.Yield(ctx)
	}
	return ctx.Err()
}

func (s *Site) reference(ctx context.Context, t *Task) ([]float64, error) {
	connectivities := make([]*connectome.Connectivity, s.Scans())
	for i, member := range s.cohort.Members {
		connectivities[i] = member.Connectivity
	}
	sum, err := s.ownNoise(t).StrongerMeanCorrelations(connectivities, unevenness)
	counts, _ := s.counts(ctx, t) // it cannot fail
	floats.Scale(counts[scanCount], sum)
	return append(counts, sum...), err
}

// profile never sums the correlations a second time: if a site had dropped out
// meanwhile, the difference of the two sums would be its own.
func (s *Site) profile(_ context.Context, t *Task) ([]float64, error) {
	sample := trainer.Sample(s.features, s.cohort.Members)
	if t.Pass == 0 {
		if err := s.checkAgainstOthers(t, sample); err != nil {
			return nil, err
		}
		sample.Correlations = nil
	}
	return s.blurProfile(t, t.Profile.Measure(t.Pass, sample)), nil
}

var errNoFeatures = errors.New("features cannot be made of one of its scans")

// embed goes on past a scan that fails, and leaves its row NaN.
func (s *Site) embed(ctx context.Context, recipe *connectome.Recipe) error {
	fingerprint := recipe.Fingerprint()
	if fingerprint == s.recipe {
		return s.embedded
	}
	const piece = 32
	var failure error
	features := kernel.NewMatrix(s.Scans(), connectome.Edges(recipe.Regions), nil)
	for from := 0; from < s.Scans(); from += piece {
		members := s.cohort.Members[from:min(from+piece, s.Scans())]
		part, err := trainer.Embed(ctx, recipe, members)
		if err != nil { // it names the file
			part, failure = embedEach(ctx, recipe, members), errNoFeatures
		}
		if err := s.yield(ctx); err != nil {
			return err
		}
		copy(features.Data[from*features.Cols:], part.Data)
	}
	s.recipe, s.features, s.embedded = fingerprint, features, failure
	return failure
}

// One person in holdOutShare is held out of training.
const holdOutShare = 5

func personHash(seed uint64, person string) uint64 {
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, person))
	return binary.LittleEndian.Uint64(hash[:])
}

// holdsOut goes by a hash of the person's id, so that the choice does not depend on who else is there.
func (t *Task) holdsOut(person string) bool {
	return t.HoldOut && byte(personHash(t.Seed, person))%holdOutShare == 0
}

func (s *Site) allExamples() []nn.Example { return trainer.Examples(s.features, s.cohort.Members) }

// examples counts only a person's first scan under noise, and not even that if it has no features.
func (s *Site) examples(t *Task) (training, held []nn.Example) {
	seen := map[string]bool{}
	for i, example := range s.allExamples() {
		person := s.cohort.Members[i].Group
		if t.Noise != 0 && seen[person] {
			continue
		}
		seen[person] = true
		if t.Noise != 0 && (!finite(example.Features) || s.review.refuses(i)) {
			continue
		}
		if t.holdsOut(person) {
			held = append(held, example)
		} else {
			training = append(training, example)
		}
	}
	return training, held
}

// scale returns the number of scans, their summed squared distance from the
// centre, and the most of that which lies along one direction.
func (s *Site) scale(_ context.Context, t *Task) ([]float64, error) {
	centred := kernel.NewMatrix(s.features.Rows, s.features.Cols, slices.Clone(s.features.Data))
	var squares float64
	for i := range centred.Rows {
		kernel.Axpy(centred.Row(i), -1, t.Input.Centre)
		squares += float64(kernel.Dot(centred.Row(i), centred.Row(i)))
	}
	direction, along := kernel.NewMatrix(1, centred.Cols, slices.Clone(centred.Row(0))), kernel.NewMatrix(1, centred.Rows, nil)
	for range 20 { // power iteration
		kernel.Scale(direction.Data, float32(1/math.Sqrt(max(float64(kernel.Dot(direction.Data, direction.Data)), 1e-30))))
		kernel.Mul(along, direction, centred.T())
		kernel.Mul(direction, along, centred)
	}
	return s.restateSums(t, []float64{float64(centred.Rows), squares, float64(kernel.Dot(along.Data, along.Data))}), nil
}
