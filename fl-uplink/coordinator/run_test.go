package coordinator_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestASecureRunEqualsAPlainOne(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	metered, installed := f.client(3), make(chan []byte, 1)
	seen := new(lineLog).watch(metered)
	metered.Meter = func() func() float64 { return func() float64 { return 2 } }
	metered.Install = func(_ context.Context, _ uplink.Kind, data []byte) error { installed <- data; return nil }
	f.connect(metered)
	f.start(coordinator.RunOptions{Push: true})
	run := f.finish(0, 1, 2, 3)

	joules := 2 * metered.Site().Slowness() / math.Sqrt2
	for _, step := range run.Steps {
		if len(step.Sites) != 4 || step.Dropped != nil || step.Retries != 0 || step.Joules != joules || joules == 2 || step.Sent == 0 || step.Received == 0 {
			t.Errorf("a step went %+v", step)
		}
	}
	if len(run.Curve) != plan.Rounds || math.Abs(f.site(name(3)).Joules-joules*float64(run.Total)) > 1e-9 {
		t.Errorf("the curve has %d points, and the site used %v J", len(run.Curve), f.site(name(3)).Joules)
	}
	if !bytes.Equal(<-installed, must(f.Pack(run.ID))) {
		t.Error("the site was sent another pack")
	}
	if seen.count("masked, in a sum of 4 sites") != run.Total || seen.count("Step:round 2 of 4 Sharing:a model update") != 1 {
		t.Errorf("the site's log and screen said %q", seen.lines)
	}
	if log := strings.Join(f.Snapshot().Audit, "\n"); !strings.Contains(log, "round 2 of 4 summed over site0, site1, site2, site3") {
		t.Errorf("the audit log is\n%s", log)
	}
}

var firstTask = &learn.Task{Question: learn.AskReference, Atlas: plan.Atlas.Name, Regions: len(plan.Atlas.Regions)}

func TestNoPlainAnswerArrives(t *testing.T) {
	var received lineLog
	f := newFederation(t, coordinator.Options{Received: func(_, _ string, body []byte) { received.add(string(body)) }})
	f.connectSites(3)
	sums := f.Sums(3)
	_, _, err := sums.Sum(t.Context(), firstTask)
	check(t, err)
	if seen := received.count("") - 1; int64(seen) < sums.Last.Received || sums.Last.Received < int64(3*secagg.MaskedSize(firstTask.Length())) {
		t.Fatalf("the test saw %d of %d bytes", seen, sums.Last.Received)
	}
	for _, value := range must(learn.NewSite(clinic(0), learn.Policy{}).Answer(t.Context(), firstTask, 3))[6:] {
		for _, word := range []uint64{math.Float64bits(value), uint64(int64(math.RoundToEven(value / secagg.Resolution)))} {
			if received.count(string(binary.LittleEndian.AppendUint64(nil, word)))+received.count(string(binary.BigEndian.AppendUint64(nil, word))) > 0 {
				t.Fatalf("%v arrived in the clear", value)
			}
		}
	}
}

func TestUnfitSitesAreNamedAndLeftOut(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	empty, controls := clinic(3), clinic(3)
	empty.Members = nil
	controls.Members = slices.DeleteFunc(controls.Members, func(m cohort.Member) bool { return m.Case })
	other := must(simulate.New(simulate.Config{Subjects: 20, Regions: 12}).Cohort(empty.Method))
	unfit := map[string]*cohort.Cohort{"no scans": empty, "one group": controls, "12 regions": other}
	for cause, c := range unfit {
		f.connect(trainingClient(must(f.Add(cause, f.address)), c, learn.Policy{}))
	}
	f.start(coordinator.RunOptions{})
	for _, step := range f.finish(0, 1, 2).Steps {
		if len(step.Dropped) != len(unfit) {
			t.Fatalf("%s dropped %v", step.Name, step.Dropped)
		}
		for _, d := range step.Dropped {
			if !strings.Contains(d.Cause, d.Site) || f.site(d.Site).Problem != d.Cause {
				t.Errorf("the site with %s was dropped because %s", d.Site, d.Cause)
			}
		}
	}
}

