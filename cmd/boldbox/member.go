package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// memberFlags say how this workstation reads the scans that it trains on.
type memberFlags struct {
	tableFlags
	Atlas string `placeholder:"NAME|IMAGE" help:"The scans' atlas, if their names do not tell."`
}

// A membership is this workstation's place in one federation.
type membership struct {
	memberFlags
	scans string
	terms *settings.Uplink
	// id names the lock that keeps it from joining twice.
	id string
	// name, peer and sharing tell the user who joins whom, and what leaves the machine.
	name, peer, sharing string
}

// A member is this workstation while it takes part.
type member struct {
	site  *learn.Site // nil without scans
	peer  string
	log   *os.File
	link  news
	leave context.CancelCauseFunc
}

// A departure is why a member stopped by itself.
type departure struct{ error }

func (h *home) siteDir() string { return filepath.Join(h.dir, "site") }

// takePart reads the scans, opens the audit log, and calls connect, which lasts as long as its context.
func (h *home) takePart(ctx context.Context, o membership, connect func(context.Context, *member) error) error {
	dir := h.siteDir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, o.id+".lock"))
	defer lock.Close()
	if held, err := lock.TryLock(); !held {
		return cmp.Or(err, fmt.Errorf("%s has already joined from this machine", printable(o.name)))
	}
	site, err := o.learner(ctx, dir)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(dir, "audit.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	notify("the audit log is %s", log.Name())

	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	err = connect(ctx, &member{site: site, peer: o.peer, log: log, leave: leave})
	if cause, left := errors.AsType[departure](context.Cause(ctx)); left {
		return cause
	}
	return err
}

// learner reads the site's scans, and says what will be shared of them. Without scans it returns nil.
func (o membership) learner(ctx context.Context, dir string) (*learn.Site, error) {
	if o.scans == "" {
		if o.Labels != "" {
			return nil, errors.New("--labels needs a folder of scans")
		}
		notify("with no scans, this site receives packs and takes no part in training")
		return nil, nil
	}
	scans, err := o.load(ctx, o.scans, cohort.Options{Atlas: o.Atlas})
	if err != nil {
		return nil, err
	}
	if scans.Members[0].Connectivity == nil {
		return nil, fmt.Errorf("%s holds feature vectors, and a site needs the scans themselves", o.scans)
	}
	notify("no scan or name leaves this machine: %s", o.sharing)
	policy := learn.Policy{Models: o.terms.Models}
	if o.terms.Epsilon > 0 {
		// One ledger serves every enrolment, since a new key is no new set of patients.
		policy.Ledger = &privacy.Ledger{Budget: privacy.Budget{Epsilon: o.terms.Epsilon, Delta: privacy.DefaultDelta}, Path: filepath.Join(dir, "privacy.ledger")}
		spent, err := policy.Ledger.Spent()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", policy.Ledger.Path, err)
		}
		notify("it insists on differential privacy, and has spent %.3g of its budget (%v)", spent, policy.Ledger.Budget)
	}
	return learn.NewSite(scans, policy), nil
}

func (m *member) fail(cause error) { m.leave(departure{cause}) }

// audit returns once the line is on disk. It stops the site rather than let it share unrecorded.
func (m *member) audit(line string) {
	notify("%s", line)
	_, err := fmt.Fprintln(m.log, time.Now().UTC().Format(time.RFC3339), line)
	if err := cmp.Or(err, m.log.Sync()); err != nil {
		m.fail(fmt.Errorf("the audit log: %w", err))
	}
}

func (m *member) changed(state uplink.State) {
	switch {
	case state.Connected:
		m.link.tell("connected to " + m.peer)
	case errors.Is(state.Problem, uplink.ErrShutOut):
		m.fail(uplink.ErrShutOut)
	case state.Problem != nil:
		m.link.tell("not connected, and trying again: " + state.Problem.Error())
	}
}
