package training_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer/simulate"
)

const (
	regions = 20
	table   = "id,diagnosis\np0,autism\np1,control\np2,control\np3,autism\np4,control\n"
)

var study = simulate.New(simulate.Config{Subjects: 5, Regions: regions, TimePoints: 80})

// volume holds five scans in TRAINING, and the other files.
func volume(t *testing.T, others map[string]string) fstest.MapFS {
	t.Helper()
	files := fstest.MapFS{}
	for i := range 5 {
		addScan(t, files, i)
	}
	for name, text := range others {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func addScan(t *testing.T, files fstest.MapFS, i int) {
	t.Helper()
	scratch := filepath.Join(t.TempDir(), "scan.1D")
	err := study.WriteScan(scratch, i)
	data, readErr := os.ReadFile(scratch)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	files[fmt.Sprintf("TRAINING/p%d.1D", i)] = &fstest.MapFile{Data: data}
}

func newHost() *training.Host {
	packs := []*modelpack.Pack{{Atlas: connectome.NumberedAtlas("other", 30, nil)}, {Atlas: study.Atlas(), Recipe: new(connectome.Recipe)}}
	return training.New(training.Config{
		Packs: func() []*modelpack.Pack { return packs }, Memory: 1 << 20,
		Busy: new(busy.Gate), Log: log.New(io.Discard, "", 0),
		Meter: func() func() (sensors.Energy, error) {
			return func() (sensors.Energy, error) { return sensors.Energy{Joules: 2}, nil }
		},
	})
}

func take(ctx context.Context, h *training.Host, files fstest.MapFS) (display.Cohort, error) {
	return h.Load(ctx, training.Find(files)[0], nil)
}

func TestTheTableIsFoundWhereverItLies(t *testing.T) {
	numeric := "SUB_ID,DX_GROUP" + strings.Repeat(",score", 12) + "\n"
	for i, group := range []int{1, 2, 2, 1, 2} {
		numeric += fmt.Sprintf("p%d,%d%s\n", i, group, strings.Repeat(",0.5", 12))
	}
	for name, others := range map[string]map[string]string{
		"TRAINING/labels.csv": {"TRAINING/labels.csv": table, "other.csv": table, "TRAINING/notes.txt": "Ask \"Sam\n", "TRAINING/~$labels.xlsx": "x"},
		"Labels.CSV":          {"Labels.CSV": "Our study\r\n\r\n" + strings.ReplaceAll(table, ",", ";"), "old.xls": "\xd0\xcf\x11\xe0"},
		"TRAINING/pheno.csv":  {"TRAINING/pheno.csv": numeric},
	} {
		files := volume(t, others)
		got, err := take(t.Context(), newHost(), files)
		if want := (display.Cohort{Scans: 5, Cases: 2, Atlas: study.Atlas().Name}); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if f := training.Find(files)[0]; !f.Holds(name) || !f.Holds("TRAINING/p0.1D") || f.Holds("TRAINING-old/p0.1D") {
			t.Errorf("%s: the wrong files are kept from scoring", name)
		}
	}
}

func TestARefusalSaysWhatToDoWithoutFlags(t *testing.T) {
	coded := strings.NewReplacer("autism", "1", "control", "0").Replace(table)
	for want, others := range map[string]map[string]string{
		"add a .csv or .xlsx file":                  {"readme.txt": "hello"},
		`write "autism" or "control" for each`:      {"labels.csv": coded},
		`head it "diagnosis"`:                       {"labels.csv": strings.Replace(table, "diagnosis", "finding", 1)},
		"both a.csv and b.csv are label tables":     {"a.csv": table, "b.csv": table},
		"put the id in each file's name":            {"labels.csv": strings.ReplaceAll(table, "\np", "\nq7")},
		"all 5 usable scans are of the autism":      {"labels.csv": strings.ReplaceAll(table, "control", "autism")},
		"TRAINING/labels.csv: ":                     {"TRAINING/labels.csv": table + "p5,con\x00trol\n"},
		"save it as plain .xlsx or CSV":             {"labels.xls": "\xd0\xcf\x11\xe0"},
		"over the limit of 8 MiB for a label table": {"labels.xlsx": strings.Repeat("x", 8<<20+1)},
	} {
		h := newHost()
		_, err := take(t.Context(), h, volume(t, others))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "--") || h.Join(nil).Site() != nil {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatADeviceCannotHoldIsRefused(t *testing.T) {
	files := volume(t, map[string]string{"labels.csv": table})
	for want, change := range map[string]func(*training.Host){
		"more scans than the limit of 4": func(h *training.Host) { h.Memory = int64(4 * (12*connectome.Edges(regions) + 404*regions)) },
		"fit no pack":                    func(h *training.Host) { first := h.Packs()[:1]; h.Packs = func() []*modelpack.Pack { return first } },
		"cannot keep count": func(h *training.Host) {
			h.Ledger, h.CardFault = new(privacy.Ledger), func() error { return io.ErrShortWrite }
		},
	} {
		h := newHost()
		change(h)
		if _, err := take(t.Context(), h, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOneStickAtATime(t *testing.T) {
	h, files, told := newHost(), volume(t, map[string]string{"labels.csv": table}), make(chan struct{}, 3)
	client := h.Join(func() { told <- struct{}{} })
	in, pull := context.WithCancel(t.Context())
	_, first := take(in, h, files)
	if _, second := take(t.Context(), h, files); first != nil || second == nil || client.Site().Scans() != 5 {
		t.Fatalf("the first stick gave %v, and the second %v", first, second)
	}
	pull()
	if _, _ = <-told, <-told; client.Site() != nil {
		t.Error("the scans outlast their stick")
	}
	fewer := maps.Clone(files)
	fewer["TRAINING/p4.1D"] = &fstest.MapFile{Data: []byte("1 2\n3")}
	if got, err := take(t.Context(), h, fewer); err != nil || got.Scans != 4 || !strings.HasPrefix(got.LeftOut, "refused p4.1D") {
		t.Errorf("the next stick gave %+v, %v", got, err)
	}
}

// oneSite answers a run's tasks as though ten sites had its scans.
type oneSite struct{ *learn.Site }

func (s oneSite) Sum(ctx context.Context, task *learn.Task) ([]float64, []string, error) {
	answer, err := s.Answer(ctx, task, 1)
	floats.Scale(10, answer)
	return answer, []string{"only"}, err
}

func TestTrainingWaitsForScoring(t *testing.T) {
	h := newHost()
	client := h.Join(func() {})
	files, labels := volume(t, nil), table
	for i := 5; i < 10; i++ { // a site needs ten
		addScan(t, files, i)
		labels += fmt.Sprintf("p%d,%s\n", i, []string{"autism", "control"}[i%2])
	}
	files["labels.csv"] = &fstest.MapFile{Data: []byte(labels)}
	_, err := take(t.Context(), h, files)
	run, planErr := learn.NewRun(learn.Plan{Model: "compact", Atlas: study.Atlas()})
	if err := errors.Join(err, planErr); err != nil {
		t.Fatal(err)
	}
	stop := client.Meter()
	err = run.Step(t.Context(), oneSite{client.Site()})
	if held, joules := !h.Busy.Idle(), stop(); err != nil || !held || joules != 2 || !h.Busy.Idle() {
		t.Fatalf("a round alone gave %v and %v J, and held the gate: %t", err, joules, held)
	}

	stop, resume := client.Meter(), h.Pause()
	_, stickDone := h.Busy.Work()
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := run.Step(brief, oneSite{client.Site()}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a step during scoring gave %v", err)
	}
	resume()
	stickDone()
	if err, joules := run.Step(t.Context(), oneSite{client.Site()}), stop(); err != nil || joules != 0 {
		t.Errorf("after the scoring: %v, and %v J of which some were the stick's", err, joules)
	}
}

func TestTheScreenShowsTheClientAtWork(t *testing.T) {
	h := newHost()
	h.Ledger = &privacy.Ledger{Budget: privacy.Budget{Epsilon: 4, Delta: privacy.DefaultDelta}, Path: filepath.Join(t.TempDir(), "spent")}
	idle, working := h.Join(nil), h.Join(nil)
	working.Show(training.View{Training: display.Training{Sharing: "a model update"}})
	idle.Show(training.View{Uplink: display.Status{Health: display.Healthy}})
	if got := (<-h.Views()).Training; got.Sharing != "a model update" || got.Budget != "0.00 spent of ε = 4" {
		t.Errorf("got %+v", got)
	}
}

func TestTheTargetIsThatOfAPackWhichTheTableFits(t *testing.T) {
	for group, want := range map[string]modelpack.Target{"autism": "", "adhd": "ADHD"} {
		host := newHost()
		host.Packs = func() []*modelpack.Pack {
			return []*modelpack.Pack{{Atlas: study.Atlas(), Target: "epilepsy"}, {Atlas: study.Atlas(), Target: "ADHD"}}
		}
		got, err := take(t.Context(), host, volume(t, map[string]string{"labels.csv": strings.ReplaceAll(table, "autism", group)}))
		if err != nil || got.Target != want || got.Cases != 2 {
			t.Errorf("%s: got %+v, %v", group, got, err)
		}
	}
}
