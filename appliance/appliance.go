// Package appliance is the device's program: it scores what is on each stick,
// shows the results, and writes them back. Call Run, or RunOnce for one stick.
//
// Sticks, keys and a one-second tick become events. A machine, which does no
// I/O, turns the events into what the screen should show. Whatever can block
// has a goroutine of its own: one for each stick, and one for the screen.
package appliance

import (
	"context"
	"errors"
	"log"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/appliance/internal/maintenance"
	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
)

// Config joins the appliance to its parts. Only Sticks, and Packs or Store, are required.
type Config struct {
	Site string
	// Store holds the packs, and takes new ones from sticks and from other goroutines.
	// Without one, Packs serve and none can be installed. PackError says why any are missing.
	Store     *packstore.Store
	Packs     []*modelpack.Pack
	PackError error
	// Maintenance tasks run on each stick, after its packs have been installed.
	Maintenance []maintenance.Task

	Sticks stick.Source
	Keys   <-chan keyboard.Key
	// OpenScreen is tried every second while there is no working screen.
	OpenScreen func() (Screen, error)
	// MoreScreens are tried likewise, and show the same at their own sizes. One that is
	// not fitted gives an error that wraps fs.ErrNotExist.
	MoreScreens []func() (Screen, error)

	// Meter measures each stick's run, and ScanMeter gives the sensor for each of its scans, or nil.
	// ScanEnergy gives what a typical time series costs with a pack, or nil. Sensor tells of the sensor's condition.
	Meter      Meter
	ScanMeter  func() *sensors.Meter
	ScanEnergy func(*modelpack.Pack) *batch.Energy
	Sensor     <-chan display.Status
	// Busy is held for as long as a stick is in, and knows of all other work that the Meter would see.
	Busy *busy.Gate

	// Training takes the scans of a stick's training folder. It is nil unless the site is enrolled.
	Training *training.Host

	// Card tells of each change in the card's condition.
	Card <-chan display.Status
	// Heartbeat is called at least every second or two while both the event
	// loop and the painter are alive, whatever the sticks do.
	Heartbeat func()
	// CrashMarks is a folder that outlives a crash but not a reboot. With it, a
	// stick that was in during a crash is left alone until it is plugged in again.
	CrashMarks string

	// Log never gets a name or other text from a stick.
	Log *log.Logger
	// PeakMemory returns the most bytes that have been resident, for the log.
	PeakMemory func() int64
	// Done is called for each stick, once the screen shows its outcome.
	Done func(Outcome)
}

// A Meter starts a measurement of energy, and returns the function that ends it.
type Meter func() (stop func() (sensors.Energy, error))

// Run serves sticks until ctx ends.
func Run(ctx context.Context, c Config) {
	newLoop(c).run(ctx)
}

// RunOnce serves the first stick, and leaves its outcome on the screen. The
// error tells if there are no results, or they were not saved or not shown.
// Outcome.SavedTo is the folder on the stick that holds results.Table.
func RunOnce(ctx context.Context, c Config) (Outcome, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var first *Outcome
	c.Done = func(o Outcome) {
		if first == nil {
			first = &o
		}
		stop()
	}
	l := newLoop(c)
	l.run(running)
	if first == nil {
		return Outcome{}, ctx.Err()
	}
	return *first, errors.Join(first.Err(), l.painter.failure())
}
