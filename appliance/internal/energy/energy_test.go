package energy

import (
	"context"
	"crypto/ed25519"
	"io"
	"log"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/internal/modelpack/bench"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

const volts, amps = 5, 0.6

func newChip(t *testing.T) *ina219sim.Chip {
	t.Helper()
	chip := ina219sim.New(ina219sim.Config{Load: ina219sim.Steady(volts, amps)})
	chip.Register(t)
	return chip
}

func newMonitor(bus string, packs ...*modelpack.Pack) *Monitor {
	return New(Config{
		Open:   func() (*sensors.Meter, error) { return sensors.Open(bus, 0x40, 0.1) },
		Packs:  func() []*modelpack.Pack { return packs },
		Health: func() soc.Health { return soc.Health{} },
		Gate:   new(busy.Gate), Log: log.New(io.Discard, "", 0),
	})
}

func wantStatus(t *testing.T, m *Monitor, health display.Health, text string) {
	t.Helper()
	if got := <-m.Statuses(); got.Health != health || !strings.Contains(got.Text+"; "+got.Note, text) {
		t.Errorf("the status is %+v, want %v and %q", got, health, text)
	}
}

func TestThreeFaultsGiveThreeMessages(t *testing.T) {
	wantStatus(t, newMonitor("no such bus"), display.Absent, "no I2C bus")

	chip := newChip(t)
	chip.SetPresent(false)
	m := newMonitor(t.Name())
	wantStatus(t, m, display.Absent, "no INA219 answers")
	if _, err := m.Start()(); err == nil {
		t.Error("a run was measured without a chip")
	}

	chip.SetPresent(true)
	m.probe()
	wantStatus(t, m, display.Healthy, "measuring")
	stop := m.Start()
	chip.Reset()
	time.Sleep(300 * time.Millisecond)
	if _, err := stop(); err == nil {
		t.Error("a run was measured across a reset")
	}
	wantStatus(t, m, display.Failing, "the INA219 reset itself")
}

func TestAWeakSupplyIsToldEvenWithoutASensor(t *testing.T) {
	m := newMonitor("no such bus")
	m.Health = func() soc.Health { return soc.Health{Now: soc.UnderVoltage} }
	m.probe()
	wantStatus(t, m, display.Failing, soc.UnderVoltage.String())
}

func TestAPackIsMeasuredOnlyWhileIdle(t *testing.T) {
	defer func(usual []sensors.Plan) { plans = usual }(plans)
	plans = []sensors.Plan{sensors.Quick}
	signed, owner, _ := trainertest.Pack(t)
	pack, err := modelpack.Decode(signed, owner.Public().(ed25519.PublicKey))
	if err != nil {
		t.Fatal(err)
	}
	chip := newChip(t)
	m := newMonitor(t.Name(), pack)

	m.Gate.WhenIdle(t.Context(), func(ctx context.Context) {
		time.AfterFunc(100*time.Millisecond, func() { m.Gate.Hold()() })
		m.step(ctx)
	})
	if next, _ := m.due(); m.Scan(pack) != nil || next != pack {
		t.Fatal("an interrupted pass counted")
	}

	m.Gate.WhenIdle(t.Context(), m.step)
	wantStatus(t, m, display.Healthy, " mJ a series")
	cost := m.Scan(pack).Features
	if want := volts * amps * cost.Time.Seconds(); math.Abs(cost.Total.Value-want) > cost.Total.Uncertainty {
		t.Errorf("the features take %v, want %g J", cost.Total, want)
	}
	if next, _ := m.due(); next != nil {
		t.Error("a measured pack is measured again")
	}

	chip.SetPresent(false)
	m.probe()
	chip.SetPresent(true)
	m.probe()
	if next, _ := m.due(); next != pack || m.Scan(pack) != nil {
		t.Error("a sensor that came back does not measure afresh")
	}
}

func TestAFailedPassKeepsTheFiguresAndSaysWhy(t *testing.T) {
	pack := new(modelpack.Pack)
	newChip(t)
	m := newMonitor(t.Name(), pack)
	good := measurement{}.after(make(bench.Rows, 3), nil)
	bad := good.after(bench.Rows{{Err: sensors.ErrThrottled, Cost: sensors.Cost{Discarded: sensors.Discards{sensors.ErrThrottled}}}}, nil)
	m.update(false, func() { m.measurements[pack] = bad })
	wantStatus(t, m, display.Failing, "the processor was slowed; 1 window discarded")
	if next, _ := m.due(); m.Scan(pack) != good.energy || next != nil {
		t.Error("the figures are lost, or the pack is tried again at once")
	}
}
