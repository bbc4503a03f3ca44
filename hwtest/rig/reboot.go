//go:build linux

package rig

import "time"

// Reboot waits until the device restarts by itself, and returns it as it starts
// again. The kernel's command line is read afresh from the card.
func (d *Device) Reboot(card string) *Device {
	d.tb.Helper()
	select {
	case <-d.exited: // QEMU ends where a board would reset
	case <-time.After(*patience):
		d.tb.Fatalf("waited %v for the device to restart", *patience)
	}
	return Boot(d.tb, d.Machine, card)
}
