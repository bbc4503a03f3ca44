package ina219_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/physic"
	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/hwtest/ina219sim"
	"github.com/boldbox/boldbox/sensors/internal/ina219"
)

const shunt = 100 * physic.MilliOhm

// rig is the driver on a simulated chip, with a clock that the test moves.
type rig struct {
	*ina219.Dev
	chip *ina219sim.Chip
	now  time.Duration
}

func newRig(t rapid.TB, volts, amps float64, shunt physic.ElectricResistance) *rig {
	r := &rig{}
	r.chip = ina219sim.New(ina219sim.Config{
		Load: ina219sim.Steady(volts, amps), ShuntOhms: float64(shunt) / float64(physic.Ohm),
		Clock: func() time.Duration { return r.now },
	})
	var err error
	if r.Dev, err = ina219.New(r.chip, 0x40, shunt); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) next() (ina219.Sample, error) {
	r.now += 18 * time.Millisecond
	return r.Sense()
}

func TestReadingsAreWithinHalfAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		milliohms := rapid.IntRange(1, 1000).Draw(t, "milliohms")
		ohms := float64(milliohms) / 1000
		volts, amps := rapid.Float64Range(0, 15.99).Draw(t, "volts"), rapid.Float64Range(-0.3199, 0.3199).Draw(t, "drop")/ohms
		s, err := newRig(t, volts, amps, physic.ElectricResistance(milliohms)*physic.MilliOhm).next()
		v, i, p := float64(s.Voltage)/1e9, float64(s.Current)/1e9, float64(s.Power)/1e9
		if err != nil || math.Abs(v-volts) > 0.00201 || math.Abs(i-amps) > 5.01e-6/ohms || math.Abs(p-v*i) > 1e-8 {
			t.Fatalf("%g V and %g A read as %v, %v", volts, amps, s, err)
		}
	})
}

func TestLargestReadings(t *testing.T) {
	for _, sign := range []int64{1, -1} {
		got, err := newRig(t, 15.996, float64(sign)*319.99, physic.MilliOhm).next()
		want := ina219.Sample{
			Voltage: 15996 * physic.MilliVolt,
			Current: physic.ElectricCurrent(sign) * 319990 * physic.MilliAmpere,
			Power:   physic.Power(sign) * 5118560040 * physic.MicroWatt,
		}
		if err != nil || got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestSaturation(t *testing.T) {
	for _, load := range [][2]float64{{5, 3.3}, {5, -3.3}, {17, 1}} {
		if _, err := newRig(t, load[0], load[1], shunt).next(); !errors.Is(err, ina219.ErrSaturated) {
			t.Errorf("%g V and %g A: %v", load[0], load[1], err)
		}
	}
}

func TestEachConversionIsReadOnce(t *testing.T) {
	r := newRig(t, 5, 1, shunt)
	samples := 0
	for ; r.now < 100*ina219.Period+ina219.Period/2; r.now += time.Millisecond {
		if _, err := r.Sense(); err == nil {
			samples++
		} else if !errors.Is(err, ina219.ErrNotReady) {
			t.Fatal(err)
		}
	}
	if samples != 100 {
		t.Errorf("%d samples in 100 periods", samples)
	}
}

func TestRecovery(t *testing.T) {
	r := newRig(t, 5, 1, shunt)
	expect := func(when string, want error) {
		t.Helper()
		if s, err := r.next(); !errors.Is(err, want) || err == nil && s.Power != 5*physic.Watt {
			t.Errorf("%s: got %v, %v; want %v", when, s, err, want)
		}
	}
	r.chip.Reset()
	expect("reset", ina219.ErrReset)
	expect("after the reset", nil)
	r.chip.SetPresent(false)
	expect("unplugged", ina219sim.ErrNoAcknowledge)
	r.chip.SetPresent(true)
	expect("plugged in again", ina219.ErrReset)
	expect("afterwards", nil)
}

// otherChip acknowledges everything and reads as zero.
type otherChip struct{ i2c.Bus }

func (otherChip) Tx(uint16, []byte, []byte) error { return nil }

func TestNewRefuses(t *testing.T) {
	chip := ina219sim.New(ina219sim.Config{Load: ina219sim.Steady(5, 1)})
	if _, err := ina219.New(chip, 0x41, shunt); !errors.Is(err, ina219sim.ErrNoAcknowledge) {
		t.Errorf("an empty address: %v", err)
	}
	if _, err := ina219.New(otherChip{}, 0x40, shunt); err == nil {
		t.Error("another chip was accepted")
	}
	if _, err := ina219.New(chip, 0x40, 0); err == nil {
		t.Error("a shunt of no resistance was accepted")
	}
}
