//go:build linux

// Device is the program on the card. It joins the appliance to the Pi's USB
// ports, framebuffer, keyboards, power sensor and uplink; init restarts it if it fails or hangs.
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/boldbox/boldbox/appliance"
	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/journal"
	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/appliance/internal/maintenance"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/watchdog"
	"github.com/boldbox/boldbox/internal/version"
)

// memoryLimit leaves room in 256 MB for the kernel, init, the screen and this program's code.
const memoryLimit = 144 << 20

func main() {
	debug.SetMemoryLimit(memoryLimit)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	logger, history := openLog()
	logger.Print("starting version ", version.String())
	err := run(ctx, logger, history)
	stop()
	if err != nil {
		logger.Printf("cannot start: %v", err)
	}
	_, _ = os.Remove(crashFile), history.Close() // nowhere is left to report a failure
	if err != nil {
		os.Exit(1) // gokrazy restarts only a program that fails
	}
}

func run(ctx context.Context, logger *log.Logger, history *journal.Journal) error {
	heart, err := watchdog.NewHeart(watchdog.File)
	if err != nil {
		return err
	}
	if err := recordCrashes(logger); err != nil {
		return err
	}
	showStarting()
	usb, err := stick.NewUSB("/run/boldbox/sticks")
	if err != nil {
		return err
	}
	site, store, packErr := openCard()
	for _, err := range []error{packErr, store.Damage()} {
		if err != nil {
			logger.Print(err)
		}
	}
	c := appliance.Config{
		Site:        site.Site,
		Store:       store,
		PackError:   packErr,
		Maintenance: []maintenance.Task{maintenance.ExportLog(history.Text)},
		Sticks:      usb,
		Keys:        keyboard.Watch(ctx, "/dev/input"),
		OpenScreen:  openScreen(framebuffers[0]),
		MoreScreens: []func() (appliance.Screen, error){openScreen(framebuffers[1])},
		Card:        watchCard(ctx, store, history, logger),
		Busy:        new(busy.Gate),
		Heartbeat:   heart.Beat,
		CrashMarks:  "/run/boldbox/crash-marks",
		Log:         logger,
		PeakMemory:  peakMemory,
	}
	monitor := watchEnergy(ctx, c, cmp.Or(site.Sensor, settings.DefaultSensor))
	c.Meter, c.ScanMeter, c.ScanEnergy, c.Sensor = monitor.Start, monitor.Meter, monitor.Scan, monitor.Statuses()
	updater := enableUpdates(ctx, &c, site.Owner)
	selfTest := newSelfTest(c, site, monitor)
	if site.Uplink != nil {
		if uplink := federate(ctx, &c, *site.Uplink, updater); uplink != nil {
			selfTest.Uplink = uplink.Check
		}
	}
	c.Maintenance = append(c.Maintenance, selfTest.Task)
	appliance.Run(ctx, c)
	return nil
}