func TestNaNNeverEntersASum(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	run, sums := must(learn.NewRun(plan)), f.Sums(3)
	for _, next := run.Progress(); next != "round 2 of 4"; _, next = run.Progress() {
		check(t, run.Step(t.Context(), sums))
	}
	run.State.Parameters[0] = float32(math.NaN())
	before := must(run.Encode())
	wantError(t, run.Step(t.Context(), sums), "site1: the weights hold a NaN")
	if !bytes.Equal(before, must(run.Encode())) {
		t.Error("the failed step changed the run")
	}
}

func TestASiteMayStopInAnyPhase(t *testing.T) {
	for phase, summed := range map[string][]int{"task": {0, 1, 2, 3}, "keys": {0, 1, 2, 3}, "shares": {0, 1, 2, 3}, "masked": {0, 1, 2, 3}, "unmask": {0, 1, 2, 3, 4}} {
		t.Run(phase, func(t *testing.T) {
			var vanish atomic.Pointer[func()]
			f := newFederation(t, coordinator.Options{Received: func(site, path string, _ []byte) {
				if site == name(4) && strings.HasSuffix(path, phase) {
					(*vanish.Load())()
				}
			}})
			f.connectSites(4)
			stop := f.connect(f.client(4))
			vanish.Store(new(func() {
				stop()
				eventually(t, "the site went offline", func() bool { return !f.site(name(4)).Online })
			}))
			sums := f.Sums(3)
			got, names, err := sums.Sum(t.Context(), firstTask)
			check(t, err)
			if want, wantNames, _ := plain(summed).Sum(t.Context(), firstTask); !slices.Equal(got, want) || !slices.Equal(names, wantNames) {
				t.Errorf("the sum over %v is not that over %v", names, wantNames)
			}
			if len(summed) == 4 && !slices.Equal(sums.Last.Dropped, []coordinator.DropOut{{Site: name(4), Cause: "it disconnected"}}) {
				t.Errorf("dropped %v", sums.Last.Dropped)
			}
		})
	}
}

// stalling returns a client that is stuck in its training until released, and tells when it is.
func (f *federation) stalling(i int) (client *uplink.Client, stuck <-chan struct{}, release func()) {
	entered, released := make(chan struct{}), make(chan struct{})
	addEntry := sync.OnceFunc(func() { close(entered) })
	return trainingClient(must(f.Add(name(i), f.address)), clinic(i), learn.Policy{Yield: func(ctx context.Context) {
		addEntry()
		select {
		case <-released:
		case <-ctx.Done():
		}
	}}), entered, func() { close(released) }
}

func TestALateSiteMissesOnlyThoseSteps(t *testing.T) {
	f := newFederation(t, coordinator.Options{Grace: time.Second})
	f.connectSites(3)
	late, _, release := f.stalling(3)
	f.connect(late)
	f.start(coordinator.RunOptions{})
	eventually(t, "the run went on", func() bool { return len(f.run().Steps) >= 2 })
	release()
	steps := must(f.Wait(t.Context(), "1")).Steps
	if !slices.Equal(steps[1].Dropped, []coordinator.DropOut{{Site: name(3), Cause: "it did not answer in time"}}) || len(steps[len(steps)-1].Sites) != 4 {
		t.Errorf("the steps went %+v", steps)
	}
}

func TestARunWaitsVisiblyAndRetries(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(2)
	f.start(coordinator.RunOptions{})
	waitsFor := func(cause string) {
		t.Helper()
		eventually(t, "the run said "+cause, func() bool { r := f.run(); return r.State == coordinator.Waiting && strings.Contains(r.Problem, cause) })
	}
	waitsFor("2 of the 3 needed")
	_, err := f.Start(plan, coordinator.RunOptions{})
	wantError(t, err, "run 1 has not ended")

	third, stuck, release := f.stalling(2)
	stop := f.connect(third)
	<-stuck
	eventually(t, "the run named the slow site", func() bool { return slices.Equal(f.run().Awaited, []string{name(2)}) })
	stop()
	waitsFor("site2: it disconnected")
	release()
	f.connect(third)
	if run := f.finish(0, 1, 2); run.Steps[1].Retries != 1 || run.Problem != "" {
		t.Errorf("the run ended as %+v", run)
	}
}

