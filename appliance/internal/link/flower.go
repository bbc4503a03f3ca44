package link

import (
	"context"
	"errors"
	"log"

	"github.com/boldbox/boldbox/appliance/internal/training"
	"github.com/boldbox/boldbox/display"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/site"
	"github.com/boldbox/boldbox/internal/fl-uplink/flower"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
)

// A Flower link is online only while the host has scans, so that the server never waits for a site that cannot train.
type Flower struct {
	node     *flowernode.Node
	scans    *training.Client
	sessions restarter
	log      *log.Logger
	logged   string
	endRound func() float64
}

// NewFlower takes validated settings that name a Flower server, and dials nothing yet.
func NewFlower(s settings.Uplink, host *training.Host, logger *log.Logger) *Flower {
	f := &Flower{sessions: newRestarter(), log: logger}
	f.node = site.NewNode(s, site.Hooks{Changed: f.show, Audit: func(line string) { logger.Print("flower: ", line) }})
	f.scans = host.Join(f.sessions.restart)
	return f
}

// Run takes part with each training folder in turn, until ctx ends.
func (f *Flower) Run(ctx context.Context) { f.sessions.run(ctx, f.runSession) }

func (f *Flower) runSession(ctx context.Context) {
	f.show(uplink.State{})
	if f.node.Site = f.scans.Site(); f.node.Site != nil {
		err := f.node.Run(ctx)
		f.node.Site = nil
		f.show(uplink.State{Problem: err})
	}
}

func (f *Flower) show(state uplink.State) {
	if f.endRound != nil {
		f.endRound()
		f.endRound = nil
	}
	if state.Sharing != "" {
		f.endRound = f.scans.Meter()
	}
	view := training.View{Uplink: flowerStatus(state), Training: display.Training{Step: state.Step, Sharing: state.Sharing, Terms: flowernode.Terms(f.node.NoNoise)}}
	line := view.Uplink.Text
	if state.Problem != nil {
		line = state.Problem.Error()
		if state.Connected {
			view.Training.Step = "not in the last step: " + line
		}
	}
	if line != f.logged {
		f.logged = line
		f.log.Print("flower: ", line)
	}
	f.scans.Show(view)
}

// flowerStatus fits the few words that the screen has room for. The log has the whole cause.
func flowerStatus(state uplink.State) display.Status {
	switch {
	case state.Connected:
		return display.Status{Health: display.Healthy, Text: "connected to Flower"}
	case state.Problem == nil:
		return display.Status{Text: "not connected"}
	case errors.Is(state.Problem, privacy.ErrSpent):
		return display.Status{Text: "the privacy budget is spent"}
	case errors.Is(state.Problem, flower.ErrVersion):
		return offline("unsupported version of Flower")
	case errors.Is(state.Problem, flower.ErrImpostor):
		return offline("Flower's certificate is wrong")
	case errors.Is(state.Problem, flower.ErrNotAdmitted):
		return offline("not admitted to Flower yet")
	}
	return offline(state.Problem.Error())
}
