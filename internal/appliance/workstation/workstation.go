// Package workstation runs a federation's site on a computer instead of a card.
// Call [Site.Join] or [Site.JoinFlower].
package workstation

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/site"
	"github.com/boldbox/boldbox/internal/fl-uplink/flowernode"
	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Site is this computer as a member of one federation.
type Site struct {
	// Dir holds the locks, the privacy ledger, the audit log and the pack stores.
	Dir      string
	Settings settings.Uplink
	// Load reads the scans, and returns nil if the site has none.
	Load func(context.Context) (*cohort.Cohort, error)

	// Print and Changed tell the user what happens. Lines may hold a server's text.
	Print   func(line string)
	Changed func(uplink.State)
}

// A session is a Site while it runs.
type session struct {
	Site
	scans    *learn.Site      // nil without scans
	store    *packstore.Store // nil with Flower
	auditLog *os.File
	cancel   context.CancelCauseFunc
}

// A fatalError is why a session stopped by itself.
type fatalError struct{ error }

// JoinFlower trains with the Flower server until ctx ends.
func (s Site) JoinFlower(ctx context.Context) error {
	return s.run(ctx, "flower", "a Flower node", flowernode.Terms(s.Settings.Flower.NoNoise, s.Settings.Epsilon), func(ctx context.Context, r *session) error {
		node := site.NewNode(s.Settings, r.audit, r.changed)
		node.Site = r.scans
		return node.Run(ctx)
	})
}

// run takes the lock named id, reads the scans, opens the audit log, and calls
// connect. name and sharing tell the user who joins, and what leaves the machine.
func (s Site) run(ctx context.Context, id, name, sharing string, connect func(context.Context, *session) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, id+".lock"))
	defer lock.Close()
	if held, err := lock.TryLock(); !held {
		return cmp.Or(err, fmt.Errorf("%s has already joined from this machine", wording.Printable(name)))
	}
	r := &session{Site: s}
	if err := r.loadScans(ctx, sharing); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(s.Dir, "audit.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	s.Print("the audit log is " + log.Name())

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.auditLog, r.cancel = log, cancel
	err = connect(ctx, r)
	if cause, failed := errors.AsType[fatalError](context.Cause(ctx)); failed {
		return cause
	}
	return err
}

func (r *session) loadScans(ctx context.Context, sharing string) error {
	s := r.Site
	scans, err := s.Load(ctx)
	if scans == nil || err != nil {
		return err
	}
	s.Print("no scan or name leaves this machine: " + sharing)
	// One ledger serves every enrolment, since a new key does not mean new patients.
	policy := site.Policy(s.Settings, filepath.Join(s.Dir, "privacy.ledger"))
	if ledger := policy.Ledger; ledger != nil {
		spent, err := ledger.Spent()
		if err != nil {
			return fmt.Errorf("%s: %w", ledger.Path, err)
		}
		s.Print(fmt.Sprintf("it insists on differential privacy, and has spent %.3g of its budget (%v)", spent, ledger.Budget))
	}
	policy.Packs = r.packs
	policy.Tell = func(found learn.Finding) { s.Print("for this site only: " + found.Text) }
	r.scans = learn.NewSite(scans, policy)
	return nil
}

func (r *session) packs() []*modelpack.Pack {
	if r.store == nil {
		return nil
	}
	return r.store.Packs()
}

func (r *session) fail(cause error) { r.cancel(fatalError{cause}) }

// audit returns once the line is on disk. It stops the site rather than let it share unrecorded.
func (r *session) audit(line string) {
	r.Print(line)
	_, err := fmt.Fprintln(r.auditLog, time.Now().UTC().Format(time.RFC3339), line)
	if err := cmp.Or(err, r.auditLog.Sync()); err != nil {
		r.fail(fmt.Errorf("the audit log: %w", err))
	}
}

func (r *session) changed(state uplink.State) {
	if !state.Connected && errors.Is(state.Problem, uplink.ErrShutOut) {
		r.fail(uplink.ErrShutOut)
	} else {
		r.Changed(state)
	}
}

// Join works for the coordinator until ctx ends. It installs the pushed packs
// that owner has signed, and calls export with each current one and its file.
func (s Site) Join(ctx context.Context, owner ed25519.PublicKey, export func(pack *modelpack.Pack, file []byte) error) error {
	id := signed.KeyID(s.Settings.Enrolment.Key.Public().(ed25519.PublicKey))
	sharing := fmt.Sprintf("it shares totals, masked so that only their sum over %d or more sites can be read", site.MinSites(s.Settings))
	return s.run(ctx, id, s.Settings.Enrolment.Site, sharing, func(ctx context.Context, r *session) error {
		store := packstore.Open(packstore.Folder(filepath.Join(s.Dir, id)), nil, owner)
		r.store = store
		if err := store.Damage(); err != nil {
			s.Print(err.Error())
		}
		exportStored := func(pack *modelpack.Pack) error {
			file, err := store.File(pack)
			if err != nil {
				return err
			}
			return export(pack, file)
		}
		for _, pack := range store.Packs() { // pushed earlier, and perhaps exported elsewhere
			if err := exportStored(pack); err != nil {
				return err
			}
		}
		client := site.NewClient(s.Settings, store, firmware, r.audit, r.changed)
		client.Site = func() *learn.Site { return r.scans }
		client.Install = func(_ context.Context, _ uplink.Kind, data []byte) error {
			change, err := store.Install(data)
			if err != nil {
				s.Print(err.Error())
				return errors.New(packstore.Cause(err))
			}
			if err := exportStored(change.Pack); err != nil {
				r.fail(err)
				return errors.New("it could not write the pack")
			}
			return nil
		}
		client.Run(ctx)
		return nil
	})
}

// firmware reports the greatest serial, so that the coordinator sends no firmware.
func firmware() (string, uint64) { return "workstation " + version.String(), math.MaxUint64 }
