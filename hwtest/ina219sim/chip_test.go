package ina219sim

import (
	"errors"
	"math"
	"testing"
	"time"
)

// bench is a chip on a clock that the test moves.
type bench struct {
	*Chip
	t   *testing.T
	now time.Duration
}

func newBench(t *testing.T, circuit Config) *bench {
	b := &bench{t: t}
	circuit.Clock = func() time.Duration { return b.now }
	b.Chip = New(circuit)
	return b
}

func (b *bench) set(register byte, value uint16) {
	b.t.Helper()
	if err := b.Tx(0x40, []byte{register, byte(value >> 8), byte(value)}, nil); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) get(register byte) uint16 {
	b.t.Helper()
	var r [2]byte
	if err := errors.Join(b.Tx(0x40, []byte{register}, nil), b.Tx(0x40, nil, r[:])); err != nil {
		b.t.Fatal(err)
	}
	return uint16(r[0])<<8 | uint16(r[1])
}

func (b *bench) want(register byte, value uint16) {
	b.t.Helper()
	if got := b.get(register); got != value {
		b.t.Errorf("at %v register %d is %#04x, want %#04x", b.now, register, got, value)
	}
}

// The datasheet's design example: 10 A through 2 mΩ, and 11.98 V at the load.
func TestWorkedExampleAndReset(t *testing.T) {
	b := newBench(t, Config{Load: Steady(11.98, 10), ShuntOhms: 0.002})
	b.set(regCalibration, 0x5001)
	b.now += 2 * time.Millisecond
	for register, value := range []uint16{0x399F, 0x07D0, 0x5D98 | readyBit, 0x1766, 0x2710, 0x5000} {
		b.want(byte(register), value)
	}
	b.want(regBus, 0x5D98)

	b.set(regConfig, resetBit)
	b.now += 2 * time.Millisecond
	for register, value := range []uint16{0x399F, 0x07D0, 0x5D98 | readyBit, 0, 0, 0} {
		b.want(byte(register), value)
	}
}

func TestConversionTimes(t *testing.T) {
	for config, micros := range map[uint16]int{
		0x0005: 84, 0x000D: 148, 0x0106: 276, 0x399F: 2 * 532, 0x19EF: 33 * 532, 0x07FF: 256 * 532, 0x0019: 532,
	} {
		b := newBench(t, Config{Load: Steady(0, 0)})
		b.set(regConfig, config)
		b.now = time.Duration(micros)*time.Microsecond - 1
		b.want(regBus, 0)
		b.now++
		b.want(regBus, readyBit)
		b.get(regPower)
		b.now += time.Hour
		if continuous := config&4 != 0; (b.get(regBus) == readyBit) != continuous {
			t.Errorf("%#04x: converting again should be %v", config, continuous)
		}
	}
}

func TestShuntReadings(t *testing.T) {
	const pulse = 4 * 532 * time.Microsecond
	for name, c := range map[string]struct {
		config uint16
		load   Load
		want   int16
	}{
		"negative":    {0x1819, Steady(5, -3.2), -32000},
		"clipped":     {0x0019, Steady(5, 1), 4000},
		"nine bits":   {0x1801, Steady(5, 0.0101), 104},
		"powered off": {0x1818, Steady(5, 1), 0},
		"averaged": {0x1861, func(at time.Duration) (float64, float64) {
			if at < pulse {
				return 5, 1
			}
			return 5, 0
		}, 2500},
	} {
		b := newBench(t, Config{Load: c.load})
		b.set(regConfig, c.config)
		b.now = time.Second
		if got := int16(b.get(regShunt)); got != c.want {
			t.Errorf("%s: %d counts, want %d", name, got, c.want)
		}
	}
}

func TestAveragingQuietensNoise(t *testing.T) {
	for config, want := range map[uint16]float64{0x181D: 40, 0x1865: 10} {
		b := newBench(t, Config{Load: Steady(5, 0), NoiseVolts: 400e-6, OffsetVolts: 200e-6})
		b.set(regConfig, config)
		squares := 0.0
		for range 1000 {
			b.now += 10 * time.Millisecond
			deviation := float64(int16(b.get(regShunt)) - 20)
			squares += deviation * deviation
		}
		if got := math.Sqrt(squares / 1000); math.Abs(got/want-1) > 0.1 {
			t.Errorf("%#04x: noise of %.1f counts, want %.0f", config, got, want)
		}
	}
}

func TestOverflow(t *testing.T) {
	b := newBench(t, Config{Load: Steady(0, 3)})
	b.set(regCalibration, 8192)
	b.now = time.Second
	b.want(regBus, readyBit|overflowBit)
}

func TestVanishing(t *testing.T) {
	b := newBench(t, Config{Load: Steady(5, 1)})
	b.set(regConfig, 0x19EF)
	b.SetPresent(false)
	if err := b.Tx(0x40, []byte{0}, nil); !errors.Is(err, ErrNoAcknowledge) {
		t.Errorf("unplugged: %v", err)
	}
	b.SetPresent(true)
	b.want(regConfig, powerOnConfig)
}
