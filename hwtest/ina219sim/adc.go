package ina219sim

import (
	"math"
	"time"
)

const (
	shuntStep = 10e-6 // volts a count
	busStep   = 4e-3
	// looks is how often the load is evaluated during one sample, each at a
	// random moment of its share, so that a periodic load does not alias.
	looks = 8
)

// channel is how the ADC treats one of its two inputs.
type channel struct {
	samples   int // 0 if the input is off
	each      time.Duration
	coarse    float64 // counts a step: 1 at 12 bits, 8 at 9
	low, high float64 // range in counts
}

type settings struct {
	shunt, bus channel
	continuous bool
}

func decode(config uint16) settings {
	s := settings{continuous: config&4 != 0}
	if config&1 != 0 {
		s.shunt = decodeADC(config >> 3 & 15)
		s.shunt.high = float64(int(4000) << (config >> 11 & 3))
		s.shunt.low = -s.shunt.high
	}
	if config&2 != 0 {
		s.bus = decodeADC(config >> 7 & 15)
		s.bus.high = float64(int(4000) << (config >> 13 & 1))
	}
	return s
}

func decodeADC(code uint16) channel {
	if code >= 8 {
		return channel{samples: 1 << (code - 8), each: 532 * time.Microsecond, coarse: 1}
	}
	micros := [...]int{84, 148, 276, 532}[code&3]
	return channel{samples: 1, each: time.Duration(micros) * time.Microsecond, coarse: float64(int(8) >> (code & 3))}
}

func (c *Chip) length(ch channel) time.Duration {
	return time.Duration(float64(ch.samples) * float64(ch.each) * (1 + c.circuit.Slowness))
}

// catchUp publishes the last conversion to have finished, as earlier ones are overwritten.
func (c *Chip) catchUp() {
	s := decode(c.register[regConfig])
	cycle := c.length(s.shunt) + c.length(s.bus)
	elapsed := c.circuit.Clock() - c.began
	if !c.converting || elapsed < cycle {
		return
	}
	if s.continuous {
		c.began += elapsed - elapsed%cycle - cycle
	}
	// One ADC serves both inputs, the shunt first.
	if s.shunt.samples > 0 {
		c.register[regShunt] = uint16(int16(c.convert(s.shunt, c.began, c.shuntCounts)))
	}
	bus := int(c.register[regBus] >> 3)
	if s.bus.samples > 0 {
		bus = c.convert(s.bus, c.began+c.length(s.shunt), c.busCounts)
	}
	c.register[regBus] = uint16(bus)<<3 | readyBit
	c.multiply(bus)
	c.began += cycle
	c.converting = s.continuous
}

// convert averages samples, each of which is quantised and clipped by itself.
func (c *Chip) convert(ch channel, from time.Duration, counts func(time.Duration) float64) int {
	step := float64(c.length(ch)) / float64(ch.samples*looks)
	sum := 0.0
	for sample := range ch.samples {
		mean := 0.0
		for look := range looks {
			mean += counts(from+time.Duration(step*(float64(sample*looks+look)+c.random.Float64()))) / looks
		}
		sum += min(max(math.Round(mean/ch.coarse)*ch.coarse, ch.low), ch.high)
	}
	return int(math.Round(sum / float64(ch.samples)))
}

func (c *Chip) shuntCounts(at time.Duration) float64 {
	_, amps := c.circuit.Load(at)
	noise := c.random.NormFloat64() * c.circuit.NoiseVolts * math.Sqrt(looks) // a sample averages its looks
	return (amps*c.circuit.ShuntOhms*(1+c.circuit.ShuntGain) + c.circuit.OffsetVolts + noise) / shuntStep
}

func (c *Chip) busCounts(at time.Duration) float64 {
	volts, _ := c.circuit.Load(at)
	return volts * (1 + c.circuit.BusGain) / busStep
}

// multiply fills the current and power registers, which are zero without a calibration.
func (c *Chip) multiply(bus int) {
	current := int64(int16(c.register[regShunt])) * int64(c.register[regCalibration]) / 4096
	power := max(current, -current) * int64(bus) / 5000
	if int64(int16(current)) != current || power > math.MaxUint16 {
		c.register[regBus] |= overflowBit
	}
	c.register[regCurrent], c.register[regPower] = uint16(current), uint16(power)
}
