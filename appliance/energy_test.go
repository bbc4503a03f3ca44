package appliance

import (
	"context"
	"log"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer/simulate"
)

func TestAStickHoldsTheGateAndGetsOnlyTheTypicalNetworksEnergy(t *testing.T) {
	c, dir := fixture(t)
	step := sensors.Cost{Total: sensors.Estimate{Value: 1, Uncertainty: 0.25}}
	c.ScanEnergy = func(*modelpack.Pack) *batch.Energy {
		return &batch.Energy{Reading: step, Features: step, Network: step}
	}
	var outcome Outcome
	c.Busy, c.Done = new(busy.Gate), func(o Outcome) { outcome = o }
	running(t, c, func(t *testing.T, p *ports) {
		idle := func() (ran bool) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			c.Busy.WhenIdle(ctx, func(context.Context) { ran = true })
			return ran
		}
		if p.set(map[string]stick.Stick{"a": dir}); idle() {
			t.Error("idle work ran with a stick in")
		}
		if p.set(nil); !idle() {
			t.Error("idle work did not run after the stick had gone")
		}
	})
	if got := *outcome.Rows[0].Energy; !reflect.DeepEqual(got, batch.Energy{Network: step}) || outcome.run().ScanEnergy != (display.Energy{}) {
		t.Errorf("a scan that was not measured takes %+v", got)
	}
}

func TestARawScanShowsItsFitAndItsOwnEnergy(t *testing.T) {
	c, dir := fixture(t)
	_, _, study := trainertest.Pack(t)
	if err := study.WriteRaw(filepath.Join(string(dir), "DOE_JANE"), 2); err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	c.Packs[0].Atlas.Tissue, c.Log = simulate.Tissue(), log.New(&logged, "", 0)
	meter := must(sensors.Open(ina219sim.New(ina219sim.Config{Load: ina219sim.Steady(5, 1)}).Register(t), 0x40, 0.1))
	c.ScanMeter = func() *sensors.Meter { return meter }
	rows := must(RunOnce(t.Context(), c)).Rows
	i := slices.IndexFunc(rows, func(row batch.Row) bool { return row.Subject != "" })
	if i < 0 || rows[i].Refused || describeScan(&rows[i]).Registration == nil {
		t.Fatalf("got %+v", rows)
	}
	if raw, series := scanEnergy(&rows[i]).Joules, scanEnergy(&rows[0]).Joules; !(series > 0 && raw > 10*series) || rows[i].SHA256 == "" {
		t.Errorf("a raw scan takes %g J and a time series %g J; its checksum is %q", raw, series, rows[i].SHA256)
	}
	if strings.Contains(logged.String(), rows[i].Subject) || strings.Contains(logged.String()+rows[i].File, "DOE") {
		t.Errorf("the log is %q, and the file %q", logged.String(), rows[i].File)
	}
}

func TestSticksAtWorkTogetherGetNoEnergy(t *testing.T) {
	c, dir := fixture(t)
	done := make(chan Outcome, 3)
	c.Done = func(o Outcome) { done <- o }
	c.Meter = func() func() (sensors.Energy, error) {
		return func() (sensors.Energy, error) { return sensors.Energy{Joules: 1}, nil }
	}
	running(t, c, func(t *testing.T, p *ports) {
		slow := mountFunc(func() ([]*stick.Volume, error) {
			time.Sleep(time.Second)
			return dir.Mount()
		})
		p.set(map[string]stick.Stick{"a": slow, "b": slow})
		p.set(map[string]stick.Stick{"c": slow})
		for i, want := range []float64{0, 0, 1} {
			if got := (<-done).Joules; got != want {
				t.Errorf("stick %d took %v J, want %v", i, got, want)
			}
		}
	})
}
