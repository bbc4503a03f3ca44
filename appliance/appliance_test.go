package appliance

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/internal/appliance/sticktest"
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

// fixture returns a configuration, and its stick with two scans and a cut one.
func fixture(t *testing.T) (Config, stick.Folder) {
	t.Helper()
	signed, owner, study := trainertest.Pack(t)
	dir := sticktest.With(t, map[string]string{"ward/patient-cut.1D": "1 2 3\n4 5 6\n7"})
	for i, name := range []string{"patient-a.1D", "ward/patient-b.1D"} {
		if err := study.WriteScan(filepath.Join(dir, name), i); err != nil {
			t.Fatal(err)
		}
	}
	pack := must(modelpack.Decode(signed, owner.Public().(ed25519.PublicKey)))
	return Config{Packs: []*modelpack.Pack{pack}, Sticks: stick.Folder(dir)}, stick.Folder(dir)
}

func TestRunOnce(t *testing.T) {
	c, dir := fixture(t)
	var logged strings.Builder
	screen := filepath.Join(t.TempDir(), "screen.png")
	c.Log, c.OpenScreen = log.New(&logged, "", 0), PNGScreen(screen, smallScreen)
	c.Meter = func() func() (sensors.Energy, error) {
		return func() (sensors.Energy, error) { return sensors.Energy{Joules: 1.5}, nil }
	}
	for n := 1; n <= 2; n++ {
		outcome := must(RunOnce(t.Context(), c))
		run := outcome.run()
		if run.SavedTo != fmt.Sprint("boldbox-results/run-000", n) || !outcome.Unmounted || run.Joules != 1.5 {
			t.Fatalf("run %d gave %+v", n, outcome)
		}
		table := must(csv.NewReader(strings.NewReader(sticktest.Files(t, string(dir))[run.SavedTo+"/results.csv"])).ReadAll())
		if len(table) != 4 || len(run.Scans) != 2 || len(run.Refused) != 1 {
			t.Fatalf("run %d shows %+v and saved %q", n, run, table)
		}
		for i, scan := range run.Scans {
			if row := table[1+i]; row[0] != scan.Name || row[2] != fmt.Sprintf("%.6f", scan.Probability) {
				t.Errorf("shows %+v but saved %q", scan, row)
			}
			sum := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(string(dir), scan.File)))))
			if !slices.Contains(table[1+i], sum) || outcome.Rows[i].SHA256 != sum {
				t.Errorf("saved %q without the checksum %s", table[1+i], sum)
			}
		}
	}
	if picture := must(png.DecodeConfig(strings.NewReader(string(must(os.ReadFile(screen)))))); picture.Width != smallScreen.X {
		t.Errorf("the screen is %+v", picture)
	}
	if text := logged.String(); !strings.Contains(text, "stick done") || strings.Contains(text, "patient") || strings.Contains(text, "ward") {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestResultsAreShownWhenTheyCannotBeSaved(t *testing.T) {
	c, dir := fixture(t)
	if err := os.WriteFile(filepath.Join(string(dir), results.Folder), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	outcome, err := RunOnce(t.Context(), c)
	if run := outcome.run(); err == nil || len(run.Scans) != 2 || run.SavedTo != "" || run.NotSaved == "" {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestAMissingReportIsAnError(t *testing.T) {
	c, dir := fixture(t)
	events := make(chan event)
	j := &job{Config: &newLoop(c).Config, stick: dir, events: events}
	go j.run(t.Context())
	for e := range events {
		_ = os.Mkdir(filepath.Join(string(dir), results.Folder, "run-0001", results.Report), 0o777) // once there is a run
		if done, ok := e.(finished); ok {
			if o := done.outcome; o.Err() == nil || o.SavedTo == "" || len(o.Notices()) != 1 {
				t.Errorf("got %+v, %v", o, o.Err())
			}
			return
		}
	}
}

type mountFunc func() ([]*stick.Volume, error)

func (f mountFunc) Mount() ([]*stick.Volume, error) { return f() }

// ports is a stick.Source that a test plugs and pulls.
type ports struct {
	sync.Mutex
	sticks map[string]stick.Stick
}

func (p *ports) List() map[string]stick.Stick {
	p.Lock()
	defer p.Unlock()
	return maps.Clone(p.sticks)
}

// set lets the appliance act on a change.
func (p *ports) set(sticks map[string]stick.Stick) {
	p.Lock()
	p.sticks = sticks
	p.Unlock()
	time.Sleep(2 * time.Second)
	synctest.Wait()
}

func TestSticksWithNothingToScore(t *testing.T) {
	c, _ := fixture(t)
	ntfs := mountFunc(func() ([]*stick.Volume, error) { return nil, &stick.FormatError{Format: "NTFS"} })
	empty := t.TempDir()
	for want, s := range map[string]stick.Stick{"formatted as NTFS": ntfs, "no scans": stick.Folder(empty)} {
		c.Sticks = &ports{sticks: map[string]stick.Stick{"a": s}}
		if _, err := RunOnce(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left := must(os.ReadDir(empty)); len(left) > 0 {
		t.Errorf("wrote %v to a stick without scans", left)
	}
}

// running starts the appliance on fake time, with nothing plugged in.
func running(t *testing.T, c Config, test func(*testing.T, *ports)) {
	synctest.Test(t, func(t *testing.T) {
		p := new(ports)
		c.Sticks = p
		ctx, stop := context.WithCancel(t.Context())
		var stopped sync.WaitGroup
		defer stopped.Wait()
		defer stop()
		stopped.Go(func() { Run(ctx, c) })
		test(t, p)
	})
}

// A monitor counts its pictures, and is absent until connected.
type monitor struct {
	sync.Mutex
	connected bool
	pictures  int
}

func (m *monitor) open() (Screen, error) {
	m.Lock()
	defer m.Unlock()
	if !m.connected {
		return nil, fs.ErrNotExist
	}
	return m, nil
}

func (m *monitor) Size() image.Point { return smallScreen }
func (m *monitor) Close() error      { return nil }

func (m *monitor) Show(*image.RGBA) error {
	m.Lock()
	defer m.Unlock()
	m.pictures++
	return nil
}

// watch connects the monitor, and counts the pictures in a span of time.
func (m *monitor) watch(span time.Duration) int {
	m.Lock()
	m.connected, m.pictures = true, 0
	m.Unlock()
	time.Sleep(span)
	m.Lock()
	defer m.Unlock()
	return m.pictures
}

func TestLateScreenIsDrawnOnceWhileIdle(t *testing.T) {
	c, _ := fixture(t)
	var screen monitor
	c.OpenScreen = screen.open
	running(t, c, func(t *testing.T, p *ports) {
		p.set(nil)
		if n := screen.watch(time.Hour); n != 1 {
			t.Errorf("%d pictures in an idle hour, want 1", n)
		}
	})
}

func TestBlockedMountHoldsUpNothingElse(t *testing.T) {
	c, good := fixture(t)
	var screen monitor
	done := make(chan Outcome, 2)
	c.OpenScreen, c.Done = screen.open, func(o Outcome) { done <- o }
	running(t, c, func(t *testing.T, p *ports) {
		release := make(chan struct{})
		blocked := mountFunc(func() ([]*stick.Volume, error) {
			<-release
			return good.Mount()
		})
		p.set(map[string]stick.Stick{"blocked": blocked})
		p.set(map[string]stick.Stick{"blocked": blocked, "good": good})
		if len(done) != 1 || (<-done).Err() != nil {
			t.Error("the second stick was not served")
		}
		if n := screen.watch(time.Minute); n < 3 {
			t.Errorf("%d pictures in a minute, so the sticks do not take turns", n)
		}
		p.set(nil)
		close(release)
		p.set(nil)
		if runs := must(os.ReadDir(filepath.Join(string(good), results.Folder))); len(done) > 0 || len(runs) != 1 {
			t.Errorf("a stick that had gone was served: %v", runs)
		}
	})
}

func TestMemoryIsFlatOverManyInsertions(t *testing.T) {
	c, dir := fixture(t)
	done := 0
	c.Done = func(Outcome) { done++ }
	running(t, c, func(t *testing.T, p *ports) {
		insert := func(times int) (heap int64, goroutines int) {
			for range times {
				p.set(map[string]stick.Stick{fmt.Sprint(done): dir})
				p.set(nil)
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.GC() // the first only ages what pools hold
			runtime.ReadMemStats(&memory)
			return int64(memory.HeapAlloc), runtime.NumGoroutine()
		}
		heapBefore, goroutinesBefore := insert(10)
		heap, goroutines := insert(200)
		if done != 210 || heap-heapBefore > 100<<10 || goroutines > goroutinesBefore {
			t.Errorf("%d sticks left %d more bytes and %d more goroutines", done, heap-heapBefore, goroutines-goroutinesBefore)
		}
	})
}

func TestDeviceLinksNoWorkstationCode(t *testing.T) {
	barred := regexp.MustCompile(`boldbox/(internal/)?(hwtest|image|cmd)|trainer/(report|fetch|compare|simulate|trainertest)|` +
		`fl-uplink/(coordinator|dashboard|rehearsal)|modelpack/onnx|v1/plot|^testing|httptest`)
	list := exec.Command("go", "list", "-deps", "./device")
	list.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	for dependency := range strings.FieldsSeq(string(must(list.Output()))) {
		if barred.MatchString(dependency) {
			t.Errorf("the device links %s", dependency)
		}
	}
}
