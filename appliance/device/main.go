//go:build linux

// Device is the program on the card. It joins the appliance to the Pi's USB
// ports, framebuffer, keyboards and power sensor; gokrazy restarts it if it ends.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/keyboard"
	"github.com/boldbox/boldbox/appliance/settings"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/display/framebuffer"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	logger := log.New(console(), "boldbox: ", 0)
	if err := run(ctx, logger); err != nil {
		logger.Printf("cannot start: %v", err)
	}
}

func run(ctx context.Context, logger *log.Logger) error {
	showStarting()
	usb, err := stick.NewUSB("/run/boldbox/sticks")
	if err != nil {
		return err
	}
	c := appliance.Config{
		Sticks:     usb,
		Keys:       keyboard.Watch(ctx, "/dev/input"),
		OpenScreen: openScreen,
		Log:        logger,
	}
	site, signed, err := settings.Load(os.DirFS(settings.Dir))
	if err != nil {
		c.PackError = fmt.Errorf("the card's settings cannot be read: %w", err)
	} else {
		c.Site = site.Site
		c.Packs, c.PackError = decodePacks(signed, site)
		c.Meter, c.MeterError = openMeter(site.Sensor)
	}
	if c.PackError != nil {
		logger.Print(c.PackError)
	}
	if c.MeterError != nil {
		logger.Printf("energy is not measured: %v", c.MeterError)
	}
	appliance.Run(ctx, c)
	return nil
}

// console is the kernel's log, which lives in memory and reaches the serial port.
func console() io.Writer {
	// By default the kernel drops all but ten of our lines in five seconds.
	_ = os.WriteFile("/proc/sys/kernel/printk_devkmsg", []byte("on\n"), 0o600)
	kmsg, err := os.OpenFile("/dev/kmsg", os.O_WRONLY, 0)
	if err != nil {
		return os.Stderr
	}
	return io.MultiWriter(os.Stderr, kmsg)
}

func openScreen() (appliance.Screen, error) {
	return framebuffer.Open("/dev/fb0")
}

// showStarting covers the time that the packs take to load. The appliance
// reports a missing screen.
func showStarting() {
	if screen, err := openScreen(); err == nil {
		defer screen.Close()
		_ = screen.Show(display.Render(display.State{Screen: display.Starting}, screen.Size()))
	}
}

// decodePacks returns the sound packs, newest first, and what is wrong with the others.
func decodePacks(signed [][]byte, site settings.Settings) (packs []*modelpack.Pack, failures error) {
	for i, data := range signed {
		pack, err := modelpack.Decode(data, site.Owner)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("pack %d on the card is refused: %w", i+1, err))
			continue
		}
		packs = append(packs, pack)
	}
	slices.SortStableFunc(packs, func(a, b *modelpack.Pack) int { return cmp.Compare(b.Serial, a.Serial) })
	return packs, failures
}

func openMeter(wiring settings.Sensor) (appliance.Meter, error) {
	meter, err := sensors.Open(wiring.Bus, wiring.Address, wiring.ShuntOhms)
	if err != nil {
		return nil, err
	}
	return func() func() (sensors.Energy, error) { return meter.Start().Stop }, nil
}
