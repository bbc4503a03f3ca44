//go:build linux

package main

import (
	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/display/framebuffer"
)

// framebuffers are all that the Pi's firmware can make.
var framebuffers = [...]string{"/dev/fb0", "/dev/fb1"}

func openScreen(path string) func() (appliance.Screen, error) {
	return func() (appliance.Screen, error) { return framebuffer.Open(path) }
}

// showStarting covers the time that the packs take to load. The appliance
// reports a missing screen.
func showStarting() {
	for _, path := range framebuffers {
		if screen, err := framebuffer.Open(path); err == nil {
			_ = screen.Show(display.Render(display.State{Screen: display.Starting}, screen.Size()))
			_ = screen.Close()
		}
	}
}
