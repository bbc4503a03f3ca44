package ina219sim

import (
	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/i2c/i2creg"
)

// A Test is the part of testing.TB that [Chip.Register] needs.
type Test interface {
	Name() string
	Fatal(...any)
	Cleanup(func())
}

// Register makes the chip's bus known to periph until the test ends, and returns its name, which is the test's.
func (c *Chip) Register(t Test) (bus string) {
	if err := i2creg.Register(t.Name(), nil, -1, func() (i2c.BusCloser, error) { return c, nil }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = i2creg.Unregister(t.Name()) })
	return t.Name()
}
