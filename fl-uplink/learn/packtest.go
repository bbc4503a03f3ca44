package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// This file tests a finished pack at the sites: on everyone, to validate it, or
// on a run's held-out subjects, to compare the new model with it.

// AskPack counts a finished pack's margins.
const AskPack Question = "pack"

// The answer has these counts, and then the controls and the cases in each bin.
const (
	refusedCount = iota
	simulatedSites
	packHeader
)

var packQuestion = definition{
	shares: "counts of a pack's results", answer: (*Site).testPack, apply: (*Run).applyPack, fill: (*Run).fillPack,
	length: func(*Task) int { return packHeader + 2*fineHistogram.Bins },
}

// Testable reports whether sites, which keep only correlations, can make a pack's features.
func Testable(pack *modelpack.Pack) bool {
	return pack.Recipe.Method != connectome.LedoitWolf && pack.Recipe.Method != connectome.Given
}

func (p *Plan) checkValidation() error {
	switch {
	case p.Validate == nil:
		return nil
	case !Testable(p.Validate):
		return fmt.Errorf("sites cannot make the pack's %s features: use `boldbox validate` at each site", p.Validate.Recipe.Method)
	case p.Privacy != nil || p.Public != nil:
		return errors.New("a validation takes neither differential privacy nor a reference")
	}
	return nil
}

// comparison is the step that follows the validation, if there is one.
func (r *Run) comparison() []step {
	if r.Plan.Current == nil || !Testable(r.Plan.Current) || r.Plan.Privacy != nil {
		return nil
	}
	return []step{{"comparison", Task{Question: AskPack, HoldOut: true}}}
}

func (r *Run) fillPack(t *Task) {
	if r.Plan.Validate == nil {
		r.fillNetwork(t)
	} else {
		t.CaseShare = 0.5
	}
	pack := cmp.Or(r.Plan.Validate, r.Plan.Current)
	t.Tested = &modelpack.Pack{Name: pack.Name, Recipe: pack.Recipe, Network: pack.Network, Calibration: pack.Calibration, Profile: pack.Profile}
}

// logOdds puts margins on the histogram's scale. A flat calibration would lose their order.
func logOdds(pack *modelpack.Pack) (slope, intercept float64) {
	if c := pack.Calibration; c.Slope > 0 {
		return c.Slope, c.Intercept
	}
	return 1, 0
}

// packMargins returns the log odds that a pack gives each scan.
func (s *Site) packMargins(ctx context.Context, pack *modelpack.Pack) (margins []float64, err error) {
	slope, intercept := logOdds(pack)
	for members := range slices.Chunk(s.cohort.Members, 32) {
		features, err := trainer.Embed(ctx, pack.Recipe, members)
		if err := s.yield(ctx); err != nil {
			return nil, err
		}
		if err != nil {
			return nil, errors.New("the pack's features cannot be made of one of its scans") // err names the file
		}
		for _, margin := range trainer.Int8Margins(pack.Network, trainer.Examples(features, members)) {
			margins = append(margins, slope*margin+intercept)
		}
	}
	return margins, nil
}

func (t *Task) hasPack() bool {
	p := t.Tested
	return p != nil && p.Recipe != nil && p.Network != nil && p.Profile != nil && p.Recipe.Validate() == nil && p.Network.Validate() == nil &&
		p.Recipe.Regions == t.Regions && p.Network.Regions == t.Regions && p.Profile.Validate(t.edges()) == nil && Testable(p) &&
		t.CaseShare >= 0 && t.CaseShare < 1
}

func (s *Site) testPack(ctx context.Context, t *Task) ([]float64, error) {
	if !t.hasPack() {
		return nil, errMalformed
	}
	t.Tested.Network.Prepare()
	margins, err := s.packMargins(ctx, t.Tested)
	if err != nil {
		return nil, err
	}
	answer := make([]float64, packHeader)
	var tested groups[float64]
	if t.HoldOut {
		for _, i := range s.heldOut(t) {
			tested.add(s.cohort.Members[i].Case, margins[i])
		}
	} else {
		refused := s.refusals(t.Tested.Profile).refused
		tested, answer[refusedCount] = s.byPerson(margins, refused), s.stated(t, float64(countTrue(refused)))
		s.tellFigures(fmt.Sprintf("%.60s", t.Tested.Name), tested, belowChance(tested, againstPack))
	}
	if s.Simulated() {
		answer[simulatedSites] = 1
	}
	return append(answer, fineHistogram.count(s, t, tested)...), nil
}

