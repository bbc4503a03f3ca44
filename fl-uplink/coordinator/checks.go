package coordinator

import (
	"slices"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/wording"
)

// Declined reports whether the site left its last sum because its scans or labels failed a check.
func (s Site) Declined() bool { return learn.FailedCheck(s.Problem) }

// newlyUnsound returns the sites that failed a check in this step, after the run had used their answers.
func (r *Run) newlyUnsound(step Step) (unsound []DropOut) {
	for _, d := range step.Dropped {
		used := slices.ContainsFunc(r.Steps, func(earlier Step) bool { return slices.Contains(earlier.Sites, d.Site) })
		if used && learn.FailedCheck(d.Cause) && !slices.ContainsFunc(r.Excluded, func(e DropOut) bool { return e.Site == d.Site }) {
			unsound = append(unsound, d)
		}
	}
	return unsound
}

// startAgain returns a new run of the plan, without those sites. It takes
// another seed, so that no round is summed a second time.
func (stored *storedRun) startAgain(plan learn.Plan, without []DropOut) (*learn.Run, error) {
	plan.Seed++
	learning, err := learn.NewRun(plan)
	if err != nil {
		return nil, err
	}
	stored.Run.Excluded, stored.Run.Steps = slices.Concat(stored.Run.Excluded, without), nil
	return learning, stored.update(learning)
}

// heldBack says why a run's pack is not fit to push. It is empty if the pack is.
func (r *Run) heldBack() string {
	switch {
	case r.Force:
		return ""
	case !r.Record.BeatsChance():
		return "it is not shown to beat chance: " + wording.WhyUnproven(r.Record) + "; `boldbox push --force` sends it all the same"
	case r.Comparison.Worse:
		return "it is clearly worse than the current pack: " + r.Comparison.Text + "; `boldbox push` sends it all the same"
	}
	return ""
}
