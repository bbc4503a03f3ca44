// Package ina219sim is an I2C bus with one simulated INA219 on it, written from
// the datasheet (SBOS448) and sharing nothing with the driver. Call New with a
// load waveform and use the Chip as periph's i2c.Bus. Reset and SetPresent
// cause the faults that a real one has.
package ina219sim

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"periph.io/x/conn/v3/physic"
)

const (
	regConfig = iota
	regShunt
	regBus
	regPower
	regCurrent
	regCalibration
	registers
)

const (
	powerOnConfig = 0x399F
	resetBit      = 1 << 15 // in regConfig
	readyBit      = 1 << 1  // in regBus
	overflowBit   = 1 << 0  // in regBus
)

// ErrNoAcknowledge is the bus's error when nothing answers at an address.
var ErrNoAcknowledge = errors.New("ina219sim: no acknowledge")

// Load gives the voltage at the load, and the current into it, at a time.
type Load func(at time.Duration) (volts, amps float64)

// Steady is a load that never changes.
func Steady(volts, amps float64) Load {
	return func(time.Duration) (float64, float64) { return volts, amps }
}

// Config describes a chip and its circuit. Only Load is needed.
type Config struct {
	Load      Load
	Address   uint16               // 0x40 if zero
	ShuntOhms float64              // 0.1 if zero
	Clock     func() time.Duration // the time since New if nil

	OffsetVolts float64 // added to the shunt voltage
	ShuntGain   float64 // 0.01 makes the shunt voltage read 1% high
	BusGain     float64 // the same for the bus voltage
	NoiseVolts  float64 // standard deviation of one shunt sample
	Slowness    float64 // 0.1 makes conversions 10% longer than typical
	Seed        uint64
}

// Chip is the simulated chip and its bus. Any goroutine may use it.
type Chip struct {
	mu      sync.Mutex
	circuit Config
	random  *rand.Rand
	absent  bool

	register   [registers]uint16
	pointer    byte
	converting bool
	began      time.Duration // the conversion under way
}

// New powers a chip on.
func New(circuit Config) *Chip {
	circuit.Address = cmp.Or(circuit.Address, 0x40)
	circuit.ShuntOhms = cmp.Or(circuit.ShuntOhms, 0.1)
	if circuit.Clock == nil {
		start := time.Now()
		circuit.Clock = func() time.Duration { return time.Since(start) }
	}
	c := &Chip{circuit: circuit, random: rand.New(rand.NewPCG(circuit.Seed, 219))}
	c.powerOn()
	return c
}

// Reset is a dip in the chip's supply: it silently goes back to its defaults.
func (c *Chip) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.powerOn()
}

// SetPresent unplugs the chip, or plugs it in again with its defaults.
func (c *Chip) SetPresent(present bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if present && c.absent {
		c.powerOn()
	}
	c.absent = !present
}

// Tx implements i2c.Bus. A write sets the register pointer and then, with two
// more bytes, the register. A read gives the register last pointed to.
func (c *Chip) Tx(address uint16, w, r []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.absent || address != c.circuit.Address || len(w) > 0 && w[0] >= registers {
		return ErrNoAcknowledge
	}
	c.catchUp()
	if len(w) > 0 {
		c.pointer = w[0]
	}
	if len(w) >= 3 {
		c.write(binary.BigEndian.Uint16(w[1:]))
	}
	if len(r) > 0 {
		copy(r, binary.BigEndian.AppendUint16(nil, c.register[c.pointer]))
		if c.pointer == regPower {
			c.register[regBus] &^= readyBit
		}
	}
	return nil
}

func (c *Chip) String() string { return "simulated I2C" }

// SetSpeed implements i2c.Bus. Transfers take no time at any speed.
func (c *Chip) SetSpeed(physic.Frequency) error { return nil }

// Close implements i2c.BusCloser. The chip runs on, as a real one does.
func (c *Chip) Close() error { return nil }

func (c *Chip) powerOn() {
	c.register, c.pointer = [registers]uint16{}, regConfig
	c.configure(powerOnConfig)
}

func (c *Chip) write(value uint16) {
	switch {
	case c.pointer == regCalibration:
		c.register[regCalibration] = value &^ 1
	case c.pointer == regConfig && value&resetBit != 0:
		c.powerOn()
	case c.pointer == regConfig:
		c.configure(value)
	}
}

// configure abandons the conversion under way and, unless the ADC is off, begins another.
func (c *Chip) configure(value uint16) {
	c.register[regConfig] = value
	s := decode(value)
	c.converting, c.began = s.shunt.samples+s.bus.samples > 0, c.circuit.Clock()
	if c.converting {
		c.register[regBus] &^= readyBit
	}
}
