// Package ina219 drives Texas Instruments' INA219 current and voltage monitor
// (datasheet SBOS448). Call New, then call Sense more often than every Period.
package ina219

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/physic"
)

const (
	regConfig = 0
	regShunt  = 1
	regBus    = 2
	regPower  = 3

	// config selects 16 V, ±320 mV and continuous conversion of 32 shunt samples
	// to each bus sample, which watches the current 97% of the time.
	config = 0x19EF

	conversionReady = 1 << 1 // in regBus

	shuntStep      = 10 * physic.MicroVolt
	shuntFullScale = 320 * physic.MilliVolt
	busStep        = 4 * physic.MilliVolt
	busFullScale   = 16 * physic.Volt
)

// Period is the typical time from one sample to the next.
const Period = (17020 + 532) * time.Microsecond

var (
	// ErrNotReady means that no conversion has finished since the last sample.
	ErrNotReady = errors.New("no new INA219 sample yet")
	// ErrReset means that the chip lost its settings, as a sharp load can make it do.
	ErrReset = errors.New("the INA219 reset itself")
	// ErrSaturated means that a reading reached the end of its range.
	ErrSaturated = errors.New("the INA219's range was exceeded")
)

// Sample is the mean over one conversion.
type Sample struct {
	Voltage physic.ElectricPotential // on the load's side of the shunt
	Current physic.ElectricCurrent   // negative when it flows from VIN− to VIN+
	Power   physic.Power
}

// Dev is one chip. It is for one goroutine at a time.
type Dev struct {
	dev   i2c.Dev
	shunt physic.ElectricResistance
}

// New sets up the chip at an address from 0x40 to 0x4F and starts it converting.
func New(bus i2c.Bus, address uint16, shunt physic.ElectricResistance) (*Dev, error) {
	if err := Check(address, shunt); err != nil {
		return nil, err
	}
	d := &Dev{dev: i2c.Dev{Bus: bus, Addr: address}, shunt: shunt}
	if err := d.Restart(); err != nil {
		return nil, err
	}
	// The chip has no identity register, so it is known by keeping its settings.
	got, err := d.read(regConfig)
	if err != nil {
		return nil, err
	}
	if got != config {
		return nil, fmt.Errorf("another kind of chip: its configuration reads %#04x, not %#04x", got, config)
	}
	return d, nil
}

// Check reports whether New would accept an address and a shunt.
func Check(address uint16, shunt physic.ElectricResistance) error {
	if address < 0x40 || address > 0x4F {
		return fmt.Errorf("an INA219's address is 0x40 to 0x4f, not %#x", address)
	}
	if shunt < physic.MilliOhm {
		return fmt.Errorf("the shunt must be at least 1mΩ, not %s", shunt)
	}
	return nil
}

// Restart writes the settings, which drops any unread sample and begins a conversion.
func (d *Dev) Restart() error {
	if err := d.dev.Tx(binary.BigEndian.AppendUint16([]byte{regConfig}, config), nil); err != nil {
		return fmt.Errorf("configuring the INA219: %w", err)
	}
	return nil
}

// Sense returns the newest sample, once, without waiting. After ErrReset the
// chip has been set up again, and later samples are good.
func (d *Dev) Sense() (Sample, error) {
	bus, err := d.read(regBus)
	if err != nil {
		return Sample{}, err
	}
	if bus&conversionReady == 0 {
		return Sample{}, ErrNotReady
	}
	shunt, err := d.read(regShunt)
	if err != nil {
		return Sample{}, err
	}
	if _, err := d.read(regPower); err != nil { // clears conversionReady
		return Sample{}, err
	}
	// Read last, the settings vouch for everything read before them.
	settings, err := d.read(regConfig)
	if err != nil {
		return Sample{}, err
	}
	if settings != config {
		return Sample{}, errors.Join(ErrReset, d.Restart())
	}
	return d.decode(bus, shunt)
}

// decode works from the two voltages, because the chip's own current and power
// registers need a calibration and silently read zero without it.
func (d *Dev) decode(bus, shunt uint16) (Sample, error) {
	voltage := physic.ElectricPotential(bus>>3) * busStep
	drop := physic.ElectricPotential(int16(shunt)) * shuntStep
	if max(drop, -drop) >= shuntFullScale || voltage >= busFullScale {
		return Sample{}, fmt.Errorf("%w: %s across the shunt, %s at the load", ErrSaturated, drop, voltage)
	}
	current := physic.ElectricCurrent(int64(drop) * int64(physic.Ampere) / int64(d.shunt))
	// Nanovolts times nanoamperes would overflow; the voltage is whole millivolts.
	power := physic.Power(int64(voltage/physic.MilliVolt) * int64(current) / 1000)
	return Sample{Voltage: voltage, Current: current, Power: power}, nil
}

func (d *Dev) read(register byte) (uint16, error) {
	var value [2]byte
	if err := d.dev.Tx([]byte{register}, value[:]); err != nil {
		return 0, fmt.Errorf("reading INA219 register %d: %w", register, err)
	}
	return binary.BigEndian.Uint16(value[:]), nil
}
