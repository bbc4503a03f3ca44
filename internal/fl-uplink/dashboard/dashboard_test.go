package dashboard

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/boldbox/boldbox/connectome"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/hwtest/browser"
	"github.com/boldbox/boldbox/internal/trainer/nn"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
)

const markup = `"><img src=x onerror=alert(1)><script>alert(2)</script>`

var seen = time.Date(2026, 1, 2, 3, 4, 0, 0, time.Local)

// staged is a federation that stands as the test says.
type staged struct {
	Federation
	mu              sync.Mutex
	online, revoked bool
	started         learn.Plan
}

func (s *staged) Start(plan learn.Plan, _ coordinator.RunOptions) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = plan
	return "3", nil
}

func (s *staged) Snapshot() coordinator.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	dropped := []coordinator.DropOut{{Site: markup, Cause: "its scans are all of one group " + markup}}
	epoch := func(loss float64) trainer.Epoch {
		return trainer.Epoch{Training: nn.Score{Loss: loss, Accuracy: 0.8}, Validation: nn.Score{Loss: loss + 0.1, Accuracy: 0.7}}
	}
	return coordinator.Snapshot{
		Sites: []coordinator.Site{
			{Member: coordinator.Member{Name: "north", Revoked: s.revoked}, Online: s.online, LastSeen: seen, Joules: 12.5, Status: uplink.Status{Ready: true}},
			{Member: coordinator.Member{Name: markup}, LastSeen: seen, Problem: markup, ProblemAt: seen, Status: uplink.Status{Firmware: markup, Packs: []uplink.PackStatus{{Name: markup, ID: markup}}}},
			{Member: coordinator.Member{Name: "gone", Revoked: true}},
		},
		Releases: []coordinator.Rollout{{Release: uplink.Release{Kind: uplink.KindPack, Name: markup}, Current: true, Running: []string{"north"}, Taken: []string{markup}, Refused: dropped}},
		Runs: []coordinator.Run{
			{ID: "1", Name: "earlier", State: coordinator.Finished, Record: modelpack.Record{Method: "a hold-out", AUC: 0.75}},
			{
				ID: "2", Name: markup, State: coordinator.Running, Total: 9, Next: "round 2 of 4",
				Steps: []coordinator.Step{{Name: "round 1 of 4", Sites: []string{"north"}, Dropped: dropped, Seconds: 1.5, Sent: 2500, Received: 3e6}},
				Curve: []trainer.Epoch{epoch(0.7), epoch(math.NaN()), epoch(0.4)},
			},
		},
		Audit: []string{"2026-01-02T03:04:05Z enrolled " + markup},
	}
}

func serve(t *testing.T, dir string, f Federation) (s *Server, stop func()) {
	t.Helper()
	s, err := Listen("127.0.0.1:0", dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx, f); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return s, stop
}

func TestGuard(t *testing.T) {
	const here, there = "127.0.0.1:5000", "192.0.2.9:5000"
	bearer, password := map[string]string{"Authorization": "Bearer secret"}, map[string]string{"Authorization": "Basic eDpzZWNyZXQ="}
	for name, c := range map[string]struct {
		exposed              bool
		method, target, from string
		header               map[string]string
		want                 int
	}{
		"look":                   {false, "GET", "http://localhost:7480/", here, nil, 200},
		"look over IPv6":         {false, "GET", "http://[::1]:7480/", here, nil, 200},
		"rebound name":           {false, "GET", "http://localhost.example:7480/", here, nil, 403},
		"pack without token":     {false, "GET", "http://localhost/api/runs/1/pack", here, nil, 403},
		"change":                 {false, "POST", "http://localhost/api/runs", here, bearer, 200},
		"change without token":   {false, "POST", "http://localhost/api/runs", here, nil, 403},
		"change with wrong one":  {false, "POST", "http://localhost/api/runs", here, map[string]string{"Authorization": "Bearer secre"}, 403},
		"change from other site": {false, "POST", "http://localhost/api/runs", here, map[string]string{"Authorization": "Bearer secret", "Sec-Fetch-Site": "cross-site"}, 403},
		"exposed, no token":      {true, "GET", "http://localhost/", here, nil, 401},
		"exposed, look":          {true, "GET", "http://lab.example/", there, password, 200},
		"change by password":     {true, "POST", "http://lab.example/api/runs", here, password, 403},
		"change from afar":       {true, "POST", "http://lab.example/api/runs", there, bearer, 403},
		"change by own address":  {true, "POST", "http://lab.example/api/runs", "192.0.2.1:5000", bearer, 200},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
		request, response := httptest.NewRequestWithContext(ctx, c.method, c.target, nil), httptest.NewRecorder()
		request.RemoteAddr = c.from
		for key, value := range c.header {
			request.Header.Set(key, value)
		}
		reached := false
		guard{"secret", c.exposed}.protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(response, request)
		if response.Code != c.want || reached != (c.want == 200) {
			t.Errorf("%s: status %d, reached %v; want %d", name, response.Code, reached, c.want)
		}
	}
}

