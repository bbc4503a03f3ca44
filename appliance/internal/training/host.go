// Package training keeps the scans with which a clinic takes part in federated
// training, in memory and for as long as their stick is in.
//
// The appliance calls [Find] on each volume and [Host.Load] on what it finds.
// Whatever talks to a coordinator calls [Host.Join], and works through the [Client].
package training

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/boldbox/boldbox/appliance/internal/busy"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Config joins a Host to the appliance.
type Config struct {
	Packs func() []*modelpack.Pack
	// Memory is how many bytes the scans and their features may take.
	Memory int64

	learn.Policy
	// CardFault says why the policy's ledger could not be kept.
	CardFault func() error

	Meter func() (stop func() (sensors.Energy, error))
	Busy  *busy.Gate
	Log   *log.Logger
}

// A Host holds at most one stick's scans. Any goroutine may use it.
type Host struct {
	Config
	views   chan View
	scoring busy.Gate

	mu      sync.Mutex
	holder  context.Context // of the stick whose scans are held or being read
	site    *learn.Site
	clients []*Client
	spent   string        // of the privacy budget
	finding learn.Finding // of site
}

// New returns a Host with no scans.
func New(c Config) *Host {
	h := &Host{Config: c, views: make(chan View, 1)}
	h.Yield = func(ctx context.Context) { h.scoring.WhenIdle(ctx, func(context.Context) {}) }
	return h
}

// Pause stops training before its next piece of work, until resume is called.
func (h *Host) Pause() (resume func()) { return h.scoring.Hold() }

// Load reads a folder, and takes part with its scans until ctx ends. The error
// may name files and subjects, so it is for the screen alone.
func (h *Host) Load(ctx context.Context, f *Folder, progress func(done, total int)) (display.Cohort, error) {
	if h.Ledger != nil {
		if err := h.CardFault(); err != nil {
			return display.Cohort{}, fmt.Errorf("the memory card cannot keep count of the privacy budget: %w", err)
		}
	}
	claim, release := context.WithCancel(ctx)
	if !h.claim(claim) {
		release()
		return display.Cohort{}, errors.New("the device already takes part with another training folder: put all the scans in one")
	}
	c, err := f.load(ctx, h.Packs(), h.Memory, progress)
	if err != nil {
		release()
		return display.Cohort{}, err
	}
	policy := h.Policy
	policy.Packs, policy.Tell = h.Packs, func(found learn.Finding) { h.tell(claim, found) }
	site := learn.NewSite(c, policy)
	h.Log.Print("taking part in training")
	h.setSite(claim, site)
	context.AfterFunc(ctx, func() {
		release()
		h.setSite(claim, nil)
		h.Log.Print("no longer taking part in training")
	})
	return describe(c), nil
}

func (h *Host) claim(holder context.Context) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.holder != nil && h.holder.Err() == nil {
		return false
	}
	h.holder, h.site, h.finding = holder, nil, learn.Finding{}
	return true
}

func (h *Host) setSite(holder context.Context, site *learn.Site) {
	h.mu.Lock()
	if h.holder == holder {
		h.site, h.finding = site, learn.Finding{}
		h.publish()
	}
	clients := h.clients
	h.mu.Unlock()
	for _, client := range clients {
		client.notify()
	}
}

// tell puts a finding on the screen. It is never logged, as the card holds nothing of the patients.
func (h *Host) tell(holder context.Context, found learn.Finding) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.holder == holder && holder.Err() == nil {
		h.finding = found
		h.publish()
	}
}

func describe(c *cohort.Cohort) display.Cohort {
	described := display.Cohort{Target: c.Target, Scans: len(c.Members), Atlas: c.Atlas.Name}
	for _, member := range c.Members {
		if member.Case {
			described.Cases++
		}
	}
	losses := slices.DeleteFunc(slices.Clone(c.Notes), func(note cohort.Note) bool { return !note.LeftOut })
	if len(losses) > 0 {
		described.LeftOut = losses[0].Text
	}
	if len(losses) > 1 {
		described.LeftOut += fmt.Sprintf(" (and %d more)", len(losses)-1)
	}
	return described
}
