package link_test

import (
	"context"
	"crypto/ed25519"
	"io"
	"log"
	"math"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/link"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/display"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until ", what)
		}
	}
}

func shows(t *testing.T, host *training.Host, text string) {
	t.Helper()
	until(t, "the screen says "+text, func() bool { return len(host.Views()) > 0 && (<-host.Views()).Uplink.Text == text })
}

func TestThreeClinicsFromEnrolmentToRevocation(t *testing.T) {
	signed, owner, study := trainertest.Pack(t)
	public := owner.Public().(ed25519.PublicKey)
	hub := must(coordinator.Open(t.TempDir(), coordinator.Options{Sign: func(p *modelpack.Pack) ([]byte, error) { return p.Encode(owner) }}))
	defer hub.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = hub.Serve(ctx, listener) })

	volume := t.TempDir()
	if err := study.Write(volume + "/training"); err != nil {
		t.Fatal(err)
	}
	must(hub.Push(coordinator.Describe(must(modelpack.Decode(signed, public))), signed))
	must(hub.Push(uplink.Release{Kind: uplink.KindFirmware, Name: "next", Serial: 9}, []byte("firmware")))
	in, pull := context.WithCancel(ctx)
	defer pull()
	var l *link.Link
	for _, name := range []string{"a", "b", "c"} {
		store, logger := packstore.Open(nil, nil, public), log.New(io.Discard, "", 0)
		host := training.New(training.Config{Packs: store.Packs, Memory: 1 << 24, Busy: new(busy.Gate), Log: logger,
			Meter: func() func() (sensors.Energy, error) {
				return func() (sensors.Energy, error) { return sensors.Energy{Joules: 2}, nil }
			}})
		enrolment := settings.Enrolment(must(hub.Add(name, listener.Addr().String())))
		clinic := link.New(link.Config{Settings: settings.Uplink{Enrolment: enrolment}, Host: host, Store: store, Log: logger})
		running.Go(func() { clinic.Run(ctx) })
		shows(t, host, "connected")
		until(t, "the pack arrives", func() bool { return len(store.Packs()) == 1 })
		must(host.Load(in, training.Find(os.DirFS(volume))[0], nil))
		l = clinic
	}
	must(l.Check(ctx))

	sums := hub.Sums(3)
	if err := must(learn.NewRun(learn.Plan{Model: "compact", Atlas: study.Atlas()})).Step(ctx, sums); err != nil || sums.Last.Joules == 6 || math.Abs(math.Log2(sums.Last.Joules/6)) > 0.5 {
		t.Errorf("the first step gave %v, %+v", err, sums.Last)
	}
	until(t, "the pack runs and the firmware is refused", func() bool {
		releases := hub.Snapshot().Releases
		return len(releases[0].Running) == 3 && len(releases[1].Refused) == 3 && strings.Contains(releases[1].Refused[0].Cause, "cannot be updated")
	})

	must(hub.Start(learn.Plan{Atlas: study.Atlas(), Rounds: 500}, coordinator.RunOptions{}))
	screen := func(what string, holds func(display.Training) bool) {
		t.Helper()
		until(t, "the screen shows "+what, func() bool { return len(l.Host.Views()) > 0 && holds((<-l.Host.Views()).Training) })
	}
	screen("a round", func(s display.Training) bool { return strings.HasPrefix(s.Step, "round") })
	if err := hub.Cancel("1"); err != nil {
		t.Fatal(err)
	}
	screen("the run's end", func(s display.Training) bool {
		return s.JustEnded && strings.Contains(s.Outcome, "stopped") && s.Pack != ""
	})

	scans := weak.Make(l.Host.Join(func() {}).Site())
	pull()
	until(t, "nothing holds the scans", func() bool {
		runtime.GC()
		return scans.Value() == nil
	})
	until(t, "the site is back without them", func() bool { site := hub.Snapshot().Sites[2]; return site.Online && !site.Ready })

	screen("that run as an earlier one", func(s display.Training) bool { return !s.JustEnded && s.Outcome != "" })

	if err := hub.Revoke("c"); err != nil {
		t.Fatal(err)
	}
	shows(t, l.Host, "this site is revoked or unknown")
	if _, err := l.Check(ctx); err == nil {
		t.Error("a revoked site passes its self-test")
	}
}
