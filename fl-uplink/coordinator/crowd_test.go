package coordinator_test

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/boldbox/boldbox/connectome"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var (
	crowdSites   = flag.Int("sites", 0, "run TestACrowdOfSites with this many, on Linux")
	crowdRegions = flag.Int("regions", 116, "the regions of the crowd's atlas")
)

const perGroup = 4 // at each site

func crowdStudy(sites, regions int) *simulate.Study {
	return simulate.New(simulate.Config{Subjects: 2 * perGroup * sites, Regions: regions, Effect: 2})
}

// runCrowd runs every site of a file of enrolments.
func runCrowd(path, regions string) {
	var enrolments []uplink.Enrolment
	must(0, json.Unmarshal(must(os.ReadFile(path)), &enrolments))
	all := must(crowdStudy(len(enrolments), must(strconv.Atoi(regions))).Cohort(connectome.Pearson))
	groups := map[bool][]cohort.Member{}
	for _, member := range all.Members {
		groups[member.Case] = append(groups[member.Case], member)
	}
	for i, enrolment := range enrolments {
		part := *all
		part.Members = slices.Concat(groups[true][perGroup*i:][:perGroup], groups[false][perGroup*i:][:perGroup])
		client := trainingClient(enrolment, &part, learn.Policy{})
		client.IdleTimeout = time.Hour // they all share this machine's processors
		go client.Run(context.Background())
	}
}

// Run it alone, since the peak is the whole process's:
//
//	go test ./fl-uplink/coordinator -v -run Crowd -sites 100
func TestACrowdOfSites(t *testing.T) {
	if *crowdSites == 0 {
		t.Skip("needs -sites")
	}
	f := newFederation(t, coordinator.Options{Heartbeat: 10 * time.Minute})
	var enrolments []uplink.Enrolment
	for i := range *crowdSites {
		enrolments = append(enrolments, must(f.Add(name(i), f.address)))
	}
	path := filepath.Join(t.TempDir(), "enrolments.json")
	check(t, os.WriteFile(path, must(json.Marshal(enrolments)), 0o600))
	sites := child(t, "sites", path, strconv.Itoa(*crowdRegions))
	check(t, sites.Start())
	t.Cleanup(func() { _ = sites.Wait() })

	deep := learn.Plan{Model: "qcnn", Features: connectome.Pearson, Atlas: crowdStudy(1, *crowdRegions).Atlas(), Rounds: 2}
	run := must(f.Wait(t.Context(), must(f.Start(deep, coordinator.RunOptions{Quorum: *crowdSites}))))
	if run.State != coordinator.Finished {
		t.Fatalf("the run is %s: %s", run.State, run.Problem)
	}
	for _, step := range run.Steps {
		t.Logf("%-12s %d sites, %d retries, %5.1f s, %7.2f MB sent, %7.2f MB received",
			step.Name, len(step.Sites), step.Retries, step.Seconds, float64(step.Sent)/1e6, float64(step.Received)/1e6)
	}
	t.Logf("the coordinator's peak memory: %s", regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1])
}
