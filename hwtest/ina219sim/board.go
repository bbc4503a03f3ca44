package ina219sim

// A made-up board for tests under emulation, which is either at rest or at work.
const (
	BoardVolts  = 5.1
	RestingAmps = 0.5
	WorkingAmps = 1.1
)
