package trainer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/internal/trainer/blur"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/kernel"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/metrics"
)

// easierCohort is how much better than its record a pack may truly do at a new site.
const easierCohort = 0.03

// signsOfOverlap words whatever suggests that a pack was trained on many of a
// cohort's people, on whom it has that AUC. A pack lists no one, so none of it is proof.
func signsOfOverlap(pack *modelpack.Pack, c *cohort.Cohort, auc metrics.Estimate) (signs []string) {
	who, trained := Describe(c), pack.TrainingRecord()
	shared, alike := sharedSites(pack.Cohort, who)
	// Members that stand for a federation's counts have no features.
	if c.Members[0].Score.Features != nil && nearTrainingMean(pack, c.Members) {
		signs = append(signs, "the mean of their scans is closer to the training mean than that of other people could be")
	}
	believable := trained.AUCInterval[1]
	if shared == 0 {
		believable += easierCohort
	}
	if auc.Low > believable {
		signs = append(signs, fmt.Sprintf("the AUC of %s is far above the pack's own record of %s", wording.Fraction(auc.Value), wording.AUC(trained)))
	}
	// One clinic may well bring as many new people as it once gave for training.
	if alike > 2 || alike > 0 && auc.Value > trained.AUCInterval[1] {
		signs = append(signs, "the training set had about as many people from "+wording.Count(alike, "site")+" of the same name")
	}
	return signs
}

// sharedSites counts the sites that two cohorts both name, and those of them that are about as large in both.
func sharedSites(a, b modelpack.Cohort) (shared, alike int) {
	for _, site := range a.Sites {
		if i := slices.IndexFunc(b.Sites, func(other modelpack.Site) bool { return other.Name == site.Name }); i >= 0 {
			shared++
			if size := float64(site.Subjects); size > 0 && math.Abs(size-float64(b.Sites[i].Subjects)) <= max(2*blur.CountDeviation, size/10) {
				alike++
			}
		}
	}
	return shared, alike
}

// nearTrainingMean reports whether the members' mean features lie too close to
// the training mean. For n other people and N training scans, the squared
// distance is a person's variance times 1/n + 1/N, and more if their sites
// differ. Each shared person shortens it. Turning people's deviations round at
// random shows how short it can be by luck.
func nearTrainingMean(pack *modelpack.Pack, members []cohort.Member) bool {
	p := pack.Profile
	const mostFeatures, draws, clearlyShorter = 2000, 500, 0.85
	stride := 1 + len(p.Features.Mean)/mostFeatures
	width := len(p.Features.Mean) / stride
	people, index := [][]float32{}, map[string]int{}
	for _, member := range members {
		if _, seen := index[member.Group]; !seen {
			index[member.Group], people = len(people), append(people, make([]float32, width))
		}
		for j := range width {
			people[index[member.Group]][j] += member.Score.Features[j*stride] - p.Features.Mean[j*stride]
		}
	}
	sum := make([]float32, width)
	distance := func(sign func() float32) float64 {
		clear(sum)
		for _, person := range people {
			kernel.Axpy(sum, sign(), person)
		}
		return float64(kernel.Dot(sum, sum))
	}
	random := rand.New(rand.NewPCG(1, 5))
	meanVariance := 1 / float64(max(p.Scans, 1))
	if pack.Cohort.Approximate {
		meanVariance += blur.LeastMeanVariance(p.Scans)
	}
	observed := distance(func() float32 { return 1 }) / (1 + float64(len(members))*meanVariance)
	var usual float64
	for range draws {
		lucky := distance(func() float32 { return float32(2*random.IntN(2) - 1) })
		if usual += lucky / draws; lucky <= observed {
			return false
		}
	}
	return observed < clearlyShorter*usual
}
