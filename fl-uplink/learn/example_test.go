package learn_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// localSites adds up answers in the clear. Between clinics, use the coordinator's secure sum.
type localSites []*learn.Site

func (sites localSites) Sum(ctx context.Context, task *learn.Task) (sum []float64, names []string, err error) {
	sum = make([]float64, task.Length())
	for i, site := range sites {
		answer, err := site.Answer(ctx, task, len(sites))
		if err != nil {
			return nil, nil, err
		}
		floats.Add(sum, answer)
		names = append(names, fmt.Sprint("site ", i))
	}
	return sum, names, nil
}

func ExampleRun() {
	scans, err := simulate.New(simulate.Config{Subjects: 120, Regions: 16, Effect: 2, Seed: 1}).Cohort(connectome.Tangent)
	if err != nil {
		log.Fatal(err)
	}
	var sites localSites
	for members := range slices.Chunk(scans.Members, 40) {
		sites = append(sites, learn.NewSite(scans.With(members), learn.Policy{}))
	}

	run, err := learn.NewRun(learn.Plan{Atlas: scans.Atlas, Rounds: 4})
	for err == nil && !run.Done() {
		err = run.Step(context.Background(), sites)
	}
	if err != nil {
		log.Fatal(err)
	}
	pack, err := run.Pack()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pack.Model, "from about", (pack.Cohort.Subjects+10)/20*20, "subjects at", len(pack.Cohort.Sites), "sites")
	// Output: compact from about 120 subjects at 3 sites
}
