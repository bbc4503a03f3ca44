// Package selftest tries every part of a real device, and writes one report
// about them all. A workstation puts a signed [Request] on a stick, and the
// appliance runs [Device.Task].
package selftest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"slices"
	"time"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/internal/sensors/soc"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
)

// A Device is the hardware to test. Only Uplink may be left out.
type Device struct {
	Site  string
	Owner ed25519.PublicKey
	Packs func() []*modelpack.Pack
	Board soc.Board
	// Performance holds the processor at its highest clock.
	Performance func() (restore func() error, err error)
	// Screen describes each framebuffer's mode.
	Screen func() (string, error)
	// Meter gives the use of the sensor, or says why there is none.
	Meter func(sensors.Plan, func(*sensors.Meter, error))
	// Card is a writable folder on the card, and CardFault says what is wrong with it.
	Card      string
	CardFault func() error
	// Uplink tries to reach the coordinator, and says in a few words how it went.
	Uplink func(context.Context) (string, error)
	// Log is told each check's verdict.
	Log *log.Logger
}

// An effort says how long the checks take.
type effort struct {
	plan    sensors.Plan
	pattern time.Duration
	bytes   int // written to each disk
}

var (
	full  = effort{sensors.Plan{Window: 3 * time.Second, Windows: 3}, 15 * time.Second, 32 << 20}
	quick = effort{sensors.Quick, 3 * time.Second, 2 << 20}
)

// progressEvery keeps the appliance from taking a long check for a stalled stick.
const progressEvery = 10 * time.Second

// A session is one run of the self-test.
type session struct {
	Device
	Request
	effort
	volume *stick.Volume
	report func(display.Progress)
	before soc.Health
	// flags ends the watch on the supply and the throttling, and returns all that it saw.
	flags func() soc.Flags
}

// Task is the maintenance task that answers a request. It removes one that
// it has answered, so that the stick can go back to carrying scans.
func (d Device) Task(ctx context.Context, volume *stick.Volume, report func(display.Progress)) ([]display.Notice, error) {
	name := findRequest(volume.Root.FS())
	if name == "" {
		return nil, nil
	}
	report(display.Progress{Step: "Checking a self-test request"})
	request, err := readRequest(volume.Root.FS(), name, d.Owner)
	if err != nil {
		d.Log.Print("self-test refused")
		return []display.Notice{{Health: display.Failing, Title: "Self-test not run",
			Detail: "The request is refused: " + source.Cause(err) + ". Make it again on the computer that made this card."}}, err
	}
	s := &session{Device: d, Request: request, effort: full, volume: volume, report: report, before: d.Board.Read()}
	s.flags = soc.Watch(d.Board.Read)
	defer s.flags()
	if request.Quick {
		s.effort = quick
	}
	all := s.runAll(ctx, s.checks())
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	saved, err := s.save(s.text(all))
	if err == nil {
		_ = volume.Root.Remove(name) // if it stays, the test only runs again
	}
	if slices.ContainsFunc(all, func(r result) bool { return r.verdict() == failed }) {
		return notices(all, saved, err), errors.Join(err, errors.New("a check has failed"))
	}
	return notices(all, saved, err), err
}

func (s *session) runAll(ctx context.Context, checks []check) (all []result) {
	for i, c := range checks {
		if ctx.Err() != nil {
			break
		}
		s.Log.Print("self-test: checking ", c.name)
		progress := display.Progress{Step: "Self-test: " + c.name, Done: i, Total: len(checks), TestPattern: c.pattern}
		done := make(chan result, 1)
		go func() { done <- c.perform(ctx) }()
		for len(all) == i {
			s.report(progress)
			select {
			case r := <-done:
				s.Log.Printf("self-test: %s %s", c.name, r.verdict())
				all = append(all, r)
			case <-time.After(progressEvery):
			}
		}
	}
	return all
}

// A check returns what it found, even if it fails.
type check struct {
	name    string
	run     func(context.Context) (string, error)
	pattern bool // the screen shows the test pattern meanwhile
}

func (c check) perform(ctx context.Context) (r result) {
	r.name = c.name
	defer func() {
		if cause := recover(); cause != nil {
			r.err = fmt.Errorf("the check crashed: %v", cause)
		}
	}()
	r.found, r.err = c.run(ctx)
	return r
}

// save uses the results' folder, where nothing is taken for a scan.
func (s *session) save(text []byte) (string, error) {
	if err := s.volume.Mkdir(results.Folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return results.SaveNumbered(s.volume, results.Folder, "selftest", ".txt", text)
}
