package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"path/filepath"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/internal/signed"
)

type joinCmd struct {
	Enrolment string `arg:"" help:"The file from the coordinator's site add."`
	Scans     string `arg:"" optional:"" help:"A folder of scans to train on. Without one, the site only receives packs."`
	memberFlags

	Packs string `placeholder:"DIR" help:"Where to keep the pushed packs. The default is site/packs in the home folder."`
	policyFlags
}

func (c joinCmd) Run(ctx context.Context, h *home) error {
	enrolment, enrolmentErr := readEnrolment(c.Enrolment)
	terms, termsErr := c.terms()
	if err := cmp.Or(enrolmentErr, termsErr); err != nil {
		return err
	}
	id := signed.KeyID(enrolment.Key.Public().(ed25519.PublicKey))
	return h.takePart(ctx, membership{
		memberFlags: c.memberFlags, scans: c.Scans, terms: terms,
		sharing: fmt.Sprintf("it shares totals, masked so that only their sum over %d or more sites can be read", max(terms.MinSites, secagg.MinSites)),
		id:      id, name: enrolment.Site, peer: enrolment.Address + " as " + enrolment.Site,
	}, func(ctx context.Context, m *member) error {
		packs := &shelf{
			store: packstore.Open(packstore.Folder(filepath.Join(h.siteDir(), id)), nil, enrolment.Owner),
			dir:   cmp.Or(c.Packs, filepath.Join(h.siteDir(), "packs")), key: h.keys.Owner, fail: m.fail,
		}
		if err := packs.restock(); err != nil {
			return err
		}
		client := uplink.Client{
			Enrolment: enrolment.Enrolment, Proxy: terms.Proxy, MinSites: terms.MinSites, Site: func() *learn.Site { return m.site },
			Report: packs.report, Install: packs.install, Audit: m.audit, Changed: m.changed,
		}
		client.Run(ctx)
		return nil
	})
}