func TestWithdrawnDataIsNotWaitedFor(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	client, stuck, _ := f.stalling(3)
	var site atomic.Pointer[learn.Site]
	site.Store(client.Site())
	client.Site = site.Load
	f.connect(client)
	f.start(coordinator.RunOptions{})
	<-stuck
	site.Store(nil)
	client.Notify()
	steps := must(f.Wait(t.Context(), "1")).Steps
	if d := steps[1].Dropped; len(d) != 1 || !strings.Contains(d[0].Cause, "withdrawn") || steps[2].Dropped != nil || f.site(name(3)).Ready {
		t.Errorf("the steps went %+v", steps)
	}
}

func TestTheQuorumMeetsASitesPolicy(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	for i, minimum := range map[int]int{3: 4, 4: 9} {
		client := f.client(i)
		client.MinSites = minimum
		f.connect(client)
	}
	f.start(coordinator.RunOptions{})
	step := f.finish(0, 1, 2, 3).Steps[0]
	if step.Quorum != 4 || !slices.Equal(step.Dropped, []coordinator.DropOut{{Site: name(4), Cause: "its policy needs a sum over 9 sites"}}) {
		t.Errorf("the step went %+v", step)
	}
	_, err := f.Start(plan, coordinator.RunOptions{Quorum: 2})
	wantError(t, err, "the quorum is from 3")
}

func TestCautiousSitesGoOnAfterOneHasFailed(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	fickle, stuck, release := f.stalling(3)
	var stop func()
	for _, client := range []*uplink.Client{f.client(0), f.client(1), f.client(2), fickle} {
		client.MinSites = 4
		stop = f.connect(client)
	}
	f.start(coordinator.RunOptions{})
	<-stuck
	stop()
	release()
	f.connect(fickle)
	f.finish(0, 1, 2, 3)
}

func TestAnIncurableErrorEndsTheRun(t *testing.T) {
	f := newFederation(t, coordinator.Options{Sign: func(*modelpack.Pack) ([]byte, error) { return nil, errors.New("no key") }})
	f.connectSites(3)
	f.start(coordinator.RunOptions{})
	if run := must(f.Wait(t.Context(), "1")); run.State != coordinator.Failed || run.Problem != "the pack cannot be signed: no key" {
		t.Errorf("the run is %s: %s", run.State, run.Problem)
	}
	_, err := f.Pack("1")
	wantError(t, err, "has no pack")
}

func TestACancelledRunStaysCancelled(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(2)
	third, stuck, release := f.stalling(2)
	f.connect(third)
	f.start(coordinator.RunOptions{})
	<-stuck
	check(t, f.Cancel("1"))
	wantError(t, f.Cancel("1"), "already ended")
	wantError(t, f.Cancel("../1"), "no such run")
	release()
	f.stop()
	f.serve()
	if run := f.run(); run.State != coordinator.Cancelled || len(run.Steps) != 1 {
		t.Errorf("the run is %s after %d steps", run.State, len(run.Steps))
	}
	f.start(coordinator.RunOptions{})
	f.finish(0, 1, 2)
}

func TestTheFolderIsGuarded(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	if _, err := coordinator.Open(f.dir, f.options); !errors.Is(err, coordinator.ErrBusy) {
		t.Errorf("a second coordinator got %v", err)
	}
	f.start(coordinator.RunOptions{})
	f.stop()
	check(t, os.Truncate(filepath.Join(f.dir, "runs", "1.run"), 40))
	f.serve()
	if run := f.run(); run.State != coordinator.Failed || !strings.Contains(run.Problem, "1.run") {
		t.Errorf("a damaged run is %s: %s", run.State, run.Problem)
	}
	f.stop()
	check(t, os.WriteFile(filepath.Join(f.dir, "registry.json"), []byte(`{"Format": 2}`), 0o600))
	_, err := coordinator.Open(f.dir, f.options)
	wantError(t, err, "it has format 2")
}