func TestClientFollowsRestarts(t *testing.T) {
	client, f := Client{t.TempDir()}, new(staged)
	for range 2 {
		if _, err := client.Snapshot(t.Context()); !errors.Is(err, ErrNotRunning) {
			t.Fatalf("with no server: %v", err)
		}
		_, stop := serve(t, client.Dir, f)
		if run, err := client.Run(t.Context(), "2"); err != nil || !math.IsNaN(run.Curve[1].Training.Loss) {
			t.Fatalf("run %+v, %v", run, err)
		}
		if _, err := client.Run(t.Context(), "9"); err == nil || errors.Is(err, ErrNotRunning) {
			t.Errorf("an unknown run: %v", err)
		}
		stop()
	}
	if info, err := os.Stat(filepath.Join(client.Dir, TokenFile)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token: %v, %v", info, err)
	}
}

func TestStalePortGetsNoToken(t *testing.T) {
	client := Client{t.TempDir()}
	_, stop := serve(t, client.Dir, new(staged))
	stop()
	successor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the port's next owner was called") }))
	defer successor.Close()
	if err := os.WriteFile(filepath.Join(client.Dir, urlFile), []byte(successor.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Snapshot(t.Context()); !errors.Is(err, ErrNotRunning) {
		t.Error(err)
	}
}

func TestPlanArrivesWhole(t *testing.T) {
	client, f := Client{t.TempDir()}, new(staged)
	serve(t, client.Dir, f)
	atlas := connectome.NumberedAtlas("large", 5, nil)
	atlas.Volume = &connectome.Volume{Size: [3]int{91, 109, 91}, Voxels: make([]uint16, 91*109*91)}
	if _, err := client.Start(t.Context(), learn.Plan{Atlas: atlas, Momentum: new(0.0)}, coordinator.RunOptions{}); err != nil {
		t.Fatal(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if *f.started.Momentum != 0 || len(f.started.Atlas.Volume.Voxels) != len(atlas.Volume.Voxels) {
		t.Errorf("momentum %v, %d voxels", *f.started.Momentum, len(f.started.Atlas.Volume.Voxels))
	}
}

func TestPages(t *testing.T) {
	s, _ := serve(t, t.TempDir(), new(staged))
	for path, want := range map[string]string{"/": "Run 2", "/runs/1": "<b>0.750", "/runs/9": "no such run"} {
		response, err := http.Get(s.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if page := string(body); err != nil || !strings.Contains(page, want) || strings.Contains(page, "<img") || strings.Contains(page, "NaN") {
			t.Errorf("%s: %v\n%s", path, err, page)
		}
		if got := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") {
			t.Errorf("%s has the policy %q", path, got)
		}
	}
}

func await(t *testing.T, page *browser.Page, condition string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !browser.Evaluate[bool](t, page, condition); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", condition)
		}
	}
}

func TestInChromium(t *testing.T) {
	f := new(staged)
	s, stop := serve(t, t.TempDir(), f)
	page := browser.Open(t, s.URL)
	holds := func(condition string) { t.Helper(); await(t, page, condition) }
	for selector, wants := range map[string][]string{
		"header": {wording.Disclaimer}, "#summary": {"0 of 2"}, "#sites": {"revoked", "12.5 J", "not measured", markup + "\n2026-01-02 03:04"},
		"#rollout": {"north", markup + ": it took the firmware"}, "#run": {"round 2 of 4", "training 0.400", "held out 70.0%"},
		"#steps": {"all of one group", "1.5 s", "2.5 kB", "3.0 MB", "not measured"}, "#audit": {"enrolled " + markup},
	} {
		text := browser.Evaluate[string](t, page, `document.querySelector("`+selector+`").innerText`)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q: %s", selector, want, text)
			}
		}
	}
	holds(`[...document.querySelectorAll("svg path")].filter(p => p.getTotalLength() > 400 && getComputedStyle(p).fill == "none").length == 4`)
	holds(`document.documentElement.scrollWidth <= innerWidth`)

	browser.Evaluate[bool](t, page, `document.getElementById("audit").untouched = true`)
	f.mu.Lock()
	f.online = true
	f.mu.Unlock()
	holds(`document.querySelector("#sites .online") != null`)
	holds(`document.getElementById("audit").untouched === true && document.getElementById("stale").hidden`)
	holds(`document.querySelector("main :is(img, script), form, button") == null`)

	// A selection holds nothing back, and survives.
	holds(`getSelection().selectAllChildren(document.querySelector("#sites tbody bdi")) ?? true`)
	f.mu.Lock()
	f.revoked = true
	f.mu.Unlock()
	holds(`document.querySelector("#sites .state").innerText == "revoked" && getSelection().toString() == "north"`)

	stop()
	holds(`document.getElementById("stale").checkVisibility() && /stood at 2\d+-/.test(document.getElementById("stale").innerText)`)
	holds(`!/online|offline/.test(document.getElementById("sites").innerText) && document.querySelector("#summary b").innerText == "unknown"`)
	for _, url := range page.Requests() {
		if !strings.HasPrefix(url, s.URL+"/") {
			t.Errorf("the page asked for %s", url)
		}
	}
}
