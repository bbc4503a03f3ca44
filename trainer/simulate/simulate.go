// Package simulate makes up a resting-state study, for the demo and for tests.
//
// Call [New], then [Study.Cohort] to train in memory or [Study.Write] for files.
// The seed draws the sites and subjects. The atlas and the group difference
// depend only on the number of regions, so a model trained on one seed can score
// another. The group difference is invented and says nothing about autism.
package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/parallel"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Config describes a study. A zero field takes its default.
type Config struct {
	Subjects   int     // 300
	Sites      int     // 4
	Regions    int     // 200; at least 2
	TimePoints int     // 120 at the first site, and up to 60% more at the others
	Effect     float64 // 1, which gives an AUC near 0.8; 3 parts the groups almost fully
	Seed       uint64
}

// A Study yields the same subjects and scans each time, in any order and from
// any goroutine.
type Study struct {
	config Config
	atlas  *connectome.Atlas
	trait  []float64
	sites  []site
}

type site struct {
	loadings   []float64
	timePoints int
	medianAge  float64
}

// Each of these has its own random numbers.
const (
	siteStream = iota + 1
	subjectStream
	scanStream
	confoundStream
	headStream
)

// New sets up a study. Scans are made when they are asked for.
func New(c Config) *Study {
	c.Subjects = cmp.Or(c.Subjects, 300)
	c.Sites = cmp.Or(c.Sites, 4)
	c.Regions = cmp.Or(c.Regions, 200)
	c.TimePoints = cmp.Or(c.TimePoints, 120)
	c.Effect = cmp.Or(c.Effect, 1)
	s := &Study{
		config: c,
		atlas:  newAtlas(c.Regions),
		trait:  traitLoadings(c.Regions, rand.New(rand.NewPCG(0, uint64(c.Regions)))),
	}
	typical := typicalLoadings(s.atlas)
	for i := range c.Sites {
		random := s.random(siteStream, i)
		loadings := slices.Clone(typical)
		scatter(loadings, siteScatter, random)
		s.sites = append(s.sites, site{
			loadings:   loadings,
			timePoints: c.TimePoints + c.TimePoints*(i%4)/5,
			medianAge:  11 + 14*random.Float64(),
		})
	}
	return s
}

func (s *Study) random(stream uint64, i int) *rand.Rand {
	return rand.New(rand.NewPCG(s.config.Seed, stream<<56|uint64(i)))
}

// Neighbours share a site and differ in diagnosis, so any run of subjects is balanced.
func (s *Study) siteOf(i int) int { return i / 2 % len(s.sites) }

// Atlas returns the study's atlas, which has a volume.
func (s *Study) Atlas() *connectome.Atlas { return s.atlas }

// Subject describes subject i. Those with an even index have autism.
func (s *Study) Subject(i int) cohort.Subject {
	random := s.random(subjectStream, i)
	id := fmt.Sprintf("simulated-%05d", i+1)
	subject := cohort.Subject{
		ID:   id,
		File: id + "_rois_" + s.atlas.Name + ".1D",
		Site: fmt.Sprint("Simulated site ", s.siteOf(i)+1),
		Case: i%2 == 0,
		Sex:  "male",
	}
	if random.Float64() < 0.2 {
		subject.Sex = "female"
	}
	medianMotion := 0.09
	if subject.Case {
		medianMotion = 0.105
	}
	subject.Motion = math.Round(1000*medianMotion*math.Exp(0.5*random.NormFloat64())) / 1000
	subject.Age = math.Round(10*s.sites[s.siteOf(i)].medianAge*math.Exp(0.2*random.NormFloat64())) / 10
	return subject
}

// Cohort returns the study as [cohort.Load] would read it from files.
func (s *Study) Cohort(method connectome.Method) (*cohort.Cohort, error) {
	members := make([]cohort.Member, s.config.Subjects)
	errs := make([]error, len(members))
	parallel.For(len(members), func(_, i int) {
		subject, scan := s.Subject(i), s.Scan(i)
		members[i] = cohort.Member{Subject: subject, Group: subject.ID, TimePoints: scan.TimePoints}
		members[i].Connectivity, errs[i] = method.Connectivity(scan)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return &cohort.Cohort{Atlas: s.atlas, Method: method, Members: members, Simulated: true}, nil
}
