package learn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/profile"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// A site checks itself before each answer, so one that joins late is checked too.
// The server gets one of these fixed causes. The figures go to the site's own staff.
var (
	errUnlikePack   = errors.New("its scans are unlike the pack's: check the atlas and the order of the regions")
	errAgainstPack  = errors.New("the current pack does clearly worse than chance on its labels: check that the groups are not swapped")
	errUnlikeOthers = errors.New("its scans are unlike the other sites': check the atlas and the order of the regions")
	errAgainstModel = errors.New("the new model does clearly worse than chance on its labels: check that the groups are not swapped")
)

// FailedCheck reports whether a site's cause for declining means that its earlier answers were unsound too.
func FailedCheck(cause string) bool {
	return slices.ContainsFunc([]error{errUnlikePack, errAgainstPack, errUnlikeOthers, errAgainstModel}, func(err error) bool { return cause == err.Error() })
}

// A Finding is what a site has learnt of its own scans. It is for the site's
// staff, and must not be sent or logged. It names no subject.
type Finding struct {
	Text string
	// Fault is set if the scans or the labels seem wrong.
	Fault bool
}

// These are how many standard errors below chance an AUC must lie. The test of
// the new model is stricter, since leaving a site out flatters that model's record.
const (
	againstPack  = 1.645 // one-sided 5%
	againstModel = 1.96  // one-sided 2.5%
)

// A review is what one pack, or one profile, makes of a site's scans.
type review struct {
	of any // the pack, or the profile's hash
	// refused is set for each scan, and refusal is the first one's cause.
	refused []bool
	refusal error
	// scans and labels are the causes to decline, if any.
	scans, labels error
}

func (s *Site) tell(fault bool, format string, args ...any) {
	finding := Finding{fmt.Sprintf(format, args...), fault}
	if s.policy.Tell != nil && finding != s.told {
		s.told = finding
		s.policy.Tell(finding)
	}
}

// check returns the cause, if the site must not answer.
func (s *Site) check(ctx context.Context, t *Task) error {
	if own, run := s.cohort.Preparation, t.Preparation; differ(own.Pipeline, run.Pipeline) || differ(own.Strategy, run.Strategy) {
		s.tell(true, "these scans were prepared with %s, and the run is for %.90q", preparation(own), preparation(run))
		return errors.New("its scans were prepared with another pipeline or strategy than the run's")
	}
	pack := s.installed(t)
	switch {
	case pack != nil:
		// Under noise, a scan that cannot be scored must not stop the site.
		if err := s.reviewPack(ctx, pack); err != nil && (t.Noise == 0 || ctx.Err() != nil) {
			return err
		}
	case t.Expected != nil && t.Noise == 0:
		if err := s.reviewProfile(t.Expected); err != nil {
			return err
		}
	default:
		s.review = review{}
	}
	switch {
	case t.Noise != 0:
		return nil // a refusal could turn on one patient
	case t.Question == AskPack && !t.HoldOut:
		return s.review.scans // to leave out the sites where a pack fails would flatter it
	}
	return cmp.Or(s.review.scans, s.review.labels)
}

// differ gives what is unknown the benefit of the doubt.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

func preparation(p connectome.Preparation) string {
	return strings.TrimSpace(p.Pipeline + " " + p.Strategy)
}

// installed returns the pack that the site runs for the task's target and atlas, or nil.
func (s *Site) installed(t *Task) *modelpack.Pack {
	if s.policy.Packs == nil {
		return nil
	}
	for _, pack := range s.policy.Packs() {
		if pack.Target.Is(t.Target) && strings.EqualFold(pack.Atlas.Name, t.Atlas) && pack.Profile != nil && len(pack.Atlas.Regions) == t.Regions {
			return pack
		}
	}
	return nil
}

func (s *Site) reviewPack(ctx context.Context, pack *modelpack.Pack) error {
	if s.review.of == pack {
		return nil
	}
	found := s.reviewScans(pack.Profile, pack.Name)
	if found.of = pack; found.scans == nil && Testable(pack) {
		margins, err := s.packMargins(ctx, pack)
		if err != nil {
			s.review = review{refused: found.refused}
			return err
		}
		tested := s.byPerson(margins, found.refused)
		// A pack that does not work says nothing of the labels.
		if pack.Record.BeatsChance() && belowChance(tested, againstPack) {
			found.labels = errAgainstPack
		}
		s.tellFigures(pack.Name, tested, found.labels != nil)
	}
	s.review = found
	return nil
}

func (s *Site) reviewProfile(expected *profile.Profile) error {
	encoded, err := cbor.Marshal(expected)
	if hash := sha256.Sum256(encoded); s.review.of != hash {
		if err != nil || expected.Validate(connectome.Edges(len(s.cohort.Atlas.Regions))) != nil {
			return errMalformed
		}
		s.review = s.reviewScans(expected, "the run")
		s.review.of = hash
	}
	return nil
}

