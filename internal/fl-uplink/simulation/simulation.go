// Package simulation runs a whole federation on one machine, through the real
// protocol on loopback. Divide a cohort with [BySite] or [Evenly], then call
// [Train] or [Evaluate].
package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// Options say what to simulate.
type Options struct {
	Plan   learn.Plan
	Divide Division
	// Quorum defaults to 3 or, under differential privacy, to every client that is large enough.
	Quorum int
	// Progress, if set, is told the share of the work that is done.
	Progress func(share float64)
	// Received, if set, sees all that the coordinator receives.
	Received func(site, path string, body []byte)
}

// An Outcome is a finished run.
type Outcome struct {
	Pack  *modelpack.Pack
	Curve []trainer.Epoch
	Steps []coordinator.Step
}

// Train federates a cohort's clients once.
func Train(ctx context.Context, c *cohort.Cohort, o Options) (*Outcome, error) {
	o.Plan.Atlas, o.Plan.Target = c.Atlas, c.Target
	o.Plan.Preparation = cmp.Or(o.Plan.Preparation, c.Preparation)
	run, err := learn.NewRun(o.Plan)
	if err != nil {
		return nil, err
	}
	clients, eligible := o.Divide.clients(c), 0
	for _, client := range clients {
		if learn.CheckSize(client.Cohort) == nil {
			eligible++
		}
	}
	if needed := max(secagg.MinSites, o.Quorum); eligible < needed {
		return nil, fmt.Errorf("%d sites have ten subjects with three of each group, and a federation needs %d: name the sites in the label table, or use --clients", eligible, needed)
	}
	if o.Quorum == 0 && o.Plan.Privacy != nil {
		o.Quorum = eligible
	}
	outcome := new(Outcome)
	err = withFederation(ctx, clients, o.Received, func(ctx context.Context, host *coordinator.Coordinator) error {
		sums := host.Sums(o.Quorum)
		for !run.Done() {
			total, next := run.Progress()
			if sums.Step = next; o.Progress != nil {
				o.Progress(float64(run.Steps) / float64(total))
			}
			if err := run.Step(ctx, sums); err != nil {
				return err
			}
			outcome.Steps = append(outcome.Steps, sums.Last)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	outcome.Curve = run.Curve
	outcome.Pack, err = run.Pack()
	return outcome, err
}

// withFederation enrols and connects the clients, calls use, and cleans up.
func withFederation(ctx context.Context, clients []Client, received func(string, string, []byte), use func(context.Context, *coordinator.Coordinator) error) error {
	dir, err := os.MkdirTemp("", "boldbox-simulation")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The clients share this machine's cores, so none is given up as slow.
	host, err := coordinator.Open(dir, coordinator.Options{Grace: time.Hour, Received: received})
	if err != nil {
		return err
	}
	defer host.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	running.Go(func() { stop(host.Serve(ctx, listener)) })
	for _, client := range clients {
		enrolment, err := host.Add(client.Name, listener.Addr().String())
		if err != nil {
			return err
		}
		site := learn.NewSite(client.Cohort, learn.Policy{})
		link := &uplink.Client{Enrolment: enrolment, Prompt: true, Site: func() *learn.Site { return site }}
		running.Go(func() { link.Run(ctx) })
	}
	if err := host.AwaitSites(ctx, len(clients)); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	return use(ctx, host)
}
