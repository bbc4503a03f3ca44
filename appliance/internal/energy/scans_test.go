package energy

import (
	"crypto/ed25519"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A testStick is a folder of scans, on a board that draws twice its idle power while they are scored.
type testStick struct {
	*Scans
	dir     string
	pack    *modelpack.Pack
	study   *simulate.Study
	scoring atomic.Bool
	took    time.Duration
}

func newTestStick(t *testing.T) *testStick {
	t.Helper()
	signed, owner, study := trainertest.Pack(t)
	s := &testStick{dir: t.TempDir(), pack: must(modelpack.Decode(signed, owner.Public().(ed25519.PublicKey))), study: study}
	chip := ina219sim.New(ina219sim.Config{Load: func(time.Duration) (float64, float64) {
		if s.scoring.Load() {
			return volts, 2 * amps
		}
		return volts, amps
	}})
	s.Scans = &Scans{Meter: must(sensors.Open(chip.Register(t), 0x40, 0.1)), Gate: new(busy.Gate), Alone: func() bool { return true }}
	return s
}

func (s *testStick) addSeries(t *testing.T, name string, subject int) {
	t.Helper()
	if err := s.study.WriteScan(filepath.Join(s.dir, name), subject); err != nil {
		t.Fatal(err)
	}
}

// serve calls between after scoring, and before the figures are worked out.
func (s *testStick) serve(t *testing.T, between func()) (rows []*batch.Row) {
	visits, _ := source.Selection{}.Visits(must(source.Find(os.DirFS(s.dir))))
	// However quick the machine, a raw scan must last long enough for a window.
	var seen sync.Map
	slow := func(run source.Run, _ string, _ float64) {
		if _, again := seen.LoadOrStore(run.Name, true); !again {
			time.Sleep(window)
		}
	}
	start := time.Now()
	s.scoring.Store(true)
	for row := range s.ScoreVisits(t.Context(), []*modelpack.Pack{s.pack}, visits, batch.Options{Progress: slow}) {
		if rows = append(rows, &row); row.Run != len(rows)-1 {
			t.Errorf("row %d is of visit %d", len(rows)-1, row.Run)
		}
	}
	s.scoring.Store(false)
	s.took = time.Since(start)
	between()
	s.Finish(t.Context(), rows)
	return rows
}

func wantWatts(t *testing.T, e sensors.Estimate, during time.Duration, watts float64) {
	t.Helper()
	if !e.Measured() || math.Abs(e.Value-watts*during.Seconds()) > e.Uncertainty {
		t.Errorf("got %v, want %g W for %v", e, watts, during)
	}
}

func TestRawScansAreMeteredOneAtATime(t *testing.T) {
	s := newTestStick(t)
	s.pack.Atlas.Tissue = simulate.Tissue()
	for i, name := range []string{"one", "two"} {
		if err := s.study.WriteRaw(filepath.Join(s.dir, name), 2+i); err != nil {
			t.Fatal(err)
		}
	}
	var total time.Duration
	for _, row := range s.serve(t, func() {}) {
		if row.Energy == nil {
			t.Fatalf("no energy for %+v", row)
		}
		whole := row.Stages()[0]
		wantWatts(t, whole.Total, row.Energy.Time(), 2*volts*amps)
		wantWatts(t, whole.AboveIdle, row.Energy.Time(), volts*amps)
		total += row.Energy.Time()
	}
	if total > s.took || total < s.took/2 {
		t.Errorf("the scans' windows add up to %v of %v", total, s.took)
	}
}

func TestOnlyFilesOfOneFormAndSizeShareAFigure(t *testing.T) {
	s := newTestStick(t)
	s.addSeries(t, "a.1D", 0)
	s.addSeries(t, "b.1D", 1)
	s.addSeries(t, "c-longer.1D", 2)
	file := must(os.Create(filepath.Join(s.dir, "d-vector.csv")))
	defer file.Close()
	if err := scanfile.WriteVector(file, "csv", must(s.pack.NewScorer().Features(s.study.Scan(0))), s.pack.Recipe.Fingerprint()); err != nil {
		t.Fatal(err)
	}
	rows := s.serve(t, func() {})
	if len(rows) != 4 || slices.ContainsFunc(rows, func(row *batch.Row) bool { return row.Energy == nil }) {
		t.Fatalf("a file has no energy: %+v", rows)
	}
	a, b, longer, vector := rows[0].Energy, rows[1].Energy, rows[2].Energy, rows[3].Energy
	if a != b || a == longer || a == vector || vector.Features.Total.Value > a.Features.Total.Value/2 {
		t.Errorf("got %+v, %+v, %+v and %+v", a, b, longer, vector)
	}
	for _, row := range rows {
		wantWatts(t, row.Stages()[0].Total, row.Energy.Time(), volts*amps)
	}
}

func TestOtherWorkLeavesNoFigure(t *testing.T) {
	s := newTestStick(t)
	s.addSeries(t, "a.1D", 0)
	var asked int
	// The other work begins once the measuring has.
	training := func() { s.Alone = func() bool { asked++; return asked == 1 } }
	if row := s.serve(t, training)[0]; row.Refused || row.Energy != nil {
		t.Errorf("got %+v", row)
	}
}

func TestAWindowWithDrawingIsTriedAgain(t *testing.T) {
	s, calls := newTestStick(t), 0
	energy, repetitions, err := s.repeat(t.Context(), func() {
		if calls++; calls == 1 {
			defer s.Gate.Draw()()
		}
		time.Sleep(window)
	})
	if calls != 2 || repetitions != 1 || energy.Disturbed != 0 || err != nil {
		t.Errorf("%d calls gave %+v for %d, and %v", calls, energy, repetitions, err)
	}
}