// reviewScans fails a site if over a third of its scans are refused.
func (s *Site) reviewScans(p *profile.Profile, whose string) review {
	found := s.refusals(p)
	if refused := countTrue(found.refused); 3*refused > s.Scans() {
		found.scans = errUnlikePack
		s.tell(true, "%s refuses %d of the %d scans here; of the first: %v", whose, refused, s.Scans(), found.refusal)
	}
	return found
}

func (s *Site) refusals(p *profile.Profile) review {
	found, checker := review{refused: make([]bool, s.Scans())}, p.NewChecker(s.cohort.Atlas)
	correlations := make([]float32, connectome.Edges(len(s.cohort.Atlas.Regions)))
	if len(p.Correlations.Mean) != len(correlations) { // it was learnt from feature vectors
		return found
	}
	for i, member := range s.cohort.Members {
		member.Connectivity.Correlations(correlations)
		_, err := checker.Check(correlations, member.Connectivity.Quality())
		found.refused[i], found.refusal = err != nil, cmp.Or(found.refusal, err)
	}
	return found
}

// refuses reports whether the site's own pack refuses a scan.
func (r review) refuses(scan int) bool { return r.refused != nil && r.refused[scan] }

func countTrue(flags []bool) (n int) {
	for _, set := range flags {
		if set {
			n++
		}
	}
	return n
}

// byPerson takes the margin of each person's first scan that is not refused.
func (s *Site) byPerson(margins []float64, refused []bool) (tested groups[float64]) {
	seen := map[string]bool{}
	for i, member := range s.cohort.Members {
		if !refused[i] && !seen[member.Group] {
			seen[member.Group] = true
			tested.add(member.Case, margins[i])
		}
	}
	return tested
}

func (g *groups[T]) add(isCase bool, value T) {
	if isCase {
		g[1] = append(g[1], value)
	} else {
		g[0] = append(g[0], value)
	}
}

func outcomes(margins groups[float64]) (all []metrics.Outcome) {
	for group, values := range margins {
		for _, margin := range values {
			all = append(all, metrics.Outcome{Probability: modelpack.Calibration{Slope: 1}.Probability(margin), Case: group == 1})
		}
	}
	return all
}

// belowChance is Mann and Whitney's test, with the normal approximation.
func belowChance(margins groups[float64], standardErrors float64) bool {
	controls, cases := float64(len(margins[0])), float64(len(margins[1]))
	return min(controls, cases) > 0 && metrics.AUC(outcomes(margins)) < 0.5-standardErrors*math.Sqrt((controls+cases+1)/(12*controls*cases))
}

func (s *Site) tellFigures(whose string, margins groups[float64], reversed bool) {
	if min(len(margins[0]), len(margins[1])) == 0 {
		return
	}
	auc, verdict := metrics.Summarise(outcomes(margins)).AUC, ""
	if reversed {
		verdict = ", clearly worse than chance: check that the label table's groups are not swapped"
	}
	s.tell(reversed, "on %s here, %s has AUC %s%s", wording.Count(len(margins[0])+len(margins[1]), "subject"), whose,
		wording.AUC(modelpack.Record{AUC: auc.Value, AUCInterval: [2]float64{auc.Low, auc.High}}), verdict)
}

// checkHeldOut tells the staff how the new model does on their held-out subjects. The
// model has learnt mostly from the other sites, so it can tell labels that no pack could.
func (s *Site) checkHeldOut(t *Task, margins groups[float64]) error {
	reversed := t.CheckLabels && t.Noise == 0 && belowChance(margins, againstModel)
	if s.review.scans == nil && s.review.labels == nil { // under noise, a fault must stay on the screen
		s.tellFigures("the new model", margins, reversed)
	}
	if reversed {
		return errAgainstModel
	}
	return nil
}

// checkAgainstOthers is for a site with no pack to go by. Its correlations are in the profile already.
func (s *Site) checkAgainstOthers(t *Task, sample profile.Sample) error {
	if s.installed(t) != nil {
		return nil
	}
	if err := t.Profile.CheckPart(s.cohort.Atlas, sample); err != nil {
		s.tell(true, "%v", err)
		return errUnlikeOthers
	}
	return nil
}

// addChecks gives a task what the sites check themselves by.
func (r *Run) addChecks(t *Task) {
	if r.Version == 0 {
		return
	}
	t.Preparation = r.Plan.Preparation
	if !r.Plan.CheckSites || r.Plan.Privacy != nil {
		return
	}
	if pack := cmp.Or(r.Plan.Validate, r.Plan.Current, r.Plan.Public); pack != nil {
		t.Expected = pack.Profile
	} else if r.Input.Centre != nil { // the run's own profile is complete
		t.Expected = r.Profile
	}
	// A model that does not work on the whole says nothing of one site's labels.
	t.CheckLabels = len(r.Curve) > 0 && r.Curve[len(r.Curve)-1].Validation.Accuracy > 0.5
}
