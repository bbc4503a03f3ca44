package coordinator_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/rogpeppe/go-internal/robustio"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

func TestOnlyPinnedKeysConnect(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	replaced, revoked := must(f.Add("a", f.address)), must(f.Add("b", f.address))
	sound, _, err := f.Draft("A", "")
	check(t, err)
	check(t, f.Confirm(sound))
	check(t, f.Revoke("b"))
	unknown, misled := sound, sound
	unknown.Key, misled.Coordinator = owner, owner.Public().(ed25519.PublicKey)
	for what, test := range map[string]struct {
		uplink.Enrolment
		want error
	}{
		"sound": {sound, nil}, "misled": {misled, uplink.ErrImpostor},
		"replaced": {replaced, uplink.ErrShutOut}, "revoked": {revoked, uplink.ErrShutOut}, "unknown": {unknown, uplink.ErrShutOut},
	} {
		if err := (&uplink.Client{Enrolment: test.Enrolment}).Check(t.Context()); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", what, err, test.want)
		}
	}
	if bytes.Contains(must(os.ReadFile(filepath.Join(f.dir, "registry.json"))), []byte(base64.StdEncoding.EncodeToString(sound.Key[:30]))) {
		t.Error("the coordinator kept a site's key")
	}
	for cause, args := range map[string][2]string{"enrolled already": {"A", f.address}, "printable": {"two\nlines", f.address}, "host:port": {"c", "no-port"}} {
		_, err := f.Add(args[0], args[1])
		wantError(t, err, cause)
	}
	if members := f.Snapshot().Sites; len(members) != 2 {
		t.Errorf("the members are %v", members)
	}
}

func TestPassingTroubleDoesNotShutASiteOut(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	client, registry := f.client(0), filepath.Join(f.dir, "registry.json")
	check(t, client.Check(t.Context()))
	check(t, robustio.Rename(registry, registry+".away"))
	wantError(t, client.Check(t.Context()), "cannot read its registry")
	check(t, robustio.Rename(registry+".away", registry))
	check(t, client.Check(t.Context()))

	standIn := httptest.NewUnstartedServer(nil)
	standIn.TLS, standIn.Config.ErrorLog = &tls.Config{MaxVersion: tls.VersionTLS12}, log.New(io.Discard, "", 0)
	standIn.StartTLS()
	defer standIn.Close()
	client.Address = standIn.Listener.Addr().String()
	wantError(t, client.Check(t.Context()), "cannot be reached")
}

func TestRevokingCutsOpenConnections(t *testing.T) {
	f := newFederation(t, coordinator.Options{})
	f.connectSites(3)
	client, stuck, _ := f.stalling(3)
	seen := new(lineLog).watch(client)
	f.connect(client)
	f.start(coordinator.RunOptions{})
	<-stuck
	check(t, must(coordinator.OpenRegistry(f.dir)).Revoke(name(3)))
	steps := must(f.Wait(t.Context(), "1")).Steps
	if !slices.Equal(steps[1].Dropped, []coordinator.DropOut{{Site: name(3), Cause: "it was revoked"}}) {
		t.Errorf("dropped %v", steps[1].Dropped)
	}
	eventually(t, "the site learnt why", func() bool { return seen.count(uplink.ErrShutOut.Error()) > 0 })
}

// A faulty site speaks the protocol by hand, so that it can get it wrong.
type faulty struct {
	*http.Client
	base   string
	secret *secagg.Client
	masked []byte
}

func (s *faulty) call(method, path string, body io.Reader, length int, outcome any) int {
	request := must(http.NewRequest(method, s.base+path, body))
	request.ContentLength = int64(length)
	reply, err := s.Do(request)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	if outcome != nil {
		must(0, uplink.Decode(reply.Body, outcome))
	}
	_, _ = io.Copy(io.Discard, reply.Body) // or the connection would be closed
	return reply.StatusCode
}

func (s *faulty) post(path string, body []byte) int {
	return s.call(http.MethodPost, path, bytes.NewReader(body), len(body), nil)
}

// join enrols the site and takes it into the first sum that is announced.
func (f *federation) join(i int, ready chan<- struct{}) *faulty {
	config := must(uplink.TLS(must(f.Add(name(i), f.address)).Key, func(ed25519.PublicKey) error { return nil }))
	s := &faulty{Client: &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, base: "https://" + f.address + "/v1/", secret: must(secagg.NewClient(3))}
	var notice uplink.Notice
	for _, seen := range []*uplink.Notice{nil, {}} {
		poll := must(cbor.Marshal(uplink.Poll{Session: "one", Status: uplink.Status{Ready: true}, Seen: seen}))
		if s.call(http.MethodPost, "poll", bytes.NewReader(poll), len(poll), &notice); seen == nil {
			close(ready)
		}
	}
	s.base += "sums/" + notice.Sum.ID + "/"
	return s
}

