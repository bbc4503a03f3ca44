package coordinator_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/boldbox/boldbox/connectome"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
)

var (
	owner  = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	study  = simulate.New(simulate.Config{Subjects: 200, Regions: 16, Effect: 2, Seed: 4})
	pooled = sync.OnceValue(func() *cohort.Cohort { return must(study.Cohort(connectome.Tangent)) })
	plan   = learn.Plan{Atlas: study.Atlas(), Rounds: 4}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the error is %v, want %q", err, cause)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func sign(pack *modelpack.Pack) ([]byte, error) {
	pack.Serial = 1
	return pack.Encode(owner)
}

// clinic returns the i-th fifth of the study.
func clinic(i int) *cohort.Cohort {
	part := *pooled()
	part.Members = slices.Clone(part.Members[40*i:][:40])
	return &part
}

func name(i int) string { return fmt.Sprint("site", i) }

// A federation is a coordinator on loopback, which can be stopped and started again.
type federation struct {
	*coordinator.Coordinator
	t            *testing.T
	dir, address string
	options      coordinator.Options
	stop         func()
}

// newFederation's grace is the default minute, so a test hangs if a site is waited for in vain.
func newFederation(t *testing.T, options coordinator.Options) *federation {
	t.Parallel()
	if options.Retry = 5 * time.Millisecond; options.Sign == nil {
		options.Sign = sign
	}
	f := &federation{t: t, dir: t.TempDir(), address: "127.0.0.1:0", options: options}
	f.serve()
	return f
}

func (f *federation) serve() {
	f.open()
	f.listen()
}

func (f *federation) open() { f.Coordinator = must(coordinator.Open(f.dir, f.options)) }

func (f *federation) listen() {
	c, listener := f.Coordinator, must(net.Listen("tcp", f.address))
	f.address = listener.Addr().String()
	f.stop = background(f.t, func(ctx context.Context) {
		if err := c.Serve(ctx, listener); err != nil {
			f.t.Error(err)
		}
		c.Close()
	})
}

func background(t *testing.T, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	done.Go(func() { work(ctx) })
	stop = func() { cancel(); done.Wait() }
	t.Cleanup(stop)
	return stop
}

func trainingClient(e uplink.Enrolment, c *cohort.Cohort, policy learn.Policy) *uplink.Client {
	site := learn.NewSite(c, policy)
	return &uplink.Client{Enrolment: e, Site: func() *learn.Site { return site }}
}

func (f *federation) client(i int) *uplink.Client {
	return trainingClient(must(f.Add(name(i), f.address)), clinic(i), learn.Policy{})
}

func (f *federation) connect(client *uplink.Client) (stop func()) {
	f.t.Helper()
	stop = background(f.t, client.Run)
	eventually(f.t, client.Enrolment.Site+" connected", func() bool { return f.site(client.Enrolment.Site).Online })
	return stop
}

func (f *federation) connectSites(n int) {
	for i := range n {
		f.connect(f.client(i))
	}
}

func (f *federation) site(name string) coordinator.Site {
	sites := f.Snapshot().Sites
	return sites[slices.IndexFunc(sites, func(s coordinator.Site) bool { return s.Name == name })]
}

func (f *federation) run() coordinator.Run {
	runs := f.Snapshot().Runs
	return runs[len(runs)-1]
}

func (f *federation) start(o coordinator.RunOptions) { must(f.Start(plan, o)) }

// finish waits for the run, and checks that its model is the very one that those clinics make in the clear.
func (f *federation) finish(clinics ...int) coordinator.Run {
	f.t.Helper()
	eventually(f.t, "the run ended", func() bool { return f.run().State.Ended() })
	run := must(f.Wait(f.t.Context(), f.run().ID))
	if run.State != coordinator.Finished || len(run.Steps) != run.Total {
		f.t.Fatalf("the run is %s after %d of %d steps: %s", run.State, len(run.Steps), run.Total, run.Problem)
	}
	pack := must(modelpack.Decode(must(f.Pack(run.ID)), owner.Public().(ed25519.PublicKey)))
	if want := plainPack(clinics...).ID(); pack.ID() != want || run.PackID != want {
		f.t.Errorf("the pack is %s, and in the clear it is %s", pack.ID(), want)
	}
	return run
}

// plain sums the answers of these clinics in the clear, rounded as a secure sum rounds them.
type plain []int

func (clinics plain) Sum(ctx context.Context, t *learn.Task) (sum []float64, names []string, err error) {
	sum = make([]float64, t.Length())
	for _, i := range clinics {
		for j, value := range must(learn.NewSite(clinic(i), learn.Policy{}).Answer(ctx, t, len(clinics))) {
			sum[j] += math.RoundToEven(value/secagg.Resolution) * secagg.Resolution
		}
		names = append(names, name(i))
	}
	return sum, names, nil
}

func plainPack(clinics ...int) *modelpack.Pack {
	run := must(learn.NewRun(plan))
	for !run.Done() {
		must(0, run.Step(context.Background(), plain(clinics)))
	}
	pack := must(run.Pack())
	must(sign(pack))
	return pack
}

// A lineLog collects lines from several goroutines.
type lineLog struct {
	lock  sync.Mutex
	lines []string
}

func (d *lineLog) add(line string) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.lines = append(d.lines, line)
}

func (d *lineLog) count(text string) int {
	d.lock.Lock()
	defer d.lock.Unlock()
	return strings.Count(strings.Join(d.lines, "\n"), text)
}

func (d *lineLog) watch(client *uplink.Client) *lineLog {
	client.Audit = d.add
	client.Changed = func(s uplink.State) { d.add(fmt.Sprintf("%+v", s)) }
	return d
}
