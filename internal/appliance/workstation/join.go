package workstation

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/appliance/site"
	"github.com/boldbox/boldbox/internal/signed"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/modelpack"
)

// Join works for the coordinator until ctx ends. It installs the pushed packs
// that owner has signed, and calls export with each atlas's current one.
func (s Site) Join(ctx context.Context, owner ed25519.PublicKey, export func(*modelpack.Pack) error) error {
	id := signed.KeyID(s.Settings.Enrolment.Key.Public().(ed25519.PublicKey))
	sharing := fmt.Sprintf("it shares totals, masked so that only their sum over %d or more sites can be read", site.MinSites(s.Settings))
	return s.run(ctx, id, s.Settings.Enrolment.Site, sharing, func(ctx context.Context, r *session) error {
		store := packstore.Open(packstore.Folder(filepath.Join(s.Dir, id)), nil, owner)
		if err := store.Damage(); err != nil {
			s.Print(err.Error())
		}
		for _, pack := range store.Packs() { // pushed earlier, and perhaps exported elsewhere
			if err := export(pack); err != nil {
				return err
			}
		}
		client := site.NewClient(s.Settings, r.hooks(), store, firmware)
		client.Site = func() *learn.Site { return r.scans }
		client.Install = func(_ context.Context, _ uplink.Kind, data []byte) error {
			change, err := store.Install(data)
			if err != nil {
				s.Print(err.Error())
				return errors.New(packstore.Cause(err))
			}
			if err := export(change.Pack); err != nil {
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
