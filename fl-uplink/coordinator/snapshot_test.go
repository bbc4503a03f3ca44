package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
)

func (f *federation) securityEvents() (events []string) {
	for _, e := range f.Snapshot().Security {
		events = append(events, fmt.Sprint(e.What, "+", e.Earlier))
	}
	return events
}

func TestNothingPushesASecurityEventOut(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.client(0)
	check(t, f.Revoke(name(0)))
	f.Snapshot()
	path := filepath.Join(f.dir, "audit.log")
	log := must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))
	must(log.WriteString(strings.Repeat("2026-01-02T03:04:05Z run 1: round 1 summed over a; b: refused pack x\n"+
		"2026-01-02T03:04:05Z turned away site0, which is revoked\n2026-01-02T03:04:05Z a is online\n", 2000)))
	check(t, log.Close())
	f.client(1)
	want := []string{"opened a new state folder+0", "enrolled site0+0", "revoked site0+0", "turned away site0, which is revoked+1999", "enrolled site1+0"}
	if got := f.securityEvents(); !slices.Equal(got, want) {
		t.Errorf("the events are %q", got)
	}
	check(t, os.Truncate(path, 0))
	check(t, f.Revoke(name(1)))
	if got := f.securityEvents(); !slices.Equal(got, []string{"revoked site1+0"}) {
		t.Errorf("in a new log they are %q", got)
	}
}

func TestAProblemHasATimeAndClearsOnceMended(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	has := func(text string) {
		t.Helper()
		eventually(t, "the problem was "+text, func() bool {
			s := f.site(name(3))
			return text == "" && s.Problem == "" && s.ProblemAt.IsZero() ||
				text != "" && strings.Contains(s.Problem, text) && time.Since(s.ProblemAt) < time.Minute
		})
	}
	f.connectSites(3)
	enrolment := must(f.Add(name(3), f.address))
	if !f.site(name(3)).YetToJoin() {
		t.Error("a new site has joined")
	}
	stop := f.connect(trainingClient(enrolment, clinic(3), learn.Policy{Models: []string{"qcnn"}}))
	f.start(coordinator.RunOptions{})
	f.finish(0, 1, 2)
	has("qcnn")
	f.stop()
	f.serve()
	eventually(t, "it was back", func() bool { return f.site(name(3)).Online })
	has("qcnn") // the coordinator's restart mends nothing
	stop()

	mended := trainingClient(enrolment, clinic(3), learn.Policy{})
	mended.Install = func(_ context.Context, _ uplink.Kind, data []byte) error {
		if string(data) == "bad" {
			return errors.New("it is damaged")
		}
		return nil
	}
	f.connect(mended)
	has("")
	must(f.Push(uplink.Release{Kind: uplink.KindFirmware, Serial: 1}, []byte("bad")))
	has("it is damaged")
	must(f.Push(uplink.Release{Kind: uplink.KindFirmware, Serial: 2}, []byte("good")))
	has("")
}

func TestSimulatedDataIsMarkedWhateverItsAtlasIsCalled(t *testing.T) {
	f := newFederation(t, coordinator.Options{Decode: decode})
	for i, simulated := range []bool{false, true} {
		pack, atlas := plainPack(0, 1, 2), *study.Atlas()
		atlas.Name = fmt.Sprint("atlas", i)
		pack.Atlas, pack.Cohort.Simulated = &atlas, simulated
		file := must(sign(pack))
		release := must(f.Push(coordinator.Describe(pack), file))
		client := f.client(i)
		client.Report = func() uplink.Status {
			return uplink.Status{Packs: []uplink.PackStatus{{ID: release.ID, Atlas: release.Atlas}}}
		}
		f.connect(client)
		if now := f.Snapshot(); now.Releases[i].Simulated != simulated || now.Sites[i].Packs[0].Simulated != simulated {
			t.Errorf("want %v: %+v, %+v", simulated, now.Releases[i], now.Sites[i].Packs)
		}
	}
}

func TestARunIsMarkedIfAnySiteIsSimulated(t *testing.T) {
	for _, simulated := range []bool{false, true} {
		t.Run(fmt.Sprint(simulated), func(t *testing.T) {
			f, atlas := newFederation(t, coordinator.Options{}), *study.Atlas()
			atlas.Name = "plain"
			for i := range 3 {
				scans := clinic(i)
				scans.Atlas, scans.Simulated = &atlas, simulated && i == 0
				f.connect(trainingClient(must(f.Add(name(i), f.address)), scans, learn.Policy{}))
			}
			for _, p := range []learn.Plan{{Atlas: &atlas, Rounds: 2}, {Atlas: &atlas}} {
				if p.Rounds == 0 {
					p.Validate = must(decode(must(f.Pack("1"))))
				}
				must(f.Wait(t.Context(), must(f.Start(p, coordinator.RunOptions{}))))
				if run := f.run(); run.State != coordinator.Finished || run.Simulated != simulated {
					t.Errorf("run %s is %s, and simulated is %v: %s", run.ID, run.State, run.Simulated, run.Problem)
				}
			}
		})
	}
}