func (s *faulty) entry() []byte { return must(cbor.Marshal(uplink.Entry{Keys: s.secret.Keys()})) }

// mask goes soundly as far as a masked vector of zeros.
func (s *faulty) mask() {
	var roster []secagg.Keys
	var inbox [][]byte
	s.post("keys", s.entry())
	s.call(http.MethodGet, "keys", nil, 0, &roster)
	s.post("shares", must(cbor.Marshal(must(s.secret.Share(roster)))))
	s.call(http.MethodGet, "shares", nil, 0, &inbox)
	s.masked = must(s.secret.Mask(inbox, make([]float64, firstTask.Length())))
}

func TestAFaultySiteCannotSpoilASum(t *testing.T) {
	for what, test := range map[string]struct {
		fault  func(*faulty) (status int)
		status int
		cause  string // "" if the site stays in the sum
	}{
		"oversized":  {func(s *faulty) int { return s.post("keys", make([]byte, uplink.MaxMessage+1)) }, 400, "over 256 KiB"},
		"unreadable": {func(s *faulty) int { return s.post("keys", []byte("keys")) }, 400, "cannot be read"},
		"unusable keys": {func(s *faulty) int {
			return s.post("keys", must(cbor.Marshal(uplink.Entry{Keys: secagg.Keys{Seal: [32]byte{1}}})))
		}, 400, "unusable"},
		"another sum": {func(s *faulty) int {
			s.base = strings.Replace(s.base, "sums/", "sums/OLD", 1)
			return s.post("keys", s.entry())
		}, 410, "in time"},
		"wrong shape": {func(s *faulty) int { s.mask(); return s.post("masked", s.masked[8:]) }, 400, "wrong shape"},
		"late":        {func(s *faulty) int { s.mask(); return s.post("keys", s.entry()) }, 410, "in time"},
		"twice":       {func(s *faulty) int { s.mask(); s.post("masked", s.masked); return s.post("masked", s.masked) }, 410, ""},
		"stalled upload": {func(s *faulty) int {
			s.mask()
			body, rest := io.Pipe()
			defer time.AfterFunc(4*time.Second, func() { rest.Close() }).Stop()
			return s.call(http.MethodPost, "masked", io.MultiReader(bytes.NewReader(s.masked[:8]), body), len(s.masked), nil)
		}, 0, "in time"},
	} {
		t.Run(what, func(t *testing.T) {
			f := newFederation(t, coordinator.Options{Grace: time.Second})
			f.connectSites(3)
			ready, status := make(chan struct{}), make(chan int)
			go func() { status <- test.fault(f.join(3, ready)) }()
			<-ready
			sums := f.Sums(3)
			got, _, err := sums.Sum(t.Context(), firstTask)
			check(t, err)
			if want, _, _ := (plain{0, 1, 2}).Sum(t.Context(), firstTask); !slices.Equal(got, want) {
				t.Error("the sum is wrong")
			}
			if got, problem := <-status, f.site(name(3)).Problem; got != test.status || !strings.Contains(problem, test.cause) || (problem == "") != (test.cause == "") {
				t.Errorf("the site got status %d, and is shown with %q", got, problem)
			}
		})
	}
}

// tunnel is an HTTP proxy that leads only to target. It swallows everything on
// connections made before the last cut, as a pulled cable would.
type tunnel struct {
	target string
	cuts   atomic.Int32
}

func (p *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("user:word")) {
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	far, err := net.Dial("tcp", p.target)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	near, _, err := http.NewResponseController(w).Hijack()
	must(0, err)
	must(io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"))
	cuts := p.cuts.Load()
	relay := func(to, from net.Conn) {
		defer from.Close()
		for buffer := make([]byte, 4096); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if p.cuts.Load() == cuts {
				_, _ = to.Write(buffer[:n])
			}
		}
	}
	go relay(near, far)
	relay(far, near)
}

func TestThroughAProxyAndADeadLink(t *testing.T) {
	f := newFederation(t, coordinator.Options{Heartbeat: 400 * time.Millisecond})
	cable := &tunnel{target: f.address}
	proxy := httptest.NewServer(cable)
	defer proxy.Close()
	f.connectSites(2)
	client := f.client(2)
	seen := new(lineLog).watch(client)
	client.Proxy, client.IdleTimeout = proxy.URL, 2500*time.Millisecond
	wantError(t, client.Check(context.Background()), "the proxy answers 407")
	client.Proxy = "user:word@" + proxy.Listener.Addr().String()
	f.connect(client)
	cable.cuts.Add(1)
	eventually(t, "the coordinator noticed", func() bool {
		return strings.Contains(strings.Join(f.Snapshot().Audit, ""), "site2 is offline: it went silent")
	})
	eventually(t, "the site noticed", func() bool { return seen.count("gone silent") > 0 })
	f.start(coordinator.RunOptions{})
	f.finish(0, 1, 2)
}