// heldOut returns the scans that [AskMargins] counts, in its order.
func (s *Site) heldOut(t *Task) (scans []int) {
	for i, member := range s.cohort.Members {
		if len(t.Folds) > 0 || t.holdsOut(member.Group) {
			scans = append(scans, i)
		}
	}
	if len(t.Folds) > 0 {
		folds := s.foldsOf(t)
		slices.SortStableFunc(scans, func(a, b int) int { return folds[a] - folds[b] })
	}
	return scans
}

// PackCounts are the sites' summed results with a finished pack.
type PackCounts []float64

func (r *Run) applyPack(_ *Task, sum []float64) error {
	if r.Plan.Validate == nil {
		here := PackCounts(sum).record(r.Plan.Current)
		r.Here = &here
		return nil
	}
	if who := trainer.Describe(PackCounts(sum).cohort(r.Plan.Validate)); who.Cases == 0 || who.Cases == who.Subjects {
		return errors.New("the pack accepts too few of the sites' scans to test both groups")
	}
	r.Counts, r.Record = sum, PackCounts(sum).record(r.Plan.Validate)
	return nil
}

// cohort has a nameless member in the middle of a bin for each subject counted there.
func (c PackCounts) cohort(pack *modelpack.Pack) *cohort.Cohort {
	all := &cohort.Cohort{Target: pack.Target, Atlas: pack.Atlas, Method: pack.Recipe.Method, Refused: max(whole(c[refusedCount]), 0), Simulated: whole(c[simulatedSites]) > 0}
	slope, intercept := logOdds(pack)
	margins, targets := fineHistogram.subjects(c[packHeader:])
	for i, margin := range margins {
		id := strconv.Itoa(i)
		all.Members = append(all.Members, cohort.Member{
			Subject: cohort.Subject{ID: id, Case: targets[i] == 1, Age: math.NaN(), Motion: math.NaN()},
			Group:   id, Score: &cohort.Score{Margin: (margin - intercept) / slope},
		})
	}
	return all
}

func (c PackCounts) record(pack *modelpack.Pack) modelpack.Record {
	return trainer.Predict(pack, c.cohort(pack)).Record()
}

// Validation returns the verdict and the figures of the pack that was counted.
func (c PackCounts) Validation(pack *modelpack.Pack, prepared connectome.Preparation) *trainer.Validation {
	counted := c.cohort(pack)
	counted.Preparation = prepared
	return trainer.Validate(pack, counted)
}

// Simulated reports whether any of the run's scans so far, or the pack that it validates, is simulated.
func (r *Run) Simulated() bool {
	if tested := r.Plan.Validate; tested != nil {
		return tested.Cohort.Simulated || len(r.Counts) > simulatedSites && whole(r.Counts[simulatedSites]) > 0
	}
	return r.Cohort.Simulated
}

// A Comparison sets a run's model beside the pack that the sites had when it began.
type Comparison struct {
	// Text gives the figures in a clause. It is empty if there is nothing to compare.
	Text string
	// Worse is set if the new model's whole AUC interval lies below the current pack's AUC.
	Worse bool
}

// Compare is meaningful once the run has its record. A pack does far too well on the people
// it was trained on, and nothing says who they were, so it is never credited with more than its own record.
func (r *Run) Compare() Comparison {
	current := r.Plan.Current
	if current == nil || r.Record.Method == "" || !current.Record.BeatsChance() {
		return Comparison{}
	}
	own := current.Record
	bar, text := own.AUCInterval[0], "a record of "+wording.AUC(own)+", on other subjects"
	switch here := r.Here; {
	case here == nil:
	case here.AUCInterval[0] > own.AUCInterval[1]:
		text = fmt.Sprintf("a record of %s; its %s on the same subjects suggests that it was trained on them", wording.AUC(own), wording.Fraction(here.AUC))
	default:
		bar, text = min(here.AUC, own.AUC), wording.AUC(*here)+" on the same subjects"
	}
	return Comparison{fmt.Sprintf("the new model has AUC %s, and %s has %s", wording.AUC(r.Record), current.Name, text), r.Record.AUCInterval[1] < bar}
}
