// Package link joins an enrolled appliance to its coordinator or Flower server.
// Call [New] or [NewFlower], and run the result's Run in the background.
package link

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/display"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/site"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
)

// Config joins a Link to the appliance.
type Config struct {
	Settings settings.Uplink
	Host     *training.Host
	Store    *packstore.Store
	// Updater is nil if the card cannot be updated.
	Updater *firmware.Updater
	Log     *log.Logger
}

// A Link offers the host's scans for training, and installs what is pushed.
type Link struct {
	Config
	client   *uplink.Client
	scans    *training.Client
	sessions restarter
	logged   display.Status
	asked    bool // into a sum, with the scans that are in now
}

// New dials nothing yet.
func New(c Config) *Link {
	l := &Link{Config: c, sessions: make(restarter, 1)}
	l.client = site.NewClient(c.Settings, c.Store, l.firmware, func(line string) { c.Log.Print("uplink: ", line) }, l.show)
	l.scans = c.Host.Join(l.siteChanged)
	l.client.Site, l.client.Meter, l.client.Install = l.scans.Site, l.scans.Meter, l.install
	l.show(uplink.State{})
	return l
}

// Run keeps the link up until ctx ends.
func (l *Link) Run(ctx context.Context) { l.sessions.run(ctx, l.client.Run) }

func (l *Link) siteChanged() {
	if l.scans.Site() == nil {
		l.sessions.restart()
	} else {
		l.client.Notify()
	}
}

// Check is the self-test's round trip.
func (l *Link) Check(ctx context.Context) (string, error) {
	start := time.Now()
	if err := l.client.Check(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s answered in %v", l.client.Address, time.Since(start).Round(time.Millisecond)), nil
}

func (l *Link) firmware() (version string, serial uint64) {
	if l.Updater == nil {
		return "", 0
	}
	return l.Updater.Current()
}

func (l *Link) install(ctx context.Context, kind uplink.Kind, data []byte) error {
	_, release := l.Host.Busy.Work()
	defer release()
	switch {
	case kind == uplink.KindPack:
		_, err := l.Store.Install(data)
		return err
	case kind != uplink.KindFirmware:
		return fmt.Errorf("this device knows no release of the kind %.20q", kind)
	case l.Updater == nil:
		return errors.New("this card cannot be updated")
	}
	// The coordinator does not resend refused firmware, so wait for the short trial to end.
	for l.Updater.Status().OnTrial {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	_, err := l.Updater.Install(ctx, data)
	return err
}

// show is called by one goroutine at a time.
func (l *Link) show(state uplink.State) {
	view := newView(state, "connected", "connecting", fmt.Sprintf("only as part of a sum over at least %d sites", site.MinSites(l.Settings)))
	if state.Connected && state.Step == "" && state.Problem != nil {
		view.Training.Step = "not in the last step: " + state.Problem.Error()
		if learn.FailedCheck(state.Problem.Error()) { // the screen has the finding itself
			view.Training.Step = "not in the last step: it failed a check"
		}
	}
	l.asked = state.Step != "" || l.asked && state != uplink.State{}
	if end := state.Ending; end.Outcome != "" && state.Step == "" {
		view.Training.Outcome, view.Training.Pack, view.Training.JustEnded = end.Outcome, end.Pack, l.asked
	}
	if view.Uplink != l.logged {
		l.logged = view.Uplink
		l.Log.Print("uplink: ", strings.TrimPrefix(view.Uplink.Note+", "+view.Uplink.Text, ", "))
	}
	l.scans.Show(view)
}

// newView returns what the screen says of a link. online and waiting are its words for a link without a problem.
func newView(state uplink.State, online, waiting, terms string) training.View {
	view := training.View{Training: display.Training{Step: state.Step, Sharing: state.Sharing, Terms: terms}}
	switch {
	case state.Connected:
		view.Uplink = display.Status{Health: display.Healthy, Text: online}
	case state.Problem == nil:
		view.Uplink.Text = waiting
	case errors.Is(state.Problem, privacy.ErrSpent):
		view.Uplink.Text = "the privacy budget is spent"
	default:
		view.Uplink = display.Status{Health: display.Failing, Note: "offline", Text: shortCause(state.Problem)}
	}
	return view
}

// shortCause fits the screen. The self-test, or the log of a Flower link, has the whole cause.
func shortCause(problem error) string {
	for known, text := range map[error]string{
		uplink.ErrShutOut:     "this site is revoked or unknown",
		uplink.ErrImpostor:    "the coordinator's key is wrong",
		flower.ErrVersion:     "unsupported version of Flower",
		flower.ErrImpostor:    "Flower's certificate is wrong",
		flower.ErrNotAdmitted: "not admitted to Flower yet",
	} {
		if errors.Is(problem, known) {
			return text
		}
	}
	clauses := strings.Split(problem.Error(), ": ")
	return clauses[len(clauses)-1]
}
