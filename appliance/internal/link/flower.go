package link

import (
	"context"
	"log"

	"github.com/boldbox/boldbox/appliance/internal/training"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/site"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
)

// A Flower link is online only while the host has scans, so that the server never waits for a site that cannot train.
type Flower struct {
	node     *flowernode.Node
	scans    *training.Client
	sessions restarter
	log      *log.Logger
	terms    string
	logged   string
	endRound func() float64
}

// NewFlower takes validated settings that name a Flower server, and dials nothing yet.
func NewFlower(s settings.Uplink, host *training.Host, logger *log.Logger) *Flower {
	f := &Flower{sessions: make(restarter, 1), log: logger, terms: flowernode.Terms(s.Flower.NoNoise, s.Epsilon)}
	f.node = site.NewNode(s, func(line string) { logger.Print("flower: ", line) }, f.show)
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
	view := newView(state, "connected to Flower", "not connected", f.terms)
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
