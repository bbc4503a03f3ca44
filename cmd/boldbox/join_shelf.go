package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/modelpack"
)

// A shelf holds the packs that are pushed to this workstation.
type shelf struct {
	store *packstore.Store
	dir   string
	key   ed25519.PrivateKey
	fail  func(error)
}

// restock writes out the packs of earlier pushes, since the folder may be a new one.
func (s *shelf) restock() error {
	if err := s.store.Damage(); err != nil {
		notify("%v", err)
	}
	for _, pack := range s.store.Packs() {
		if err := s.keep(pack); err != nil {
			return err
		}
	}
	return nil
}

func (s *shelf) report() uplink.Status {
	// No firmware is newer than this, so none is sent.
	status := uplink.Status{Firmware: "workstation " + version.String(), FirmwareSerial: math.MaxUint64}
	for _, p := range s.store.Packs() {
		status.Packs = append(status.Packs, uplink.PackStatus{Name: p.Name, ID: p.ID(), Atlas: p.Atlas.Name, Serial: p.Serial})
	}
	return status
}

func (s *shelf) install(_ context.Context, _ uplink.Kind, data []byte) error {
	change, err := s.store.Install(data)
	if err != nil {
		notify("%s", printable(err.Error()))
		return errors.New(packstore.Cause(err))
	}
	if err := s.keep(change.Pack); err != nil {
		s.fail(err)
		return errors.New("it could not write the pack")
	}
	return nil
}

// keep writes an atlas's current pack under this user's signature, so that score opens it.
func (s *shelf) keep(pack *modelpack.Pack) error {
	path := filepath.Join(s.dir, "pushed-"+url.QueryEscape(strings.ToLower(pack.Atlas.Name))+".pack")
	own := *pack // Encode writes to it
	data, err := own.Encode(s.key)
	if err := cmp.Or(err, checkOutput(path)); err != nil {
		return err
	}
	if err := durable.Replace(path, data, 0o644); err != nil {
		return err
	}
	notify("%s is in %s", printable(pack.Name), path)
	return nil
}
