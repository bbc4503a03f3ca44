package learn

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// minSiteGroup is the fewest subjects of each group with which a site takes part.
const minSiteGroup = 3

// CheckSize says why a site's cohort is too small to hide its people in a sum, if it is.
// The cause goes to the coordinator, so it holds no count.
func CheckSize(c *cohort.Cohort) error {
	if who := trainer.Describe(c); who.Subjects < blur.MinSiteSize || min(who.Cases, who.Subjects-who.Cases) < minSiteGroup {
		return fmt.Errorf("it has too few subjects: a site needs %d, and %d of each group", blur.MinSiteSize, minSiteGroup)
	}
	return nil
}

// A headcount is the size that a site gives itself. Every count in every answer
// follows from it, so that no two can be averaged to find the true one.
type headcount struct {
	exact                  modelpack.Cohort
	controls, cases, scans int
}

func (s *Site) headcount(t *Task) headcount {
	who, noise := trainer.Describe(s.cohort), s.ownNoise(t)
	h := headcount{exact: who, cases: noise.Count("cases", who.Cases, 1), controls: noise.Count("controls", who.Subjects-who.Cases, 1)}
	h.scans = whole(float64(s.Scans()*(h.cases+h.controls)) / float64(who.Subjects))
	return h
}

// stated returns how many the site says that so many of its scans are.
func (s *Site) stated(t *Task, scans float64) float64 {
	return math.Round(scans * float64(s.headcount(t).scans) / float64(s.Scans()))
}

func (s *Site) counts(_ context.Context, t *Task) ([]float64, error) {
	h := s.headcount(t)
	who, subjects := h.exact, h.cases+h.controls
	counts := [referenceHeader]float64{scanCount: float64(h.scans), subjectCount: float64(subjects), caseCount: float64(h.cases)}
	if known := who.Female + who.Male; known > 0 {
		stated := whole(float64(known*subjects) / float64(who.Subjects))
		female := min(s.ownNoise(t).Count("female", whole(float64(who.Female*stated)/float64(known)), 0), stated)
		counts[femaleCount], counts[maleCount] = float64(female), float64(stated-female)
	}
	if who.Simulated {
		counts[simulatedCount] = 1
	}
	var series float64
	for _, member := range s.cohort.Members {
		if member.TimePoints > 0 {
			series++
		}
	}
	counts[seriesCount] = s.stated(t, series)
	counts[volumeCount] = counts[seriesCount] * float64(s.cohort.UsualLength().TimePoints)
	for _, place := range s.marks() {
		counts[rollStart+place] = 1
	}
	return counts[:t.countsLength()], nil
}

// restate leaves out or repeats a secret few of each group, so that their numbers agree with the site's headcount.
func restate[T any](s *Site, t *Task, tested groups[T]) groups[T] {
	if t.Noise != 0 {
		return tested
	}
	h, random := s.headcount(t), rand.New(rand.NewPCG(s.noise(t).Seed(0), 6))
	for i, ratio := range []float64{float64(h.controls) / float64(h.exact.Subjects-h.exact.Cases), float64(h.cases) / float64(h.exact.Cases)} {
		order, drawn := random.Perm(len(tested[i])), make([]T, whole(ratio*float64(len(tested[i]))))
		for j := range drawn {
			drawn[j] = tested[i][order[j%len(order)]]
		}
		tested[i] = drawn
	}
	return tested
}

// Attendance says who took part in a run.
type Attendance struct {
	// Latest is the number of sites in the last sum.
	Latest int
	// Counted is the number of scans in the first sum, and Trained the most in any round.
	Counted, Trained float64
	// Sites are those that were in a round.
	Sites []string
}

func (a *Attendance) note(t *Task, sum []float64, sites []string) {
	switch a.Latest = len(sites); t.Question {
	case AskCounts, AskReference:
		a.Counted = sum[scanCount]
		return
	case AskGradients:
		a.Trained = max(a.Trained, sum[trainedCount])
	case AskUpdate:
		a.Trained = max(a.Trained, sum[trainedCount]+sum[heldCount])
	default:
		return
	}
	a.Sites = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Sites, sites))))
}

// trainedCohort leaves out the sites that were counted, and then never trained.
func (r *Run) trainedCohort() modelpack.Cohort {
	c, a := r.Cohort, r.Attendance
	if r.Version == 0 {
		return c
	}
	if c.Approximate = true; len(a.Sites) > 0 {
		c.Sites = slices.DeleteFunc(slices.Clone(c.Sites), func(s modelpack.Site) bool { return !slices.Contains(a.Sites, s.Name) })
	}
	if a.Counted > 0 && a.Trained > 0 && r.Plan.Privacy == nil {
		known := whole(float64(c.Female+c.Male) * a.Trained / a.Counted)
		for _, count := range []*int{&c.Subjects, &c.Cases, &c.Female} {
			*count = whole(float64(*count) * a.Trained / a.Counted)
		}
		c.Male = known - c.Female
	}
	return c
}
