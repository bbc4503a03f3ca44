package learn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/nn"
)

// The linear network is cross-validated as it trains: a model for each fold
// learns beside it, in the same rounds, from everyone outside that fold.
//
// The whole gradient less a fold model's is that fold's own. So a fold must hold
// a quorum of sites, as any sum does. It is either that many whole sites, or
// some of every site's people.

const maxFolds = 5

// A FoldSummer can leave whole sites out. Given a task with SiteFolds, it sets
// each site's [Task.Fold], and opens the sum only if [Task.CheckFolds] passes.
type FoldSummer interface {
	Summer
	// Quorum is the fewest sites whose sum may be seen.
	Quorum() int
}

// ErrThinFold reports a sum that was left unopened. The run's next step starts the rounds again.
var ErrThinFold = errors.New("too few sites remain in a fold to hide each other, so the rounds start again with folds of people")

// CheckFolds returns [ErrThinFold] unless every fold has a quorum among those sites.
func (t *Task) CheckFolds(sites []string, quorum int) error {
	if !t.BySite || t.Question != AskGradients { // no other answer has a part for each fold
		return nil
	}
	sizes := make([]int, len(t.Folds))
	for _, name := range sites {
		sizes[t.SiteFolds[name]]++
	}
	if slices.Min(sizes) < quorum {
		return ErrThinFold
	}
	return nil
}

// A Model is a network's weights, and their momentum.
type Model struct {
	State    nn.State
	Velocity []float32
}

// startFolds sets every model to zero. The sites are dealt out by name and not
// by seed, since sums over ever different folds could be solved for one site.
func (r *Run) startFolds(sites []string, quorum int) {
	folds := maxFolds
	if r.SiteFolds = nil; quorum > 0 && len(sites) >= 2*quorum {
		// Where it can, a fold has a site to spare.
		folds, r.SiteFolds = min(max(len(sites)/(quorum+1), 2), maxFolds), map[string]int{}
		for i, name := range slices.Sorted(slices.Values(sites)) {
			r.SiteFolds[name] = i % folds
		}
	}
	r.start(r.Input, r.Curvature)
	r.Folds, r.Curve = slices.Repeat([]Model{{r.State, r.Velocity}}, folds), nil
}

// restartByPeople takes another seed, so that no round is summed a second time.
func (r *Run) restartByPeople() {
	r.Abandoned = r.Steps - len(r.firstSteps())
	r.Plan.Seed++
	r.startFolds(nil, 0)
}

func (r *Run) validationMethod() string {
	switch {
	case r.SiteFolds != nil:
		return fmt.Sprintf("%d folds that leave whole sites out", len(r.Folds))
	case r.Folds != nil:
		return fmt.Sprintf("%d folds of people from every site, so not tested at a new site", len(r.Folds))
	}
	return heldOutMethod
}

func (t *Task) hasFolds() bool {
	return t.Noise == 0 && len(t.Folds) >= 2 && len(t.Folds) <= maxFolds && t.Fold >= 0 && t.Fold < len(t.Folds) &&
		!slices.ContainsFunc(t.Folds, func(s nn.State) bool { return !finite(s.Parameters) })
}

// foldsOf returns each scan's fold. People are dealt out in turn, one group after
// the other, so that every fold's sum has something of this site.
func (s *Site) foldsOf(t *Task) (folds []int) {
	members, turns := s.cohort.Members, map[string]int{}
	order := rand.New(rand.NewPCG(s.seed(t), 2)).Perm(len(members))
	for _, isCase := range []bool{false, true} {
		for _, i := range order {
			if _, seen := turns[members[i].Group]; !seen && members[i].Case == isCase {
				turns[members[i].Group] = len(turns)
			}
		}
	}
	for _, member := range members {
		turn, fold := turns[member.Group], t.Fold
		if !t.BySite {
			fold = turn % len(t.Folds)
		}
		folds = append(folds, fold)
	}
	return folds
}

// A part is one model, with the site's examples that train it and that test it.
type part struct {
	state          nn.State
	training, held []nn.Example
}

// parts returns the task's own model, and then each fold's.
func (s *Site) parts(t *Task) []part {
	if len(t.Folds) == 0 {
		training, held := s.examples(t)
		return []part{{t.State, training, held}}
	}
	var parts []part
	all := s.allExamples()
	folds := s.foldsOf(t)
	for k, state := range append([]nn.State{t.State}, t.Folds...) {
		p := part{state: state}
		for i, example := range all {
			if 1+folds[i] == k {
				p.held = append(p.held, example)
			} else {
				p.training = append(p.training, example)
			}
		}
		parts = append(parts, p)
	}
	return parts
}

// The answer to AskGradients has an update's header. For each model there follow
// a count, and the descent of the case output's weights and bias. That of the
// control output is its negative.
func gradientLength(t *Task) int { return 1 + t.edges() + 1 }

func gradientsLength(t *Task) int { return updateHeader + (1+len(t.Folds))*gradientLength(t) }

func (s *Site) gradients(ctx context.Context, t *Task) ([]float64, error) {
	answer := make([]float64, gradientsLength(t))
	var descents [][]float64
	for i, p := range s.parts(t) {
		net, err := t.networkIn(p.state)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			addScore(answer[trainedCount:], net, t, p.training)
		}
		addScore(answer[heldCount:], net, t, p.held)
		descent, err := s.boundedDescent(ctx, net, t, p.training)
		if err != nil {
			return nil, err
		}
		own := answer[updateHeader+i*gradientLength(t):][:gradientLength(t)]
		own[0], descents = s.stated(t, float64(len(p.training))), append(descents, own[1:])
		copy(own[1:], descent)
	}
	s.blurScores(t, answer[:updateHeader])
	s.blurDescents(t, descents)
	return answer, nil
}

func (r *Run) applyGradients(t *Task, sum []float64) (err error) {
	models := append([]Model{{r.State, r.Velocity}}, r.Folds...)
	for i := range models {
		own := sum[updateHeader+i*gradientLength(t):][:gradientLength(t)]
		if models[i], err = r.advance(t, models[i], bothOutputs(own[1:]), own[0]); err != nil {
			return err
		}
	}
	r.State, r.Velocity, r.Folds = models[0].State, models[0].Velocity, models[1:]
	r.extendCurve(sum)
	return nil
}
