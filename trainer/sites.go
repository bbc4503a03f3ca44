package trainer

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
	"github.com/boldbox/boldbox/trainer/split"
)

// ErrConfounded refuses a cohort whose diagnosis follows its sites.
var ErrConfounded = errors.New("the diagnosis follows the sites")

// confoundedAUC is about what a sound model reaches, so a site effect of that size could pass for one.
const confoundedAUC = 0.75

// A siteMix counts each site's controls and cases.
type siteMix map[string][2]float64

// mixOf counts people, not scans.
func mixOf(subjects []cohort.Subject) siteMix {
	mix, seen := siteMix{}, map[string]bool{}
	for _, s := range subjects {
		if counts := mix[s.Site]; s.ID == "" || !seen[s.ID] {
			counts[int(indicator(s.Case))]++
			mix[s.Site], seen[s.ID] = counts, true
		}
	}
	return mix
}

func subjectsOf(members []cohort.Member) []cohort.Subject {
	subjects := make([]cohort.Subject, len(members))
	for i, member := range members {
		subjects[i] = member.Subject
	}
	return subjects
}

func (m siteMix) caseShare(site string) float64 { return m[site][1] / (m[site][0] + m[site][1]) }

// uneven reports whether the sites' shares of cases differ by more than chance,
// by a chi-squared test at 1%. Scans show their site plainly, so a model could
// then seem to work by telling sites apart.
func (m siteMix) uneven() bool {
	var people, cases, chiSquared float64
	for _, counts := range m {
		people, cases = people+counts[0]+counts[1], cases+counts[1]
	}
	share := cases / people
	for site, counts := range m {
		gap := m.caseShare(site) - share
		chiSquared += (counts[0] + counts[1]) * gap * gap / (share * (1 - share))
	}
	return len(m) > 1 && chiSquared > 0 && distuv.ChiSquared{K: float64(len(m) - 1)}.Survival(chiSquared) < 0.01
}

// CheckSites returns [ErrConfounded] if knowing a subject's site all but tells their group.
func CheckSites(c *cohort.Cohort) error {
	mix, outcomes := mixOf(subjectsOf(c.Members)), make([]metrics.Outcome, len(c.Members))
	for i, member := range c.Members {
		outcomes[i] = metrics.Outcome{Probability: mix.caseShare(member.Site), Case: member.Case}
	}
	if auc := metrics.AUC(outcomes); mix.uneven() && auc >= confoundedAUC {
		return fmt.Errorf("%w: the site alone tells %s from %s with an AUC of %.2f, so a model would learn scanners and not people; "+
			"include both groups at each site", ErrConfounded, c.Target, c.Target.Controls(), auc)
	}
	return nil
}

// comparableSubjects returns the indexes of the subjects on whom a model can fairly be
// measured. That is everyone, unless the sites' mixes are uneven. It is then
// equally many scans of each group from each site, so that a site tells nothing.
func comparableSubjects(subjects []cohort.Subject) (indexes []int, matched bool) {
	matched = mixOf(subjects).uneven()
	scans, taken := map[string][2]int{}, map[string][2]int{}
	count := func(counts map[string][2]int, s cohort.Subject) int {
		both := counts[s.Site]
		both[int(indicator(s.Case))]++
		counts[s.Site] = both
		return both[int(indicator(s.Case))]
	}
	for _, s := range subjects {
		count(scans, s)
	}
	for i, s := range subjects {
		if !matched || count(taken, s) <= min(scans[s.Site][0], scans[s.Site][1]) {
			indexes = append(indexes, i)
		}
	}
	return indexes, matched
}

// Comparable returns the evaluation on the subjects on whom it can fairly be measured.
func (e *Evaluation) Comparable() *Evaluation {
	subjects := make([]cohort.Subject, len(e.Predictions))
	for i, p := range e.Predictions {
		subjects[i] = p.Subject
	}
	indexes, matched := comparableSubjects(subjects)
	if !matched {
		return e
	}
	return &Evaluation{
		Method:      e.Method + ", on equally many of each group from each site, since the diagnosis goes with the site",
		Predictions: split.Pick(e.Predictions, indexes),
	}
}
